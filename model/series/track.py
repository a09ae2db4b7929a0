"""One brand's history as steps: its consecutive slices, pooled until they hold enough reviews to test."""

from dataclasses import dataclass, field, replace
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

    def shifted(self, steps: int) -> "Span":
        return Span(self.start + steps, self.stop + steps)


class Basis(NamedTuple):
    """What a comparison rests on."""

    reviews: int  # the later ones whose stratum has a baseline
    level: float  # the baseline's mean, like for like
    from_text: bool  # for the most part


@dataclass(frozen=True)
class Track:
    """Sums are [5, ..., S]: the four that `contrast` takes and the count of values read from text, by stratum."""

    first_days: Floats = field(default_factory=lambda: np.empty(0))  # of each step, and of one that is not yet full
    days: Floats = field(default_factory=lambda: np.empty(0))  # [P] of each step's last slice
    running: Floats = field(default_factory=lambda: np.zeros((5, 2, 1)))  # before each step, after the last, and in all

    def extended(self, days: Floats, sums: Floats) -> Self:
        """Add later slices, whose sums are [5, n, S]. The last few wait until they make a step."""
        running, sums = (_widened(part, max(self.running.shape[2], sums.shape[2])) for part in (self.running, sums))
        held, firsts, lasts = float((running[0, -1] - running[0, -2]).sum()), [], []
        for at, count in enumerate(sums[0].sum(axis=-1).tolist()):
            if count and not held:
                firsts.append(at)
            if (held := held + count) >= LEAST_REVIEWS:
                lasts.append(at)
                held = 0
        totals = np.concatenate([running[:, -1:], sums], axis=1).cumsum(axis=1)
        return type(self)(
            np.append(self.first_days, days[firsts]),
            np.append(self.days, days[lasts]),
            np.concatenate([running[:, :-1], totals[:, 1:][:, lasts], totals[:, -1:]], axis=1),
        )

    def since(self, step: int) -> Self:
        return type(self)(self.first_days[step:], self.days[step:], self.running[:, step:])

    def unstratified(self) -> Self:
        return replace(self, running=self.running.sum(axis=2, keepdims=True))

    def __len__(self) -> int:
        return len(self.days)

    def days_of(self, span: Span) -> tuple[float, float]:
        return float(self.first_days[span.start]), float(self.days[span.stop - 1])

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


def _widened(sums: Floats, strata: int) -> Floats:
    return sums if sums.shape[2] == strata else np.pad(sums, ((0, 0), (0, 0), (0, strata - sums.shape[2])))
