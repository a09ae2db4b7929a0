"""Find where a brand's reviews began to come from another mix of strata."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from model.arrays import Floats
from model.series.contrast import contrast
from model.series.moves import baseline_start
from model.series.tallies import Moments
from model.series.track import LEAST_REVIEWS, Track

_LEAST_Z = 4.0
_LARGE_SHARE = 0.3


class MixChange(NamedTuple):
    step: int
    shares_before: Floats  # [S]
    shares: Floats  # [S]
    change: float  # in the mean of all reviews
    from_mix: float  # the part of it that no stratum's own change explains
    is_comparable: bool  # else no stratum has both a baseline and reviews, and a real shift may hide in it


def find_mix_changes(track: Track, least_change: float) -> Iterator[MixChange]:
    """Report a change that is large, or that moves the mean by itself, once while it lasts."""
    step = np.arange(1, len(track))
    before, after = track.sums(baseline_start(track, step, 0), step), track.sums(step, step + 1)
    old, new = (Moments(sums[:3].sum(axis=-1, keepdims=True)) for sums in (before, after))
    shares_before, shares = before[0] / old.count, after[0] / new.count
    common = (before[0] + after[0]) / (old.count + new.count)
    noise = np.sqrt((common * (1 - common) + 0.01) * (1 / old.count + 1 / new.count))
    moved = np.abs(shares - shares_before)
    change = (new.mean - old.mean)[:, 0]
    like_for_like = contrast(before, after)
    from_mix, is_comparable = change - like_for_like.change, like_for_like.reviews >= LEAST_REVIEWS
    changed = (moved > _LEAST_Z * noise).any(axis=1) & (
        (moved.sum(axis=1) / 2 >= _LARGE_SHARE) | (np.abs(from_mix) >= least_change)
    )
    for at in np.flatnonzero(np.diff(changed.astype(int), prepend=0) > 0).tolist():
        yield MixChange(
            int(step[at]),
            shares_before[at],
            shares[at],
            float(change[at]),
            float(from_mix[at]),
            bool(is_comparable[at]),
        )
