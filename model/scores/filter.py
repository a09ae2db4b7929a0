"""A brand's score as a random walk (Eq. 3), followed by a Kalman filter.

One filter runs for each of several drift rates, weighted by how well it foretold the market's earlier slices.
So the drift is estimated from the past alone, and a new slice never moves an old score.
"""

from typing import NamedTuple

import numpy as np

from model.arrays import Bools, Floats, Ints
from model.scores.jumps import LEAST_REVIEWS, is_jump
from model.scores.tallies import Moments

_DRIFTS_PER_DAY = np.geomspace(1e-5, 1e-2, 10)[:, None] / 30  # [G, 1] variances
_NEW_BRAND_VARIANCE = 0.4**2  # about the market's mean
_REVIEW_VARIANCE_PRIOR = 0.4
_VARIANCE_PRIOR_REVIEWS = 10
_VARIANCE_MEMORY = 100  # reviews


class Estimate(NamedTuple):
    mean: Floats
    variance: Floats
    text_share: Floats  # how much of the mean rests on text rather than stars


class ScoreFilter:
    def __init__(self, brands: int) -> None:
        self._log_likelihood = np.zeros(len(_DRIFTS_PER_DAY))
        self._state = Estimate(*np.zeros((3, len(_DRIFTS_PER_DAY), brands)))
        self._last_day = np.full(brands, np.nan)
        self._market = Moments.zeros()
        self._usual = Moments.zeros(brands)  # each brand's latest reviews
        # Consecutive slices are pooled until they hold enough reviews to be tested for a jump.
        self._pool, self._pool_from_text = Moments.zeros(brands), np.zeros(brands)
        self._before_pool = np.full((4, brands), np.nan)  # an Estimate, and its day

    def update(self, day: float, brands: Ints, values: Moments, from_text: Floats, text_error: float) -> Estimate:
        """Take one slice's review values, of which `from_text` per brand were read rather than rated."""
        weights = np.exp(self._log_likelihood - self._log_likelihood.max())
        weights /= weights.sum()
        noise = self._review_variance(brands, values) / values.count

        last = Estimate(*(part[:, brands] for part in self._state))
        new = np.isnan(self._last_day[brands])
        expected = np.where(new, self._market.mean, last.mean)
        doubt = np.where(new, _NEW_BRAND_VARIANCE, last.variance + _DRIFTS_PER_DAY * (day - self._last_day[brands]))
        surprise, gain = values.mean - expected, doubt / (doubt + noise)
        text_share = last.text_share + np.where(new, 1, gain) * (from_text / values.count - last.text_share)
        filtered = Estimate(expected + gain * surprise, (1 - gain) * doubt, text_share)

        self._pool.sums[:, brands] += values.sums
        self._pool_from_text[brands] += from_text
        jumped, restart = self._test_pools(day, brands, float(weights @ _DRIFTS_PER_DAY[:, 0]), text_error)
        for stored, smooth, restarted in zip(self._state, filtered, restart, strict=True):
            stored[:, brands] = np.where(jumped, restarted, smooth)
        self._log_likelihood -= (np.log(doubt + noise) + surprise**2 / (doubt + noise))[:, ~jumped].sum(axis=1) / 2
        self._last_day[brands] = day

        estimate = self._blend(weights, brands)
        self._empty_full_pools(day, brands, estimate)
        return estimate

    def _review_variance(self, brands: Ints, values: Moments) -> Floats:
        """Return each brand's usual variance. A slice's own would make five-star slices look certain."""
        self._market += Moments(values.sums.sum(axis=1))
        earlier = self._usual[brands]
        self._usual.sums[:, brands] = earlier.sums / np.maximum(earlier.count / _VARIANCE_MEMORY, 1) + values.sums
        return self._usual_variance(brands)

    def _usual_variance(self, brands: Ints) -> Floats:
        market = self._market.variance(_REVIEW_VARIANCE_PRIOR, _VARIANCE_PRIOR_REVIEWS)
        return self._usual[brands].variance(market, _VARIANCE_PRIOR_REVIEWS)

    def _test_pools(self, day: float, brands: Ints, drift: float, text_error: float) -> tuple[Bools, Estimate]:
        """Return which brands have jumped, and where each would restart from."""
        pool = self._pool[brands]
        variance = np.maximum(self._usual_variance(brands), pool.spread / np.maximum(pool.count - 1, 1))
        restart = Estimate(pool.mean, variance / pool.count, self._pool_from_text[brands] / pool.count)
        mean, doubt, text_share, since = self._before_pool[:, brands]
        noise = restart.variance + doubt + (restart.text_share - text_share) ** 2 * text_error
        return (pool.count >= LEAST_REVIEWS) & is_jump(pool.mean - mean, noise, drift * (day - since)), restart

    def _empty_full_pools(self, day: float, brands: Ints, estimate: Estimate) -> None:
        full = self._pool[brands].count >= LEAST_REVIEWS
        self._pool.sums[:, brands[full]] = self._pool_from_text[brands[full]] = 0
        self._before_pool[:, brands[full]] = np.stack([*estimate, np.full(len(brands), day)])[:, full]

    def _blend(self, weights: Floats, brands: Ints) -> Estimate:
        means, variances, text_shares = (part[:, brands] for part in self._state)
        mean = weights @ means
        return Estimate(mean, weights @ (variances + (means - mean) ** 2), weights @ text_shares)
