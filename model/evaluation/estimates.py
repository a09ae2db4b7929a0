"""Brand scores by several methods, as [slices, brands] tables, and how close they come to hidden ratings."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from model.arrays import Bools, Floats, Ints
from model.series.filter import ScoreFilter
from model.series.market import score_series
from model.series.ranks import Z_95, rank_correlation
from model.series.scores import follow_dbtm
from model.series.tallies import SUMS, Moments, Tallies

LEAST_REVIEWS, LEAST_BRANDS = 20, 3  # of a brand-slice that is judged, and of a ranking
_VARIANCE_PRIOR_REVIEWS = 10


class Estimates(NamedTuple):
    """NaN where there is none."""

    score: Floats
    margin: Floats  # half of the 95% interval

    def carried_forward(self) -> Self:
        """Return each brand's latest estimate before each slice: the forecast that it implies."""
        slices, brands = self.score.shape
        latest = np.maximum.accumulate(np.where(np.isnan(self.score), 0, np.arange(1, slices + 1)[:, None]))
        earlier = np.vstack([np.zeros(brands, dtype=np.int64), latest[:-1]])
        none = np.full(brands, np.nan)
        return type(self)(*(np.take_along_axis(np.vstack([none, part]), earlier, axis=0) for part in self))


@dataclass(frozen=True)
class Sample:
    """Rated reviews, of which `chosen` count. Any array of figures passed in has an entry for each of them all."""

    days: Floats  # [S] the slices' middles
    brands: int
    slice: Ints  # [D]
    brand: Ints  # [D]
    values: Floats  # [D]
    chosen: Bools  # [D]

    @classmethod
    def of(cls, day: Floats, brand: Ints, values: Floats) -> Self:
        days, slices = np.unique(day, return_inverse=True)
        return cls(days, int(brand.max()) + 1, slices, brand, values, np.ones(len(values), dtype=bool))

    @property
    def sizes(self) -> Floats:
        return self._moments(self.values).count

    def halves(self, seed: int) -> tuple[Self, Self]:
        first = np.random.default_rng(seed).random(len(self.values)) < 0.5
        return replace(self, chosen=first), replace(self, chosen=~first)

    def means(self, figures: Floats) -> Estimates:
        """Return plain means, with the margin of their sampling noise."""
        moments = self._moments(figures)
        usual = Moments(moments.sums.sum(axis=1)).variance(float(np.nanvar(figures)), _VARIANCE_PRIOR_REVIEWS)
        count = np.where(moments.count, moments.count, np.nan)
        variance = moments.variance(usual, _VARIANCE_PRIOR_REVIEWS)
        return Estimates(moments.sums[1] / count, Z_95 * np.sqrt(variance / count))

    def served(self, polarity: Floats, rated: Bools) -> tuple[Estimates, Estimates]:
        """Return `score` and `text_score` as brandtide would serve them, had only the `rated` reviews had stars."""
        values = np.where(rated, self.values, np.nan)
        paired = np.where(np.isnan(values * polarity), np.nan, 1)
        columns = values, np.where(rated, np.nan, polarity), values * paired, polarity * paired, values * polarity
        rated_sums, unrated, pair_values, pair_polarities, products = (self._moments(each).sums for each in columns)
        sums = np.concatenate([rated_sums, unrated, pair_values, pair_polarities[1:], products[1:2]])
        sums = np.concatenate([sums, [self.sizes], np.zeros((len(SUMS) - len(sums) - 1, *self.sizes.shape))])
        slices, brands = np.nonzero(self.sizes)
        tallies = Tallies(
            self.days[slices],
            brands,
            np.zeros_like(brands),
            np.full(len(brands), True),
            sums[:, slices, brands],
            sources=[""],
        )
        score, margin, text_score, none = np.full((4, len(self.days), self.brands), np.nan)
        for tally, each in score_series(tallies):
            at = self.days.searchsorted(tally.day), tally.brand
            score[at], text_score[at] = each.score, each.text_score
            margin[at] = np.maximum(each.high - each.score, each.score - each.low)  # one may be cut at ±1
        return Estimates(score, margin), Estimates(text_score, none)

    def dbtm_scores(self, polarity: Floats) -> Estimates:
        """Return `dbtm_score` as brandtide would serve it."""
        moments, scores, walk = self._moments(polarity), np.empty((len(self.days), self.brands)), ScoreFilter()
        for at, day in enumerate(self.days.tolist()):
            scores[at] = follow_dbtm(walk, day, np.arange(self.brands), Moments(moments.sums[:, at]))
        return Estimates(scores, scores * np.nan)

    def _moments(self, figures: Floats) -> Moments:
        counted = self.chosen & ~np.isnan(figures)
        cells, shape = (self.slice * self.brands + self.brand)[counted], (len(self.days), self.brands)
        sums = [np.bincount(cells, figures[counted] ** power, shape[0] * shape[1]) for power in range(3)]
        return Moments(np.reshape(sums, (3, *shape)).astype(np.float64))


def ranking_correlation(estimates: Estimates, truth: Estimates, judged: Bools) -> float | None:
    """Return the mean over slices of Spearman's ρ."""
    rows = zip(estimates.score, truth.score, judged & ~np.isnan(estimates.score), strict=True)
    found = [rank_correlation(ours[cells], true[cells]) for ours, true, cells in rows if cells.sum() >= LEAST_BRANDS]
    return mean_of(np.array(found, dtype=np.float64))


def score_error(estimates: Estimates, truth: Estimates, judged: Bools) -> float | None:
    return mean_of(np.abs(estimates.score - truth.score)[judged])


def coverage(estimates: Estimates, truth: Estimates, judged: Bools) -> float | None:
    """Return the share of intervals that hold the truth, allowing for its own noise. The two must be independent."""
    slack = np.hypot(estimates.margin, truth.margin) - np.abs(estimates.score - truth.score)
    return mean_of(np.heaviside(slack, 1)[judged])


def mean_of(figures: Floats) -> float | None:
    """Return the mean of those that are not NaN, if any."""
    known = figures[~np.isnan(figures)]
    return float(known.mean()) if len(known) else None
