"""An incident's course: the moves of one fall or rise, and the evidence that ends it."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from model.series.contrast import Contrast
from model.series.moves import HOLD_STEPS, LARGE_CHANGE, Bar, Move
from model.series.track import LEAST_REVIEWS, Basis, Span, Track

Course = Literal["open", "recovered", "settled"]

_Z_STILL_AWAY = 2.0
_STEPS_OF_ONE_FALL = 2
_SHORTEST_HOLD_DAYS, _LONGEST_HOLD_DAYS = 7, 365


@dataclass(frozen=True)
class Incident:
    first: Move
    last: Move
    furthest: float  # the largest change against the first move's baseline
    course: Course = "open"
    ended_at: int | None = None  # a step

    @classmethod
    def of(cls, move: Move) -> Self:
        return cls(move, move, move.change)

    @property
    def is_returning(self) -> bool:
        return self.last.change * self.furthest < 0

    @property
    def since(self) -> int:
        """Return the first step of those that can show how it ends."""
        return self.last.window.start if self.is_returning else self.last.window.stop

    def latest_change(self, track: Track) -> float:
        stop = len(track) if self.ended_at is None else self.ended_at + 1
        since = min(self.last.window.stop, stop - 1)
        away = track.compare(self.first.baseline, Span(since, stop))
        return float(away.change) if away.reviews >= LEAST_REVIEWS else self.furthest  # its sources have all changed

    def followed_by(self, move: Move, away: Contrast) -> Self:
        slowest = move._replace(hold=max(move.hold, self.last.hold))
        return replace(self, last=slowest, furthest=max(self.furthest, float(away.change), key=abs))

    def can_end_at(self, track: Track, step: int) -> bool:
        """It takes as many reviews as opened it, or a return that is as clear as all that showed it."""
        baseline, window, latest = self.first.baseline, self.first.window, Span(self.since, step + 1)
        opening = track.compare(baseline, window)
        if track.sums(*latest)[0].sum() >= opening.reviews:
            return True
        shown = max(opening.z, track.compare(baseline, Span(window.start, self.since)).z)
        return self.is_returning and bool(track.compare(Span(window.start, self.since), latest).z >= shown)

    def ended_within(self, track: Track, bar: Bar, steps: int) -> Self | None:
        """It ends when a return is confirmed, or when its last move has been followed by a quiet time."""
        found_at = self.last.window.stop - 1
        soonest, latest = track.days.searchsorted(
            track.days[found_at] + np.array([_SHORTEST_HOLD_DAYS, _LONGEST_HOLD_DAYS])
        )
        held_at = int(np.clip(self.last.held_at, soonest, latest))
        step = found_at if self.is_returning else held_at
        while step < steps:
            is_known = self.can_end_at(track, step)
            if self.is_back(track.compare(self.first.baseline, Span(self.since, step + 1)), bar):
                if is_known:
                    return self.ending("recovered", step)
            elif step >= (held_at if is_known else latest):
                return self.ending("settled", step)
            step = held_at if is_known else step + 1  # a return that fell short gets no further looks until then
        return None

    def is_back(self, away: Contrast, bar: Bar) -> bool:
        left, is_slight = away.change / self.furthest, away.z < _Z_STILL_AWAY or abs(away.change) < bar.least_change
        return bool(away.reviews >= LEAST_REVIEWS and (left <= 0 or (left < 0.4 and is_slight)))

    def is_overtaken_by(self, move: Move) -> bool:
        """A slide that goes on is one incident, and so is a spike with its end. But no incident may hide a crash."""
        quick = move.window.stop - move.window.start <= _STEPS_OF_ONE_FALL
        if not quick or abs(move.change) < LARGE_CHANGE * (1 if move.is_sudden else 1.5):
            return False
        pause = move.window.start - self.last.window.stop
        if move.change * self.furthest < 0:
            return move.change < 0 and move.window.start - self.first.window.stop >= HOLD_STEPS
        outweighs = abs(move.change) > abs(self.furthest) and move.window.start > self.first.window.stop
        return outweighs or (pause >= _STEPS_OF_ONE_FALL and not self.last.is_return)

    def ending(self, course: Course, step: int) -> Self:
        return replace(self, course=course, ended_at=step)

    def shifted(self, steps: int) -> Self:
        return replace(self, first=self.first.shifted(steps), last=self.last.shifted(steps))


class Shift(NamedTuple):
    """An incident in figures. A period is the days of its first and last slice."""

    course: Course
    baseline: tuple[float, float]
    window: tuple[float, float]
    ended: float | None
    change: float
    latest_change: float
    basis: Basis

    @classmethod
    def of(cls, incident: Incident, track: Track) -> "Shift":
        move = incident.first
        return cls(
            incident.course,
            track.days_of(move.baseline),
            track.days_of(move.window),
            None if incident.ended_at is None else float(track.days[incident.ended_at]),
            move.change,
            incident.latest_change(track),
            track.basis(move.baseline, move.window),
        )
