"""The closed-form sparse pass of dBTM with a polarity per passage.

    c_dv ~ Poisson( Σ_k θ_dk · β_kv · exp(x_d · η_kv) )

x_d takes five values, so there are only five topic tables. A passage may draw on few topics, so a pass has one
figure for each of its terms in each of those.
"""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from model.arrays import Ints, ranges
from model.levels import LEVELS, POLARITIES
from model.settings import DBTM


def tilt(eta: Tensor) -> Tensor:
    """Return exp(g_l · η) as [L, V, K]."""
    return torch.exp(eta.new_tensor(POLARITIES)[:, None, None] * eta)


def level_tables(beta: Tensor, tilted: Tensor) -> Tensor:
    """Return [L, V, K]: each topic's distribution over terms at each level, from β [V, K] and η's `tilt`."""
    rates = beta * tilted
    return rates.div_(rates.sum(dim=1, keepdim=True))


def intensities(topic_counts: Tensor) -> Tensor:
    """Return exp E[log θ], up to a factor per passage, from the expected counts.

    This is exp ψ(x) = exp ψ(x + 1) · exp(-1/x), to 0.5%. torch.digamma would take longer than the rest of a pass.
    """
    shape = topic_counts + DBTM.theta_shape
    return (24 * shape).add_(15).reciprocal_().add_(shape).add_(0.5).mul_(shape.reciprocal_().neg_().exp_())


class Inference:
    """Passages at known levels, with the current estimate of what each is about.

    An entry is a passage's term, a pair is a passage's topic, and a draw is an entry with one of its passage's pairs.
    """

    def __init__(self, counts: csr_array, levels: Ints, allowed: csr_array, device: torch.device) -> None:
        """Each passage draws only on the topics that `allowed` [S, K] marks."""
        (passages, terms), topics = counts.shape, allowed.shape[1]
        passage = np.repeat(np.arange(passages), np.diff(counts.indptr))
        choices = np.diff(allowed.indptr)[passage]
        entry, pair = np.repeat(np.arange(counts.nnz), choices), ranges(allowed.indptr[passage], choices)
        cell = counts.indices[entry] * topics + allowed.indices[pair]
        self.words, self._passages = float(counts.data.sum()), passages
        self._passage, self._entry, self._pair, self._cell, self._at_level = (
            torch.as_tensor(each, dtype=torch.int64, device=device)
            for each in (passage, entry, pair, cell, cell + levels[passage][entry] * terms * topics)
        )
        self._counts = torch.as_tensor(counts.data, dtype=torch.float32, device=device)
        self.topic_counts = self._counts.new_ones(allowed.nnz)  # n_dk: by pair, the words expected to come from it

    def infer(self, tables: Tensor, rounds: int) -> None:
        """Update θ with the tables held."""
        rates = tables.take(self._at_level)
        for _ in range(rounds):
            self.topic_counts = _sums(self._shared_out(rates), self._pair, len(self.topic_counts))

    def expected_counts(self, tables: Tensor) -> Tensor:
        """Return N [L, V, K]: the uses of each term at each level expected to come from each topic."""
        return _sums(self._shared_out(tables.take(self._at_level)), self._at_level, tables.numel()).view_as(tables)

    def log_likelihoods(self, tables: Tensor) -> Tensor:
        """Return [L, S]: how well each level explains each passage's terms, up to a constant for the passage."""
        draws = tables.view(LEVELS, -1)[:, self._cell] * intensities(self.topic_counts)[self._pair]
        return _sums(_sums(draws, self._entry, len(self._counts)).log() * self._counts, self._passage, self._passages)

    def _shared_out(self, rates: Tensor) -> Tensor:
        """Split each entry's count among its draws."""
        draws = intensities(self.topic_counts).take(self._pair).mul_(rates)
        return draws.mul_((self._counts / _sums(draws, self._entry, len(self._counts))).take(self._entry))


def _sums(values: Tensor, group: Tensor, groups: int) -> Tensor:
    return values.new_zeros(*values.shape[:-1], groups).index_add_(-1, group, values)
