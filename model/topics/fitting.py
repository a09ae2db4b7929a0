"""Fit topics to a warm-up, then update them slice by slice."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from model.arrays import Bools, Ints
from model.forgetting import kept_share
from model.levels import LEVELS
from model.sparse import carried
from model.topics.evidence import Evidence
from model.topics.inference import Corpus, level_tables

_FIRST_SWEEPS = 8
_UPDATE_SWEEPS = 2
_ROUNDS = 2


@dataclass(frozen=True)
class Documents:
    counts: csr_array  # [D, V]
    levels: Ints  # [D]
    rated: Bools  # [D] whether a rating stands behind the level
    allowed: Bools | None = None  # [D, K] the topics that each may draw on; by default all

    def only(self, chosen: Bools) -> Self:
        allowed = None if self.allowed is None else self.allowed[chosen]
        return type(self)(self.counts[chosen], self.levels[chosen], self.rated[chosen], allowed)

    def corpus(self, like: Tensor) -> Corpus:
        return Corpus(self.counts, self.levels, like.shape[1], like.device, self.allowed)


@dataclass(frozen=True)
class Topics:
    eta: Tensor  # [V, K]
    evidence: Evidence  # of all reviews: decides β
    rated_evidence: Evidence  # decides η. Learning η from the reader's predictions would erode it.

    @cached_property
    def beta(self) -> Tensor:
        return self.evidence.beta(self.eta)

    @cached_property
    def tables(self) -> Tensor:
        return level_tables(self.beta, self.eta)

    def with_terms(self, source: Ints) -> Self:
        evidence, rated = self.evidence.with_terms(source), self.rated_evidence.with_terms(source)
        return type(self)(carried(self.eta, source), evidence, rated)

    def corpus(self, documents: Documents, rounds: int = _ROUNDS) -> Corpus:
        """Return the documents with their topics inferred."""
        corpus = documents.corpus(self.eta)
        corpus.infer(self.tables, rounds)
        return corpus


def fit_topics(documents: Documents, beta: Tensor) -> Topics:
    """Fit the first topics to rated documents, starting from `beta`."""
    # All topics start with the same η, so that none becomes "the complaints".
    eta = _word_evidence(documents, beta.device).shared_eta().expand_as(beta)
    corpus = documents.corpus(beta)
    for _ in range(_FIRST_SWEEPS):
        evidence = _sweep(corpus, beta, eta)
        eta = evidence.improved_eta(eta)
        beta = evidence.beta(eta)
    return Topics(eta, evidence, evidence)


def update_topics(topics: Topics, documents: Documents, days: float) -> Topics:
    """Learn from one more slice, which ends `days` after the last. Topic k starts from, and so stays, topic k."""
    words = documents.counts.sum(axis=1)
    prior = topics.evidence * kept_share(days, topics.evidence.words, words.sum())
    rated_prior = topics.rated_evidence * kept_share(days, topics.rated_evidence.words, words[documents.rated].sum())
    corpora = [topics.corpus(documents.only(chosen)) for chosen in (documents.rated, ~documents.rated)]
    for _ in range(_UPDATE_SWEEPS):
        rated, unrated = (_sweep(corpus, topics.beta, topics.eta) for corpus in corpora)
        eta = (rated_prior + rated).improved_eta(topics.eta) if rated.words else topics.eta
        topics = Topics(eta, prior + rated + unrated, rated_prior + rated)
    return topics


def _sweep(corpus: Corpus, beta: Tensor, eta: Tensor) -> Evidence:
    if not corpus.words:
        return Evidence.none(beta)
    tables = level_tables(beta, eta)
    corpus.infer(tables, _ROUNDS)
    return Evidence.of(corpus.expected_counts(tables), beta, eta)


def _word_evidence(documents: Documents, device: torch.device) -> Evidence:
    """Return the evidence for a single topic that holds every word."""
    by_level = np.stack([documents.counts[documents.levels == level].sum(axis=0) for level in range(LEVELS)])
    counts = torch.tensor(by_level, device=device)[:, :, None]
    return Evidence.of(counts, counts.sum(dim=0) / counts.sum(), torch.zeros_like(counts[0]))
