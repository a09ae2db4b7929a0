"""Group a brand's moves into incidents, and follow each to its end."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from model.arrays import Bools
from model.series.contrast import Contrast
from model.series.moves import HOLD_STEPS, LARGE_CHANGE, Bar, Move, find_moves
from model.series.track import LEAST_REVIEWS, Span, Track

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


def find_incidents(track: Track, bar: Bar, closed_steps: int, early: Bools) -> Iterator[Incident]:
    """Only a closed step ends an incident, unless the next one begins."""
    current = None
    for move in find_moves(track, bar, early):
        step = move.window.stop - 1
        if current and (ended := _ended_by_holding(track, current, bar, min(step, closed_steps))):
            yield ended
            current = None
        if current is None:
            current = Incident.of(move)
            continue
        away = track.compare(current.first.baseline, move.window)
        goes_further = move.change * current.furthest > 0
        if _is_a_new_blow(current, move):
            yield current.ending("settled", move.window.start - 1)
            current = Incident.of(move)
        elif not goes_further and away.change * current.furthest < 0 and bar.is_cleared_by(away, early[step]):
            yield current.ending("recovered", step)
            current = Incident.of(move._replace(baseline=current.first.baseline, change=float(away.change)))
        elif not goes_further and _is_back(current, away, bar) and step < closed_steps:
            yield replace(current, last=move).ending("recovered", step)
            current = None
        else:
            slowest = move._replace(hold=max(move.hold, current.last.hold))
            current = replace(current, last=slowest, furthest=max(current.furthest, float(away.change), key=abs))
    if current:
        yield _ended_by_holding(track, current, bar, closed_steps) or current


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


def _ended_by_holding(track: Track, incident: Incident, bar: Bar, steps: int) -> Incident | None:
    """End the incident if, within the first `steps`, its last move was followed by a quiet time."""
    since = incident.last.window.stop
    soonest, latest = track.days.searchsorted(
        track.days[since - 1] + np.array([_SHORTEST_HOLD_DAYS, _LONGEST_HOLD_DAYS])
    )
    step = int(np.clip(incident.last.held_at, soonest, latest))
    if step >= steps:
        return None
    away = track.compare(incident.first.baseline, Span(since, step + 1))
    return incident.ending("recovered" if _is_back(incident, away, bar) else "settled", step)
