"""Put a brand's mean polarity on the scale of its mean rating.

A polarity is an expectation, so means of polarities shrink toward the market's mean. The line that undoes
this is fitted to past brand-slices whose reviews have both a rating and a polarity.
"""

import numpy as np

from model.arrays import Floats, Ints
from model.forgetting import kept_share
from model.scores.tallies import Moments, Pairs

_FULL_CELL = 50  # reviews: beyond this, a brand-slice gains little more weight
_SLOPE_PRIOR_WEIGHT = 2.0
_SLOPE_RANGE = (0.8, 2.0)
_OFFSET_PRIOR_REVIEWS = 200
_ERROR_PRIOR, _ERROR_PRIOR_WEIGHT = 0.06**2, 200


class Calibration:
    def __init__(self, brands: int) -> None:
        self._line = np.zeros(6)  # weighted sums of 1, polarity, value, polarity², polarity · value, error²
        self._by_brand = np.zeros((3, brands))  # sums of 1, polarity, value

    @property
    def slope(self) -> float:
        weight, polarity, value, square, product, _ = self._line
        covariance, variance = product - polarity * value / max(weight, 1), square - polarity**2 / max(weight, 1)
        slope = (max(covariance, 0) + _SLOPE_PRIOR_WEIGHT) / (max(variance, 0) + _SLOPE_PRIOR_WEIGHT)
        return float(np.clip(slope, *_SLOPE_RANGE))

    @property
    def error_variance(self) -> float:
        """Return how far a calibrated mean stays from the true one, however many reviews it has."""
        weight, *_, errors = self._line
        return float((max(errors, 0) + _ERROR_PRIOR * _ERROR_PRIOR_WEIGHT) / (weight + _ERROR_PRIOR_WEIGHT))

    def values(self, polarities: Moments, brands: Ints) -> Moments:
        return polarities.mapped(self.slope, self._offsets(brands))

    def learn(self, pairs: Pairs, brands: Ints, days: float) -> None:
        count, polarity, polarity_squares = pairs.polarity.sums
        _, value, value_squares = pairs.value.sums
        calibrated = self.values(pairs.polarity, brands)
        error = calibrated.sums[1] - value
        error_squares = (
            calibrated.sums[2] - 2 * (self.slope * pairs.product + self._offsets(brands) * value) + value_squares
        )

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
        ]
        weight = np.maximum(count - 1, 0) * _FULL_CELL / (count + _FULL_CELL)
        keep = kept_share(days, self._by_brand[0].sum(), count.sum())
        self._line = keep * self._line + np.stack(terms) @ weight
        self._by_brand *= keep
        self._by_brand[:, brands] += [count, polarity, value]

    def _offsets(self, brands: Ints) -> Floats:
        """Return the market's offset, plus what each brand's own past shows it to need beyond that."""
        count, polarity, value = self._by_brand
        missing = value - self.slope * polarity
        market = missing.sum() / max(count.sum(), 1)
        return np.asarray(market + ((missing - market * count) / (count + _OFFSET_PRIOR_REVIEWS))[brands])
