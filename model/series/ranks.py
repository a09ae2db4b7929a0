"""Ranks, with the range that the scores' uncertainty leaves open."""

from typing import NamedTuple

import numpy as np

from model.arrays import Floats, Ints

Z_95 = 1.96


class Ranks(NamedTuple):
    rank: Ints  # 1 is best; equal scores share a rank
    low: Ints  # behind every brand that is clearly better
    high: Ints  # ahead of every brand that is clearly worse


def rank_correlation(first: Floats, second: Floats) -> float | None:
    """Return Spearman's ρ, or None where one side has no order."""
    places = [(side[:, None] > side).sum(axis=1) + (side[:, None] == side).sum(axis=1) / 2 for side in (first, second)]
    return float(np.corrcoef(places)[0, 1]) if np.ptp(places, axis=1).all() else None


def rank(scores: Floats, variances: Floats) -> Ranks:
    lead = scores - scores[:, None]  # [i, j]: of j over i
    clear = Z_95 * np.sqrt(variances + variances[:, None])
    return Ranks(1 + (lead > 0).sum(axis=1), 1 + (lead > clear).sum(axis=1), len(scores) - (lead < -clear).sum(axis=1))
