"""Compare two periods like for like: within strata, so that a change in their mix is no change."""

from typing import NamedTuple

import numpy as np

from model.arrays import Floats
from model.series.tallies import Moments

_VARIANCE_PRIOR, _VARIANCE_PRIOR_REVIEWS = 0.5, 3


class Contrast(NamedTuple):
    change: Floats
    variance: Floats  # of the change, had nothing changed
    reviews: Floats  # that could be compared, in the period that has fewer

    @property
    def z(self) -> Floats:
        return np.asarray(np.abs(self.change) / np.sqrt(self.variance + 1e-12))


def stratum_weights(before: Floats, after: Floats) -> Floats:
    """Return Mantel-Haenszel weights from counts [..., S]. A stratum that one period lacks has none."""
    weights = before * after / np.maximum(before + after, 1)
    return np.asarray(weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-9))


def contrast(before: Floats, after: Floats) -> Contrast:
    """Take sums [4, ..., S] over reviews: of 1, the value, its square, and the error that reading it may share."""
    sides = old, new = Moments(before[:3]), Moments(after[:3])
    weights = stratum_weights(old.count, new.count)
    together = (old + new).variance(_VARIANCE_PRIOR, _VARIANCE_PRIOR_REVIEWS)
    # Ratings are skewed. With the variance a third of the way to a period's own, z comes close to the root of the
    # likelihood ratio: the usual variance alone cries wolf, and the period's own hides real falls.
    noise = sum(
        (together + np.maximum(side.spread / np.maximum(side.count - 1, 1) - together, 0) / 3)
        / np.maximum(side.count, 1)
        for side in sides
    )
    misreading = after[3] / np.maximum(new.count, 1) - before[3] / np.maximum(old.count, 1)
    return Contrast(
        change=(weights * (new.mean - old.mean)).sum(axis=-1),
        variance=(weights**2 * noise).sum(axis=-1) + (weights * misreading).sum(axis=-1) ** 2,
        reviews=np.minimum(*((side.count * (weights > 0)).sum(axis=-1) for side in sides)),
    )
