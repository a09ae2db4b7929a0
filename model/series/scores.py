"""From a slice's tally to its scores and ranks. Each depends on its own slice and earlier ones alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from model.arrays import Bools, Floats, Ints
from model.series.calibration import Calibrated
from model.series.filter import Jumps, ScoreFilter
from model.series.moves import Bar
from model.series.ranks import Z_95, rank
from model.series.tallies import Moments, SliceTally, with_room
from model.series.track import LEAST_REVIEWS

RECENT_DAYS = 366
# A score starts again after a move that clears this, since a plain filter would lag for many slices.
JUMP_BAR = Bar(z=3.1, least_change=0.1)
_DECIMALS = 4

Jumped = Mapping[int, Floats]  # by brand: a move's change, and the Moments and count from text of the reviews since


class SliceScores(NamedTuple):
    """An entry for each of the tally's brands, NaN where there is nothing to say."""

    score: Floats
    low: Floats
    high: Floats
    text_score: Floats
    dbtm_score: Floats
    rank: Floats
    rank_low: Floats
    rank_high: Floats


@dataclass
class Scorer:
    filter: ScoreFilter = field(default_factory=ScoreFilter)
    latest: Floats = field(default_factory=lambda: np.zeros((LEAST_REVIEWS, 0)))  # each brand's latest reviews' days
    dbtm_filter: ScoreFilter = field(default_factory=ScoreFilter)

    def update(self, calibrated: Calibrated, by_dbtm: Moments, jumped: Jumped) -> SliceScores:
        tally, values, line = calibrated.tally, calibrated.values, calibrated.line
        valued = np.flatnonzero(values.count)
        brands, found = tally.brands[valued], np.zeros((5, len(valued)))
        for brand, jump in jumped.items():
            found[:, brands == brand] = jump[:, None]
        jumps = Jumps(found[0], Moments(found[1:4]), found[4])
        estimate = self.filter.update(tally.day, brands, values[valued], tally.unrated.count[valued], jumps)

        score, variance, shared = np.full((3, len(tally.brands)), np.nan)
        score[valued] = _bounded(estimate.mean)
        variance[valued] = estimate.variance + estimate.text_share**2 * line.error_variance(estimate.mean)
        shared[valued] = estimate.text_share**2 * line.straying
        margin = Z_95 * np.sqrt(variance + shared)
        rankable = self._has_enough_recent_reviews(tally, values.count) & (values.count > 0)
        ranks = np.full((3, len(tally.brands)), np.nan)
        ranks[:, rankable] = rank(score[rankable], variance[rankable])
        texts = line.values(tally.unrated + tally.pairs.polarity)
        text_score = np.where(texts.count > 0, _bounded(texts.mean), np.nan)
        dbtm_score = follow_dbtm(self.dbtm_filter, tally.day, tally.brands, by_dbtm)
        return SliceScores(score, _bounded(score - margin), _bounded(score + margin), text_score, dbtm_score, *ranks)

    def _has_enough_recent_reviews(self, tally: SliceTally, counts: Floats) -> Bools:
        self.latest = with_room(self.latest, tally.brands, -np.inf)
        age = np.arange(LEAST_REVIEWS)[:, None] - counts.astype(np.int64)  # the place that each had before this slice
        self.latest[:, tally.brands] = np.where(age < 0, tally.day, self.latest[age.clip(min=0), tally.brands])
        return np.asarray(self.latest[-1, tally.brands] >= tally.day - RECENT_DAYS)


def follow_dbtm(walk: ScoreFilter, day: float, brands: Ints, polarities: Moments) -> Floats:
    """Return the brands' polarities by dBTM, under the random walk of Eq. 3. One without any has NaN."""
    scores, read = np.full(len(brands), np.nan), np.flatnonzero(polarities.count)
    if len(read):
        scores[read] = _bounded(walk.update(day, brands[read], polarities[read], np.zeros(len(read))).mean)
    return scores


def _bounded(scores: Floats) -> Floats:
    return scores.clip(-1, 1).round(_DECIMALS)
