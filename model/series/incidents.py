"""Group a brand's moves into incidents, so that a higher sensitivity reports all that a lower one does.

A lower bar cuts the history in other places, and so would miss some moves that a higher one finds. So each bar is
followed after the one above it, and must have an incident of its own for each of that one's, no later.
"""

from dataclasses import dataclass, field, replace
from math import inf
from typing import NamedTuple, Self

import numpy as np

from model.arrays import Bools
from model.series.courses import Incident, Shift
from model.series.moves import BASELINE_DAYS, Bar, Move, MoveFinder, baseline_start
from model.series.track import Span, Track

SENSITIVITIES = {"low": 3.8, "normal": 3.1, "high": 2.6}  # the z that a move must clear

_BLIP_STEPS = 2  # a level that lasts no longer is no baseline


class _Log(NamedTuple):
    opened: list[Move]
    ended: list[Incident]


@dataclass
class Follower:
    """One brand's incidents at one bar."""

    moves: MoveFinder = field(default_factory=MoveFinder)
    incident: Incident | None = None  # the one that goes on
    is_shared: bool = False  # it stands for one of a higher bar
    level_began: int | None = None  # the step at which the latest move began
    steady: Span | None = None  # the latest level that held

    def update(self, track: Track, bar: Bar, early: Bools, closed_steps: int, required: list[Move]) -> _Log:
        """`required` are the moves that opened incidents at the bar above."""
        log = _Log([], [])
        for theirs in [*required, None]:
            for move in self.moves.update(track, bar, early, theirs.window.stop if theirs else None):
                self._follow(track, bar, min(move.window.stop - 1, closed_steps), log)
                self._take(track, move, bar, early[move.window.stop - 1], log)
            self._follow(track, bar, min(theirs.window.stop - 1, closed_steps) if theirs else closed_steps, log)
            if theirs:
                self._share(track, theirs, bar, log)
        return log

    def first_step_needed(self, in_reach: int) -> int:
        spans = [self.incident.first.baseline] if self.incident else []
        if self.steady and self._is_a_blip_at(in_reach):
            spans.append(self.steady)
        return min([in_reach, *(span.start for span in spans)])

    def shifted(self, steps: int) -> Self:
        return replace(
            self,
            moves=self.moves.shifted(steps),
            incident=self.incident and self.incident.shifted(steps),
            level_began=None if self.level_began is None else self.level_began + steps,
            steady=self.steady and self.steady.shifted(steps),
        )

    def _take(self, track: Track, move: Move, bar: Bar, is_early: Bools, log: _Log) -> None:
        news, step = self._against_a_steady_level(track, move, bar, is_early), move.window.stop - 1
        if self.incident and track.days[step] - track.days[self.incident.first.window.stop - 1] > BASELINE_DAYS:
            self._end(self.incident.ending("settled", move.window.start - 1), log)  # or a restless brand's never would
        if (current := self.incident) is None:
            if news:
                self._open(news, log)
            return
        away = track.compare(current.first.baseline, move.window)
        self.incident = current.followed_by(move, away)
        is_beyond = move.change * current.furthest < 0 and away.change * current.furthest < 0
        if news and current.is_overtaken_by(move) and current.is_overtaken_by(news):
            self._end(current.ending("settled", move.window.start - 1), log)
            self._open(news, log)
        elif is_beyond and bar.is_cleared_by(away, is_early):
            turned = move._replace(baseline=current.first.baseline, change=float(away.change))
            if move.change < 0 or replace(current, last=move).can_end_at(track, step):  # a crash cannot wait
                self._end(current.ending("recovered", step), log)
                self._open(turned, log)

    def _against_a_steady_level(self, track: Track, move: Move, bar: Bar, is_early: Bools) -> Move | None:
        """A move away from a blip is measured from the level before the blip. Return None if nothing is left of it."""
        onset = move.window.start
        is_from_a_blip, self.level_began = self._is_a_blip_at(onset), onset
        if self.steady is None or not is_from_a_blip:
            self.steady = move.baseline
            return move
        is_stale = track.days[onset] - track.days[self.steady.stop - 1] > BASELINE_DAYS
        if is_stale or self.steady.stop - self.steady.start <= _BLIP_STEPS:  # no level has held, so take them all
            self.steady = Span(int(baseline_start(track, np.asarray(onset), 0)), onset)
        found = track.compare(self.steady, move.window)
        is_news = found.change * move.change > 0 and bar.is_cleared_by(found, is_early)
        return move._replace(baseline=self.steady, change=float(found.change)) if is_news else None

    def _is_a_blip_at(self, step: int) -> bool:
        return self.level_began is not None and step - self.level_began <= _BLIP_STEPS

    def _follow(self, track: Track, bar: Bar, steps: int, log: _Log) -> None:
        if self.incident and (ended := self.incident.ended_within(track, bar, steps)):
            self._end(ended, log)

    def _share(self, track: Track, theirs: Move, bar: Bar, log: _Log) -> None:
        """An incident that goes on the same way has reported their move already, but can stand for only one."""
        current = self.incident
        if current is None or self.is_shared or current.first.change * theirs.change < 0:
            if current and current.is_back(track.compare(current.first.baseline, theirs.window), bar):
                self._end(current.ending("recovered", theirs.window.stop - 1), log)
            elif current:
                self._end(current.ending("settled", max(theirs.window.start, current.first.window.stop) - 1), log)
            self._open(theirs, log)
            self.moves.last, self.level_began, self.steady = theirs, theirs.window.start, theirs.baseline
        self.is_shared = True

    def _open(self, move: Move, log: _Log) -> None:
        self.incident, self.is_shared = Incident.of(move), False
        log.opened.append(move)

    def _end(self, incident: Incident, log: _Log) -> None:
        self.incident = None
        if incident.course == "recovered":
            self.steady = incident.first.baseline
        log.ended.append(incident)


@dataclass
class Detector:
    """Follows one brand's track as it grows, always at the same bar."""

    followers: list[Follower] = field(default_factory=list)  # from the highest bar down to its own

    def update(self, track: Track, bar: Bar, open_from: float = inf, *, alerted: bool = False) -> list[Shift]:
        """Return the incidents that have ended. Only a closed step ends one, unless the next incident begins.

        Slices from the day `open_from` are looked at after every write, so they have a higher bar. A brand that has
        been `alerted` in them needs only the usual one, or its alert would come and go with each review.
        """
        closed_steps, early = int(track.days.searchsorted(open_from)), (track.days >= open_from) & (not alerted)
        bars = [*(replace(bar, z=z) for z in SENSITIVITIES.values() if z > bar.z), bar]
        self.followers, log = self.followers or [Follower() for _ in bars], _Log([], [])
        for follower, its_bar in zip(self.followers, bars, strict=True):
            log = follower.update(track, its_bar, early, closed_steps, required=log.opened)
        return [Shift.of(incident, track) for incident in log.ended]

    def ongoing(self, track: Track) -> list[Shift]:
        return [Shift.of(own.incident, track) for own in self.followers[-1:] if own.incident]

    def first_step_needed(self, in_reach: int) -> int:
        """`in_reach` is the earliest step that the search for moves can look at."""
        return min((follower.first_step_needed(in_reach) for follower in self.followers), default=in_reach)

    def shifted(self, steps: int) -> "Detector":
        return Detector([follower.shifted(steps) for follower in self.followers])


def find_shifts(track: Track, bar: Bar, open_from: float = inf, *, alerted: bool = False) -> list[Shift]:
    """Return all the incidents of a whole track."""
    detector = Detector()
    return detector.update(track, bar, open_from, alerted=alerted) + detector.ongoing(track)
