"""Does a rise in some kind of review, the hits, sit in one value of an attribute, such as one version of an app?

A large share of the hits shows nothing, since most reviews may have that value anyway. So the value must hold most of
the extra hits, its share of the hits must have grown, and it must have more of them than other values on the same days.
"""

from collections.abc import Iterator
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import betaln, gammaln

from model.arrays import Bools, Floats, Ints

MISSING = -1

_CHANCE = 0.05  # of naming a value where none is at fault, over all that are tried
_CHANCE_OF_A_COINCIDENCE = 0.05
_LEAST_HITS = 5
_OTHERS_RISE = 1 / 3  # the most that other values' rate may rise, as a share of this one's rise
_PRIOR_HITS = 10  # stand in for earlier hits where there were few, and are spread as the earlier reviews are
_SMALL_STRATUM = 8  # reviews

Evidence = Literal["comparison", "timing"]


class Reviews(NamedTuple):
    """Those of a baseline, and of the period that is compared with it."""

    is_recent: Bools  # [N]
    day: Ints  # [N]
    source: Ints  # [N]
    values: Ints  # [A, N] each attribute's, numbered from 0, or MISSING


class Found(NamedTuple):
    chance: float
    attribute: int
    value: int
    evidence: Evidence


def find_concentration(reviews: Reviews, hits: Bools, *, onset: int | None = None) -> Found | None:
    """Return the surest value. `onset` is the day on which the rise began, where that is known."""
    return min(_found(reviews, hits, onset), default=None)


def _found(reviews: Reviews, hits: Bools, onset: int | None) -> Iterator[Found]:
    recent = reviews.is_recent
    tried = sum(int((_counts(values, recent) >= _LEAST_HITS).sum()) for values in reviews.values)
    for attribute, values in enumerate(reviews.values):
        if (value := _suspect(values, recent, hits)) is None:
            continue
        known, has = values != MISSING, values == value
        if tried * _chance_of_growth(has[known], recent[known], hits[known]) > _CHANCE:
            continue
        now = recent & known
        strata = _strata(reviews.source[now], reviews.day[now])
        if (chance := tried * _chance_beside_others(has[now], hits[now], strata)) <= _CHANCE:
            yield Found(chance, attribute, value, "comparison")
        elif onset is not None:
            chance = len(reviews.values) * _chance_of_timing(values[known], reviews.day[known], value, onset)
            if chance <= _CHANCE_OF_A_COINCIDENCE:
                yield Found(chance, attribute, value, "timing")


def _suspect(values: Ints, recent: Bools, hits: Bools) -> int | None:
    """Return the value that holds most of the extra hits, if the other values' rate has hardly risen."""
    known = values != MISSING
    if not ((known & recent).any() and (earlier := known & ~recent).any()):
        return None
    value = int(np.argmax(_counts(values, recent & hits) - hits[earlier].mean() * _counts(values, recent)))
    own, others = recent & (values == value), known & (values != value)
    if hits[own].sum() < _LEAST_HITS or not (others & ~recent).any():
        return None
    usual = hits[others & ~recent].mean()
    rise = hits[own].mean() - usual
    others_rise = hits[others & recent].mean() - usual if (others & recent).any() else 0
    in_all = hits[recent].sum() - recent.sum() * hits[~recent].mean()
    return value if rise > 0 and others_rise < _OTHERS_RISE * rise and 2 * rise * own.sum() > in_all > 0 else None


def _chance_of_growth(has: Bools, recent: Bools, hits: Bools) -> float:
    """Of so many hits with the value, at its earlier share of the hits: a beta-binomial's tail.

    This clears a country that always complains more.
    """
    share = (has[~recent].sum() + 0.5) / ((~recent).sum() + 1)
    a, b = (has & hits & ~recent).sum() + _PRIOR_HITS * share, (~has & hits & ~recent).sum() + _PRIOR_HITS * (1 - share)
    total = (hits & recent).sum()
    own = np.arange((has & hits & recent).sum(), total + 1)
    return float(np.exp(_log_choose(total, own) + betaln(a + own, b + total - own) - betaln(a, b)).sum())


def _chance_beside_others(has: Bools, hits: Bools, strata: Ints) -> float:
    """Of so many hits with the value, were each stratum's hits dealt at random: the exact Mantel-Haenszel test.

    This clears a release that everyone has moved to, and one that came out before an outage that hit all versions.
    """
    tables = zip(*(np.bincount(strata, weights) for weights in (None, has, hits)), strict=True)
    chances = reduce(np.convolve, (_hypergeometric(*table) for table in tables))
    return float(chances[::-1][: 1 + _most_hits(has, hits, strata) - (has & hits).sum()].sum())


def _hypergeometric(reviews: float, own: float, hits: float) -> Floats:
    """Return the chance of each number of hits among `own` reviews, from the least that is possible to the most."""
    count = np.arange(max(0, own + hits - reviews), min(own, hits) + 1)
    return np.exp(_log_choose(own, count) + _log_choose(reviews - own, hits - count) - _log_choose(reviews, hits))


def _most_hits(has: Bools, hits: Bools, strata: Ints) -> int:
    return int(np.minimum(np.bincount(strata, has), np.bincount(strata, hits)).sum())


def _strata(source: Ints, day: Ints) -> Ints:
    """Number each source's days. Quiet ones that follow each other are joined, or a small brand had none to compare."""
    cells, cell, sizes = np.unique(np.stack([source, day], axis=1), axis=0, return_inverse=True, return_counts=True)
    begins, held, last = [], 0, None
    for own_source, size in zip(cells[:, 0].tolist(), sizes.tolist(), strict=True):
        begins.append(own_source != last or held + size > _SMALL_STRATUM)
        held, last = size if begins[-1] else held + size, own_source
    return np.asarray(np.cumsum(begins) - 1)[cell]


def _chance_of_timing(values: Ints, day: Ints, value: int, onset: int) -> float:
    """That some new value would have come as shortly before the onset as this one did."""
    by_day = np.argsort(day)
    kinds, first, counts = np.unique(values[by_day], return_index=True, return_counts=True)
    arrivals, start = day[by_day][first], int(day.min())
    if not start < (arrival := int(arrivals[kinds == value][0])) <= onset:
        return 1
    new = (counts >= _LEAST_HITS) & (arrivals > start) & (arrivals <= onset)
    return int(new.sum()) * (onset + 1 - arrival) / (onset - start)


def _counts(values: Ints, chosen: Bools) -> Ints:
    return np.bincount(values[chosen & (values != MISSING)], minlength=values.max() + 1)


def _log_choose(total: Floats | Ints | float, some: Floats | Ints | float) -> Floats:
    return np.asarray(gammaln(total + 1) - gammaln(some + 1) - gammaln(total - some + 1))
