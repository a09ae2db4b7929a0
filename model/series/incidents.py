"""Group a brand's moves into incidents, and follow each to its end."""

from dataclasses import dataclass, field, replace
from math import inf
from typing import Literal, NamedTuple, Self

import numpy as np

from model.arrays import Bools
from model.series.contrast import Contrast
from model.series.moves import HOLD_STEPS, LARGE_CHANGE, Bar, Move, MoveFinder
from model.series.track import LEAST_REVIEWS, Basis, Span, Track

SENSITIVITIES = {"low": 3.8, "normal": 3.1, "high": 2.6}  # the z that a move must clear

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

    def latest_change(self, track: Track) -> float:
        stop = len(track) if self.ended_at is None else self.ended_at + 1
        since = min(self.last.window.stop, stop - 1)
        away = track.compare(self.first.baseline, Span(since, stop))
        return float(away.change) if away.reviews >= LEAST_REVIEWS else self.furthest  # its sources have all changed

    def ending(self, course: Course, step: int) -> Self:
        return replace(self, course=course, ended_at=step)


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


@dataclass
class Detector:
    """Follows one brand's track as it grows."""

    moves: MoveFinder = field(default_factory=MoveFinder)
    incident: Incident | None = None  # the one that goes on

    def update(self, track: Track, bar: Bar, open_from: float = inf, *, alerted: bool = False) -> list[Shift]:
        """Return the incidents that have ended. Only a closed step ends one, unless the next incident begins.

        Slices from the day `open_from` are looked at after every write, so they have a higher bar. A brand that has
        been `alerted` in them needs only the usual one, or its alert would come and go with each review.
        """
        closed_steps, ended = int(track.days.searchsorted(open_from)), []
        early = (track.days >= open_from) & (not alerted)
        for move in self.moves.update(track, bar, early):
            step = move.window.stop - 1
            ended += self._end_by_holding(track, bar, min(step, closed_steps))
            ended += self._take(track, move, bar, is_early=early[step], is_closed=step < closed_steps)
        return [Shift.of(incident, track) for incident in ended + self._end_by_holding(track, bar, closed_steps)]

    def ongoing(self, track: Track) -> list[Shift]:
        return [Shift.of(self.incident, track)] if self.incident else []

    def shifted(self, steps: int) -> "Detector":
        incident = self.incident
        if incident:
            incident = replace(incident, first=incident.first.shifted(steps), last=incident.last.shifted(steps))
        return Detector(self.moves.shifted(steps), incident)

    def _take(self, track: Track, move: Move, bar: Bar, *, is_early: Bools, is_closed: bool) -> list[Incident]:
        if (current := self.incident) is None:
            self.incident = Incident.of(move)
            return []
        step, away = move.window.stop - 1, track.compare(current.first.baseline, move.window)
        goes_further = move.change * current.furthest > 0
        if _is_a_new_blow(current, move):
            self.incident = Incident.of(move)
            return [current.ending("settled", move.window.start - 1)]
        if not goes_further and away.change * current.furthest < 0 and bar.is_cleared_by(away, is_early):
            self.incident = Incident.of(move._replace(baseline=current.first.baseline, change=float(away.change)))
            return [current.ending("recovered", step)]
        if not goes_further and _is_back(current, away, bar) and is_closed:
            self.incident = None
            return [replace(current, last=move).ending("recovered", step)]
        slowest = move._replace(hold=max(move.hold, current.last.hold))
        self.incident = replace(current, last=slowest, furthest=max(current.furthest, float(away.change), key=abs))
        return []

    def _end_by_holding(self, track: Track, bar: Bar, steps: int) -> list[Incident]:
        """End the incident if, within the first `steps`, its last move was followed by a quiet time."""
        if (incident := self.incident) is None:
            return []
        since = incident.last.window.stop
        soonest, latest = track.days.searchsorted(
            track.days[since - 1] + np.array([_SHORTEST_HOLD_DAYS, _LONGEST_HOLD_DAYS])
        )
        if (step := int(np.clip(incident.last.held_at, soonest, latest))) >= steps:
            return []
        self.incident, away = None, track.compare(incident.first.baseline, Span(since, step + 1))
        return [incident.ending("recovered" if _is_back(incident, away, bar) else "settled", step)]


def find_shifts(track: Track, bar: Bar, open_from: float = inf, *, alerted: bool = False) -> list[Shift]:
    """Return all the incidents of a whole track."""
    detector = Detector()
    return detector.update(track, bar, open_from, alerted=alerted) + detector.ongoing(track)


def _is_a_new_blow(incident: Incident, move: Move) -> bool:
    """A slide that goes on is one incident, and so is a spike with its end. But no incident may hide a crash."""
    quick = move.window.stop - move.window.start <= _STEPS_OF_ONE_FALL
    if not quick or abs(move.change) < LARGE_CHANGE * (1 if move.is_sudden else 1.5):
        return False
    pause = move.window.start - incident.last.window.stop
    if move.change * incident.furthest < 0:
        return move.change < 0 and move.window.start - incident.first.window.stop >= HOLD_STEPS
    outweighs = abs(move.change) > abs(incident.furthest) and move.window.start > incident.first.window.stop
    return outweighs or (pause >= _STEPS_OF_ONE_FALL and not incident.last.is_return)


def _is_back(incident: Incident, away: Contrast, bar: Bar) -> bool:
    left, is_slight = away.change / incident.furthest, away.z < _Z_STILL_AWAY or abs(away.change) < bar.least_change
    return bool(away.reviews >= LEAST_REVIEWS and (left <= 0 or (left < 0.4 and is_slight)))
