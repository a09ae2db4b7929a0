"""One brand's history as steps: its consecutive slices, pooled until they hold enough reviews to test."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from model.arrays import Floats, Ints
from model.series.contrast import Contrast, contrast, stratum_weights
from model.series.tallies import Moments

LEAST_REVIEWS = 10


class Span(NamedTuple):
    """Steps from `start` up to, but without, `stop`."""

    start: int
    stop: int


class Basis(NamedTuple):
    """What a comparison rests on."""

    reviews: int  # the later ones whose stratum has a baseline
    level: float  # the baseline's mean, like for like
    from_text: bool  # for the most part


@dataclass(frozen=True)
class Track:
    first_slice: Ints  # [P] of each step, as numbered in the market
    last_slice: Ints  # [P]
    days: Floats  # [P] of each step's last slice
    running: Floats  # [4, P + 1, S] the sums that `contrast` takes, over all earlier steps

    @classmethod
    def pooled(cls, slices: Ints, days: Floats, sums: Floats) -> Self:
        """Take sums [4, n, S] for the brand's n slices. The last few wait until they make a step."""
        stops, held = [], 0.0
        for stop, count in enumerate(sums[0].sum(axis=-1).tolist(), start=1):
            if (held := held + count) >= LEAST_REVIEWS:
                stops.append(stop)
                held = 0
        edges = np.array([0, *stops])
        running = np.pad(sums.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
        return cls(slices[edges[:-1]], slices[edges[1:] - 1], days[edges[1:] - 1], running[:, edges])

    def __len__(self) -> int:
        return len(self.days)

    def sums(self, start: Ints | int, stop: Ints | int) -> Floats:
        return np.asarray(self.running[:, stop] - self.running[:, start])

    def basis(self, before: Span, after: Span) -> Basis:
        old, new = self.sums(*before), self.sums(*after)
        weights = stratum_weights(old[0], new[0])
        return Basis(
            reviews=int(new[0] @ (weights > 0)),
            level=float(weights @ Moments(old[:3]).mean),
            from_text=bool(weights @ (new[3] > 0) >= 0.5),
        )

    def compare(self, before: Span, after: Span) -> Contrast:
        return contrast(self.sums(*before), self.sums(*after))
