"""Put a brand's mean polarity on the scale of its mean rating.

A polarity is an expectation, so means of polarities shrink toward the market's mean. The line that undoes
this is fitted to past brand-slices whose reviews have both a rating (its value, v) and a polarity (p).
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from model.arrays import Floats, Ints
from model.forgetting import kept_share
from model.series.tallies import Moments, Pairs, SliceTally, with_room

_FULL_CELL = 50  # reviews: beyond this, a brand-slice gains little more weight
_SLOPE_PRIOR_WEIGHT = 10.0  # the scatter of one review (0.22) over the doubt about the slope (0.15²)
_SLOPE_RANGE = (0.8, 2.0)
_OFFSET_PRIOR_REVIEWS, _LEVEL_REVIEWS = 200, 150
_ERROR_PRIOR, _ERROR_PRIOR_WEIGHT = 0.06**2, 200
_PASSING_ERROR = 0.04  # in a reader's level: it mends one of this size itself, as it learns
# Wordings and product ranges change. So as ratings age, a brand's own offset fades and the market's level strays.
_HALF_LIFE_DAYS, _MOST_STRAYING = 4 * 365, 0.07**2


@dataclass(frozen=True)
class Line:
    """value ≈ slope · polarity + offset, for one slice's brands."""

    slope: float
    offsets: Floats
    scatter: float  # the variance of true means about the line
    straying: float  # the variance of an error that all brands share, and that so leaves their ranks alone
    slope_variance: float
    pivot: float  # the market's mean value, where a wrong slope does no harm

    def values(self, polarities: Moments) -> Moments:
        return polarities.mapped(self.slope, self.offsets)

    def error_variance(self, scores: Floats) -> Floats:
        """Return how far calibrated means at these scores stay from the true ones, however many reviews they have."""
        return self.scatter + self.slope_variance * (scores - self.pivot) ** 2


@dataclass(frozen=True)
class Calibrated:
    tally: SliceTally
    line: Line  # learned from earlier slices

    @cached_property
    def values(self) -> Moments:
        return self.tally.rated + self.line.values(self.tally.unrated)

    @cached_property
    def misreading(self) -> Floats:
        """Return, for each brand, the error that all its values read from text may share."""
        return np.sqrt(self.line.error_variance(self.values.mean))


@dataclass
class Calibration:
    by_cell: Floats = field(default_factory=lambda: np.zeros(7))  # weighted Σ of 1, p, v, p², p · v, error², age
    by_brand: Floats = field(default_factory=lambda: np.zeros((5, 0)))  # Σ of 1, p, v, v², p · v
    day: float | None = None  # of the last slice

    def update(self, tally: SliceTally) -> Calibrated:
        """Calibrate a slice by the earlier ones, and then learn from it."""
        self.by_brand = with_room(self.by_brand, tally.brands)
        days = 0 if self.day is None else tally.day - self.day
        self.by_cell[-1] += days * self.by_cell[0]
        line = self._line(tally.brands)
        self._learn(tally.pairs, tally.brands, line, days)
        self.day = tally.day
        return Calibrated(tally, line)

    def _line(self, brands: Ints) -> Line:
        weight, polarity, value, square, product, errors, ages = self.by_cell
        freshness = 0.5 ** (ages / max(weight, 1) / _HALF_LIFE_DAYS)
        covariance = max(product - polarity * value / max(weight, 1), 0)
        precision = max(square - polarity**2 / max(weight, 1), 0) + _SLOPE_PRIOR_WEIGHT
        prior = self._prior_slope()
        slope = float(np.clip((covariance + _SLOPE_PRIOR_WEIGHT * prior) / precision, *_SLOPE_RANGE))
        return Line(
            slope,
            offsets=self._offsets(slope, freshness)[brands],
            scatter=(max(errors, 0) + _ERROR_PRIOR * _ERROR_PRIOR_WEIGHT) / (weight + _ERROR_PRIOR_WEIGHT),
            straying=_MOST_STRAYING * (1 - freshness),
            slope_variance=_SLOPE_PRIOR_WEIGHT / precision * (1 - 1 / prior) ** 2,
            pivot=self.by_brand[2].sum() / max(self.by_brand[0].sum(), 1),
        )

    def _learn(self, pairs: Pairs, brands: Ints, line: Line, days: float) -> None:
        count, polarity, polarity_squares = pairs.polarity.sums
        _, value, value_squares = pairs.value.sums
        calibrated = line.values(pairs.polarity)
        error = calibrated.sums[1] - value
        error_squares = calibrated.sums[2] - 2 * (line.slope * pairs.product + line.offsets * value) + value_squares

        # Products across two different reviews estimate products of true means, with no sampling noise in them.
        # So ten slices of three reviews teach the same slope as one of thirty.
        couples = np.maximum(count * (count - 1), 1)
        terms = [
            np.ones_like(count),
            pairs.polarity.mean,
            pairs.value.mean,
            (polarity**2 - polarity_squares) / couples,
            (polarity * value - pairs.product) / couples,
            (error**2 - error_squares) / couples,
            np.zeros_like(count),
        ]
        weight = np.maximum(count - 1, 0) * _FULL_CELL / (count + _FULL_CELL)
        keep = kept_share(days, self.by_brand[0].sum(), count.sum())
        self.by_cell = keep * self.by_cell + np.stack(terms) @ weight
        self.by_brand *= keep
        self.by_brand[:, brands] += [count, polarity, value, value_squares, pairs.product]

    def _prior_slope(self) -> float:
        """Return the slope to expect before brand-slices differ enough to show it.

        It is 1 if brands differ only in what their texts show. If they differ only in their mix of ratings, it
        undoes all the shrinking of single reviews. Real markets lie between, so take the geometric mean.
        """
        count, polarity, value, value_squares, product = self.by_brand.sum(axis=1)
        variance, covariance = (value_squares - value**2 / max(count, 1), product - polarity * value / max(count, 1))
        return float(np.sqrt(np.clip((variance + 1) / (max(covariance, 0) + 1), 1, _SLOPE_RANGE[1])))

    def _offsets(self, slope: float, freshness: float) -> Floats:
        """Return the market's offset, plus what each brand's own past shows it to need beyond that."""
        count, polarity, value, *_ = self.by_brand
        missing = value - slope * polarity
        # A reader's level is right on the whole, and a market's first few ratings must not move it.
        misread = (value - polarity).sum() / max(count.sum(), _LEVEL_REVIEWS)
        level = (1 - slope) * polarity.sum() / max(count.sum(), 1)
        own = (missing - (level + misread) * count) / (count + _OFFSET_PRIOR_REVIEWS)
        lasting = misread**3 / (misread**2 + _PASSING_ERROR**2)
        return np.asarray(level + lasting + freshness * own)
