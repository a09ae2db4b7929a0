"""Which terms, and which sentences, stand for a topic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from model.arrays import Ints
from model.sparse import Sparse
from model.topics.fitting import Topics
from model.topics.inference import fold_levels, polarities_like
from model.topics.wording import MOST_WORDS, LeadingWord, Wording

_COMMONNESS_PENALTY = 0.4
_LEAST_USES = 0.5
_SHORT_SENTENCE, _LONG_SENTENCE = 8, 35  # tokens


@dataclass(frozen=True)
class Relevance:
    """log p(term | topic, x) - 0.4 · log p(term | x), which up to a constant is `base + x · slope`.

    Judging commonness at the same polarity keeps "worst" and "love" from leading every topic.
    """

    base: Tensor  # [V, K]
    slope: Tensor  # [V, K]

    @classmethod
    def of(cls, topics: Topics) -> Self:
        counts = topics.evidence.counts
        shared_eta = topics.rated_evidence.shared_eta()
        common = topics.evidence.pooled().beta(shared_eta)
        # A term that the topic has barely used owes its place to chance and to the shared η.
        doubt = 2 / (counts + _LEAST_USES).sqrt()
        return cls(
            base=topics.beta.log() - _COMMONNESS_PENALTY * common.log() - doubt,
            slope=topics.eta - _COMMONNESS_PENALTY * shared_eta,
        )

    def wordings(self, terms: Sequence[str]) -> list[Wording]:
        """Return, for each topic, the terms that lead it at some polarity."""
        polarities = torch.linspace(-1, 1, 9, device=self.base.device)[:, None, None]
        leading = (self.base + polarities * self.slope).topk(min(MOST_WORDS, len(terms)), dim=1).indices.cpu().numpy()
        base, slope = (part.cpu().double().numpy().round(3) for part in (self.base, self.slope))
        return [
            [LeadingWord(terms[v], float(base[v, k]), float(slope[v, k])) for v in np.unique(leading[:, :, k])]
            for k in range(base.shape[1])
        ]

    def of_sentences(self, counts: csr_array, levels: Ints, lengths: Ints) -> Tensor:
        """Return [S, K]: how well each sentence speaks for each topic at its review's level (section 6.3)."""
        relevance = self.base + polarities_like(self.base) * self.slope
        weights = ((relevance - relevance.amax(dim=1, keepdim=True)) / 2).exp()
        present = Sparse(fold_levels(counts, levels), self.base.device)
        overlap = present.times(torch.ones_like(present.values), weights.flatten(0, 1))
        readable = np.minimum(1, np.minimum(lengths / _SHORT_SENTENCE, _LONG_SENTENCE / lengths.clip(min=1)))
        return overlap * overlap.new_tensor(readable / np.sqrt(np.diff(counts.indptr) + 3))[:, None]
