"""Split the change in a brand's mean review value exactly: by topic, and a remainder that is due to the mix.

contribution_k = Σ attribution_k · (value - baseline mean) / reviews, now minus before

A review below the baseline mean is attributed to what it complains of, and one above it to what it praises.
"""

from typing import NamedTuple

import numpy as np

from model.arrays import Floats
from model.series.contrast import stratum_weights


class Parts(NamedTuple):
    """A period's reviews, each spread over its topics. One column holds those that have none."""

    reviews: Floats  # [S, K] Σ share
    values: Floats  # [S, K] Σ share · centre + attribution · (value - centre), for a centre near the baseline mean
    squares: Floats  # [S, K] Σ (attribution · (value - centre))²


class Split(NamedTuple):
    change: float  # in the mean of all reviews
    mix: float
    discussed: Floats  # [K] from a topic's taking more or less room
    liked: Floats  # [K] from its reviews' being better or worse
    shares_before: Floats  # [K]
    shares: Floats  # [K]
    errors: Floats  # [K] of `discussed` plus `liked`


def split_change(before: Parts, after: Parts) -> Split:
    """The topics' parts sum to the like-for-like change, and with `mix` to the whole."""
    weights = stratum_weights(before.reviews.sum(axis=1), after.reviews.sum(axis=1))
    (old_shares, old_values, old_squares), (shares, values, squares) = (
        ((weights / np.maximum(period.reviews.sum(axis=1), 1)) @ np.stack(period)) for period in (before, after)
    )
    # A topic that is new has no earlier mean, and all that it does comes of being discussed.
    old_means = np.where(old_shares > 1e-9, old_values / old_shares.clip(min=1e-9), values / shares.clip(min=1e-9))
    departure, old_departure = values - shares * old_values.sum(), old_values - old_shares * old_values.sum()
    discussed = (shares - old_shares) * (old_means - old_values.sum())
    liked = departure - old_departure - discussed
    # A few reviews show no spread by themselves, so both periods are taken to have the larger of the two.
    spread = np.maximum(squares - departure**2, old_squares - old_departure**2)
    variance = spread * (1 / after.reviews.sum() + 1 / before.reviews.sum())
    change = float(after.values.sum() / after.reviews.sum() - before.values.sum() / before.reviews.sum())
    return Split(
        change,
        change - float(discussed.sum() + liked.sum()),
        discussed,
        liked,
        old_shares,
        shares,
        np.sqrt(variance.clip(min=0)),
    )
