"""The closed-form sparse pass of dBTM with a polarity per review.

    c_dv ~ Poisson( Σ_k θ_dk · β_kv · exp(x_d · η_kv) )

x_d takes five values, so there are only five topic tables. With a review's level folded into its
column index (l·V + v), a pass is one sampled product and two sparse products.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from model.arrays import Bools, Ints
from model.levels import LEVELS, POLARITIES
from model.sparse import Sparse

THETA_SHAPE = 0.1  # of θ's Gamma prior: below 1, a review keeps to a few topics
BLOCK_ENTRIES = 1 << 21


def tilt(eta: Tensor) -> Tensor:
    """Return exp(g_l · η) as [L, V, K]."""
    return torch.exp(eta.new_tensor(POLARITIES)[:, None, None] * eta)


def level_tables(beta: Tensor, eta: Tensor) -> Tensor:
    """Return [L, V, K]: each topic's distribution over terms at each level, from β and η [V, K]."""
    rates = beta * tilt(eta)
    return rates / rates.sum(dim=1, keepdim=True)


def intensities(topic_counts: Tensor) -> Tensor:
    """Return exp E[log θ], up to a factor per review, from the expected counts [D, K].

    This is exp ψ(x) = exp ψ(x + 1) · exp(-1/x), to 0.5%. torch.digamma would take longer than both sparse products.
    """
    shape = topic_counts + THETA_SHAPE
    return (24 * shape).add_(15).reciprocal_().add_(shape).add_(0.5).mul_(shape.reciprocal_().neg_().exp_())


@dataclass
class _Block:
    counts: Sparse  # [D, L·V]
    topic_counts: Tensor  # [D, K] n_dk: the words of review d expected to come from topic k
    allowed: Tensor | None  # [D, K] 0 or 1

    @property
    def theta(self) -> Tensor:
        theta = intensities(self.topic_counts)
        return theta if self.allowed is None else theta.mul_(self.allowed)


class Corpus:
    """Reviews at known levels, in row blocks, with the current estimate of what each is about."""

    def __init__(
        self, counts: csr_array, levels: Ints, topics: int, device: torch.device, allowed: Bools | None = None
    ) -> None:
        """Each draws only on the topics that `allowed` [D, K] marks, if that is given."""
        self.words, self._blocks, folded = float(counts.sum()), list[_Block](), fold_levels(counts, levels)
        for rows in _row_blocks(folded):
            mask = None if allowed is None else torch.as_tensor(allowed[rows], device=device)
            start = torch.ones(rows.stop - rows.start, topics, device=device)
            self._blocks.append(_Block(Sparse(folded[rows], device), start, mask))

    @property
    def topic_counts(self) -> Tensor:
        return torch.cat([block.topic_counts for block in self._blocks])

    def infer(self, tables: Tensor, rounds: int) -> None:
        """Update θ with the tables held."""
        table = tables.flatten(0, 1)
        for block in self._blocks:
            for _ in range(rounds):
                theta = block.theta
                block.topic_counts = theta * block.counts.split(theta, table)

    def expected_counts(self, tables: Tensor) -> Tensor:
        """Return N [L, V, K]: the uses of each term at each level expected to come from each topic."""
        table = tables.flatten(0, 1)
        total = torch.zeros_like(table)
        for block in self._blocks:
            total += block.counts.transposed.split(table, block.theta)
        return (total * table).view_as(tables)


def fold_levels(counts: csr_array, levels: Ints) -> csr_array:
    reviews, terms = counts.shape
    columns = counts.indices + terms * np.repeat(levels, np.diff(counts.indptr))
    return csr_array((counts.data, columns, counts.indptr), shape=(reviews, LEVELS * terms))


def _row_blocks(matrix: csr_array) -> Iterator[slice]:
    cuts = np.searchsorted(matrix.indptr, np.arange(BLOCK_ENTRIES, matrix.nnz, BLOCK_ENTRIES))
    for start, stop in pairwise([0, *cuts, matrix.shape[0]]):
        yield slice(start, stop)
