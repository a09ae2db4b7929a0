"""A brand's score as a random walk (Eq. 3), followed by a Kalman filter.

One filter runs for each of several drift rates, weighted by how well it foretold the market's earlier slices.
So the drift is estimated from the past alone, and a new slice never moves an old score.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from model.arrays import Floats, Ints
from model.series.tallies import Moments, with_room

_DRIFTS_PER_DAY = np.geomspace(1e-5, 1e-2, 10)[:, None] / 30  # [G, 1] variances
_JUMP_DENSITY = 0.001  # the chance of a jump in a slice, spread over the range of scores
_JUMP_Z = 4
_NEW_BRAND_VARIANCE = 0.4**2  # about the market's mean
_REVIEW_VARIANCE_PRIOR = 0.4
_VARIANCE_PRIOR_REVIEWS = 10
_VARIANCE_MEMORY = 100  # reviews


class Estimate(NamedTuple):
    mean: Floats
    variance: Floats
    text_share: Floats  # how much of the mean rests on text rather than stars


class Jumps(NamedTuple):
    """For each of a slice's brands, what a move that was found in this slice leaves to start again from."""

    change: Floats  # 0 where none was found
    since: Moments  # the reviews since the move began
    from_text: Floats  # how many of those were read rather than rated


@dataclass
class ScoreFilter:
    log_likelihood: Floats = field(default_factory=lambda: np.zeros(len(_DRIFTS_PER_DAY)))  # [G]
    estimates: Floats = field(default_factory=lambda: np.zeros((3, len(_DRIFTS_PER_DAY), 0)))  # an Estimate [G, B]
    last_day: Floats = field(default_factory=lambda: np.zeros(0))  # [B]
    market: Floats = field(default_factory=lambda: np.zeros(3))  # the Moments of all reviews
    usual: Floats = field(default_factory=lambda: np.zeros((3, 0)))  # and of each brand's latest

    def update(
        self, day: float, brands: Ints, values: Moments, from_text: Floats, jumps: Jumps | None = None
    ) -> Estimate:
        """Take one slice's review values, of which `from_text` per brand were read rather than rated.

        Without `jumps`, a brand starts again from a slice that lies very far from its past.
        """
        self.estimates, self.usual = with_room(self.estimates, brands), with_room(self.usual, brands)
        self.last_day = with_room(self.last_day, brands, np.nan)
        weights = np.exp(self.log_likelihood - self.log_likelihood.max())
        variance = self._review_variance(brands, values)
        noise = variance / values.count

        last = Estimate(*(part[:, brands] for part in self.estimates))
        new = np.isnan(self.last_day[brands])
        expected = np.where(new, Moments(self.market).mean, last.mean)
        doubt = np.where(new, _NEW_BRAND_VARIANCE, last.variance + _DRIFTS_PER_DAY * (day - self.last_day[brands]))
        surprise, gain = values.mean - expected, doubt / (doubt + noise)
        text_share = last.text_share + np.where(new, 1, gain) * (from_text / values.count - last.text_share)
        filtered = Estimate(expected + gain * surprise, (1 - gain) * doubt, text_share)

        jumps = jumps or Jumps(surprise * (np.abs(surprise) > _JUMP_Z * np.sqrt(doubt + noise)), values, from_text)
        count = np.maximum(jumps.since.count, 1)
        restart = Estimate(
            jumps.since.mean, np.maximum(variance, jumps.since.spread / count) / count, jumps.from_text / count
        )
        lagging = (restart.mean - filtered.mean) * np.sign(jumps.change) > np.sqrt(restart.variance)
        for stored, smooth, restarted in zip(self.estimates, filtered, restart, strict=True):
            stored[:, brands] = np.where(lagging, restarted, smooth)
        # With room for a jump in the likelihood, real jumps do not pass for drift.
        by_drift = np.exp(-(surprise**2) / (doubt + noise) / 2) / np.sqrt(2 * np.pi * (doubt + noise))
        self.log_likelihood += np.log(by_drift + _JUMP_DENSITY).sum(axis=1)
        self.last_day[brands] = day
        return self._blend(weights / weights.sum(), brands)

    def _review_variance(self, brands: Ints, values: Moments) -> Floats:
        """Return each brand's usual variance. A slice's own would make five-star slices look certain."""
        self.market = self.market + values.sums.sum(axis=1)
        usual = Moments(self.usual)
        earlier = usual[brands]
        usual.sums[:, brands] = earlier.sums / np.maximum(earlier.count / _VARIANCE_MEMORY, 1) + values.sums
        within_brands = usual.spread.sum() + _REVIEW_VARIANCE_PRIOR * _VARIANCE_PRIOR_REVIEWS
        market = within_brands / (np.maximum(usual.count - 1, 0).sum() + _VARIANCE_PRIOR_REVIEWS)
        return usual[brands].variance(market, _VARIANCE_PRIOR_REVIEWS)

    def _blend(self, weights: Floats, brands: Ints) -> Estimate:
        means, variances, text_shares = (part[:, brands] for part in self.estimates)
        mean = weights @ means
        return Estimate(mean, weights @ (variances + (means - mean) ** 2), weights @ text_shares)
