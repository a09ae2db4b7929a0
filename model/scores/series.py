"""From a market's tallies to its scores, slice by slice. Each depends on its own slice and earlier ones alone."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from model.arrays import Floats
from model.scores.calibration import Calibration
from model.scores.filter import ScoreFilter
from model.scores.jumps import LEAST_REVIEWS
from model.scores.ranks import Z_95, rank
from model.scores.tallies import SliceTally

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


def score_series(tallies: Iterable[SliceTally], brands: int) -> Iterator[SliceScores]:
    calibration, scores, recent = Calibration(brands), ScoreFilter(brands), _RecentReviews(brands)
    last_day = None
    for tally in tallies:
        values = tally.rated + calibration.values(tally.unrated, tally.brands)
        texts = calibration.values(tally.unrated + tally.pairs.polarity, tally.brands)
        valued = np.flatnonzero(values.count)
        error = calibration.error_variance
        estimate = scores.update(tally.day, tally.brands[valued], values[valued], tally.unrated.count[valued], error)

        score, variance = np.full((2, len(tally.brands)), np.nan)
        score[valued], variance[valued] = _bounded(estimate.mean), estimate.variance + estimate.text_share**2 * error
        margin = Z_95 * np.sqrt(variance)
        rankable = (recent.add(tally, values.count) >= LEAST_REVIEWS) & (values.count > 0)
        ranks = np.full((3, len(tally.brands)), np.nan)
        ranks[:, rankable] = rank(score[rankable], variance[rankable])
        text_score = np.where(texts.count > 0, _bounded(texts.mean), np.nan)
        yield SliceScores(score, _bounded(score - margin), _bounded(score + margin), text_score, *ranks)

        calibration.learn(tally.pairs, tally.brands, days=0 if last_day is None else tally.day - last_day)
        last_day = tally.day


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
