"""The bi-term mixture model, by variational inference. Each pair of adjacent terms has one topic."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from model.analyses.neighbours.priors import Family, Mixture
from model.arrays import Ints
from model.minimums import TooLittleText
from model.sparse import Sparse
from model.text.corpus import Corpus
from model.text.keys import count_matrix, find, largest
from model.topics.relevance import distinctive_terms
from model.topics.seeding import seed_beta

DEFAULT_FAMILY: Family = "beta-liouville"
LEAST_REVIEWS = 200
_MOST_TERMS, _LEAST_REVIEWS_OF_A_TERM = 4000, 3
_MOST_TOPICS, _REVIEWS_PER_TOPIC = 80, 60
_COMPONENTS = 4
_WORD_PRIOR = 0.05  # λ
_ROUNDS, _ROUNDS_TO_READ = 15, 6


class _Pairs(NamedTuple):
    counts: Sparse  # [D, P] by review and kind of pair
    terms: Tensor  # [P, 2]

    @classmethod
    def of(cls, corpus: Corpus, keys: Ints, device: torch.device) -> Self:
        review, term = terms_in_order(corpus, keys)
        paired = review[1:] == review[:-1]
        codes = np.minimum(term[1:], term[:-1]) * len(keys) + np.maximum(term[1:], term[:-1])
        kinds, kind = np.unique(codes[paired], return_inverse=True)
        counts = count_matrix(review[1:][paired], kind, (corpus.tokens.reviews, len(kinds)))
        return cls(
            Sparse(counts, device), torch.as_tensor(np.stack(np.divmod(kinds, len(keys)), axis=1), device=device)
        )


@dataclass(frozen=True)
class BitermModel:
    keys: Ints  # [V] sorted
    terms: list[str]
    word_counts: Tensor  # [V, K] the parameters of q(β)
    mixture: Mixture

    @classmethod
    def fit(cls, corpus: Corpus, device: torch.device, family: Family = DEFAULT_FAMILY, seed: int = 0) -> Self:
        keys, terms = _vocabulary(corpus)
        review, term = terms_in_order(corpus, keys)
        if (usable := int((np.bincount(review) > 1).sum())) < LEAST_REVIEWS:
            raise TooLittleText(
                f"Neighbours need {LEAST_REVIEWS} reviews of a few words or more, and there are {usable}."
            )
        topics = int(np.clip(usable // _REVIEWS_PER_TOPIC, 5, _MOST_TOPICS))
        beta = seed_beta(count_matrix(review, term, (corpus.tokens.reviews, len(keys))), topics, device, seed)
        leanings = 0.5 + torch.rand(_COMPONENTS, topics, generator=torch.Generator().manual_seed(seed)).to(device)
        model = cls(keys, terms, _WORD_PRIOR + beta * 2 * len(term) / topics, Mixture.of(family, leanings))

        pairs = _Pairs.of(corpus, keys, device)
        theta = beta.new_ones(corpus.tokens.reviews, topics)
        for _ in range(_ROUNDS):
            table = model._table(pairs)
            posterior = model.mixture.posterior(theta * pairs.counts.split(theta, table))
            theta = _scaled(model.mixture.expected_log_theta(posterior))
            by_pair = table * pairs.counts.transposed.split(table, theta)
            by_term = (
                torch.zeros_like(beta)
                .index_add_(0, pairs.terms[:, 0], by_pair)
                .index_add_(0, pairs.terms[:, 1], by_pair)
            )
            model = replace(model, word_counts=_WORD_PRIOR + by_term, mixture=model.mixture.update(posterior))
        return model

    def counts(self, corpus: Corpus) -> csr_array:
        """Return [D, V]: each review's uses of the terms."""
        return count_matrix(*terms_in_order(corpus, self.keys), (corpus.tokens.reviews, len(self.keys)))

    def proportions(self, corpus: Corpus) -> Tensor:
        """Return [D, K]: each review's shares of the topics, or zeros if it has no pair."""
        pairs = _Pairs.of(corpus, self.keys, self.word_counts.device)
        table = self._table(pairs)
        counts = pairs.counts.split(table.new_ones(corpus.tokens.reviews, table.shape[1]), table)
        for _ in range(_ROUNDS_TO_READ):
            theta = _scaled(self.mixture.expected_log_theta(self.mixture.posterior(counts)))
            counts = theta * pairs.counts.split(theta, table)
        return counts / counts.sum(dim=1, keepdim=True).clamp(min=1e-9)

    def leading_terms(self, count: int) -> Ints:
        uses = self.word_counts.sum(dim=1)
        return distinctive_terms(self.word_counts / self.word_counts.sum(dim=0), uses / uses.sum(), count)

    def _table(self, pairs: _Pairs) -> Tensor:
        log_beta = torch.digamma(self.word_counts) - torch.digamma(self.word_counts.sum(dim=0))
        return _scaled(log_beta[pairs.terms[:, 0]] + log_beta[pairs.terms[:, 1]])


def _scaled(logs: Tensor) -> Tensor:
    """Return exponentials up to a factor per row, and never so small that a product of two is zero."""
    return torch.softmax(logs, dim=1) + 1e-12


def _vocabulary(corpus: Corpus) -> tuple[Ints, list[str]]:
    candidates = corpus.candidates
    frequency = candidates.review_counts(words := candidates.runs[0])
    common = largest(frequency.astype(np.float64), min(_MOST_TERMS, int((frequency >= _LEAST_REVIEWS_OF_A_TERM).sum())))
    firsts = np.unique(words.kind, return_index=True)[1][common]
    return words.keys[common], [candidates.spelling(first, 1) for first in firsts]


def terms_in_order(corpus: Corpus, keys: Ints) -> tuple[Ints, Ints]:
    """Return the review and the term of each use of a term."""
    words = corpus.candidates.runs[0]
    term = find(keys, words.keys)[words.kind]
    return corpus.tokens.review_of_passage[corpus.candidates.passage][term >= 0], term[term >= 0]
