"""Measures of topics. A topic is given as a row of its leading terms' columns."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints

TOP_WORDS = 10


class Quality(NamedTuple):
    coherence: float  # mean NPMI, from -1 to 1
    uniqueness: float  # the share of distinct terms among all topics' leading ones

    @property
    def product(self) -> float:
        return self.coherence * self.uniqueness


def quality(leading: Ints, counts: csr_array) -> Quality:
    """Judge topics [K, N] by how often their terms share a review of `counts` [D, V]."""
    together, first, second = _pair_counts(leading, counts) / counts.shape[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(together / (first * second)) / -np.log(together)
    npmi = np.select([together == 0, together == 1], [-1, 0], npmi)
    return Quality(float(npmi.sum() / max(npmi.size, 1)), len(np.unique(leading)) / leading.size)


def log_conditional_coherence(leading: Ints, counts: csr_array) -> float:
    """Return the mean log chance of a term in a review that holds a higher-ranked one (UMass)."""
    together, first, _ = _pair_counts(leading, counts)
    return float(np.log((together + 1) / np.maximum(first, 1)).mean())


def leans_its_way(negative: Ints, positive: Ints, counts: csr_array, values: Floats) -> Bools:
    """Mark, among the poles' terms that these reviews use, those whose reviews are rated below or above the average.

    The average is over uses of terms. Complaints are longer, so against the average review most terms lean down.
    """
    present = counts.sign()
    uses, totals = present.sum(axis=0), values @ present
    lean = totals - uses * totals.sum() / max(uses.sum(), 1)
    return np.concatenate([(lean[negative] < 0)[uses[negative] > 0], (lean[positive] > 0)[uses[positive] > 0]])


def keeps_its_identity(before: Floats, after: Floats) -> Bools:
    """Mark the topics whose nearest match [V, K] one slice later, by Hellinger distance, is themselves."""
    return np.asarray((np.sqrt(before).T @ np.sqrt(after)).argmax(axis=1) == np.arange(before.shape[1]))


def _pair_counts(leading: Ints, counts: csr_array) -> Floats:
    """Return [3, K, pairs]: the reviews that hold both of two terms of a topic, the first, and the second."""
    terms, places = np.unique(leading, return_inverse=True)
    present = counts[:, terms].sign().astype(np.float64)
    shared = (present.T @ present).toarray()
    first, second = (places[:, ranks] for ranks in np.triu_indices(leading.shape[1], 1))
    return np.stack([shared[first, second], shared[first, first], shared[second, second]])
