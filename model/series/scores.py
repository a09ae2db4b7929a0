"""From a market's tallies to its scores, slice by slice. Each depends on its own slice and earlier ones alone."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from model.arrays import Floats
from model.series.calibration import Calibrated
from model.series.filter import Jumps, ScoreFilter
from model.series.jumps import find_jumps
from model.series.ranks import Z_95, rank
from model.series.tallies import SliceTally
from model.series.track import LEAST_REVIEWS

RECENT_DAYS = 366
_DECIMALS = 4


class SliceScores(NamedTuple):
    """An entry for each of the tally's brands, NaN where there is nothing to say."""

    score: Floats
    low: Floats
    high: Floats
    text_score: Floats
    rank: Floats
    rank_low: Floats
    rank_high: Floats


def score_series(slices: Sequence[Calibrated], brands: int) -> Iterator[SliceScores]:
    scores, recent = ScoreFilter(brands), _RecentReviews(brands)
    for each, jumps in zip(slices, find_jumps(slices) if slices else [], strict=True):
        tally, values, valued = each.tally, each.values, np.flatnonzero(each.values.count)
        jumps = Jumps(jumps.change[valued], jumps.since[valued], jumps.from_text[valued])
        estimate = scores.update(tally.day, tally.brands[valued], values[valued], tally.unrated.count[valued], jumps)

        score, variance = np.full((2, len(tally.brands)), np.nan)
        score[valued] = _bounded(estimate.mean)
        variance[valued] = estimate.variance + estimate.text_share**2 * each.line.error_variance(estimate.mean)
        margin = Z_95 * np.sqrt(variance)
        rankable = (recent.add(tally, values.count) >= LEAST_REVIEWS) & (values.count > 0)
        ranks = np.full((3, len(tally.brands)), np.nan)
        ranks[:, rankable] = rank(score[rankable], variance[rankable])
        texts = each.line.values(tally.unrated + tally.pairs.polarity)
        text_score = np.where(texts.count > 0, _bounded(texts.mean), np.nan)
        yield SliceScores(score, _bounded(score - margin), _bounded(score + margin), text_score, *ranks)


def _bounded(scores: Floats) -> Floats:
    return scores.clip(-1, 1).round(_DECIMALS)


class _RecentReviews:
    def __init__(self, brands: int) -> None:
        self._totals = np.zeros(brands)
        self._window: deque[tuple[SliceTally, Floats]] = deque()

    def add(self, tally: SliceTally, counts: Floats) -> Floats:
        """Return the count, for each of the tally's brands, over this slice and the year before it."""
        self._window.append((tally, counts))
        self._totals[tally.brands] += counts
        while self._window[0][0].day < tally.day - RECENT_DAYS:
            expired, expired_counts = self._window.popleft()
            self._totals[expired.brands] -= expired_counts
        return self._totals[tally.brands]
