"""Cut a brand's history where its level moves. Each cut is found from its own step and earlier ones alone.

At every step, the latest 1, 2, 3, ... steps are tested against those before them. One step shows a sudden
shift, and a longer window a slow slide. After a move, the baseline begins anew where the move began.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from model.arrays import Bools, Floats, Ints
from model.series.contrast import Contrast, contrast
from model.series.track import LEAST_REVIEWS, Span, Track

LARGE_CHANGE = 0.2  # what half a star in five still measures with sampling noise against it
HOLD_STEPS = 4
BASELINE_DAYS = 731

_WINDOWS = np.array([1, 2, 3, 4, 6, 9, 13, 20, 30, 45, 68, 100])  # steps
_ALWAYS_TRIED, _LONGEST_SLIDE_DAYS = 4, 366
_BASELINE_STEPS = 12
_Z_FOR_MANY_WINDOWS = 0.35
_Z_FOR_EARLY_LOOKS, _SIZE_FOR_EARLY_LOOKS = 0.9, 0.2
_Z_OF_A_RETURN = 2.4  # lower, because many moves are undone
_Z_OF_A_SUDDEN_SHIFT = 4.5
_NEARLY = 0.85  # a sudden shift shows in two steps with 0.71 of its z
_STEPS_AT_ONCE = 150


@dataclass(frozen=True)
class Bar:
    """What a move must clear."""

    z: float
    least_change: float

    def is_cleared_by(
        self, found: Contrast, early: Bools, extra_z: Floats | float = 0, overdispersion: Floats | float = 0
    ) -> Bools:
        """Overdispersion raises the bar for small changes only, or a volatile brand would hide its real falls."""
        size, z = (
            np.abs(found.change) / (1 + _SIZE_FOR_EARLY_LOOKS * early),
            self.z + extra_z + _Z_FOR_EARLY_LOOKS * early,
        )
        unusual = size >= np.minimum((self.z + extra_z) * np.sqrt(found.variance + overdispersion), LARGE_CHANGE)
        return np.asarray((found.z >= z) & unusual & (size >= self.least_change) & (found.reviews >= LEAST_REVIEWS))


class Move(NamedTuple):
    baseline: Span
    window: Span  # ends with the step at which the move was found
    change: float
    hold: int  # the quiet steps after which the new level counts as steady
    is_return: bool  # it undoes much of the move before it

    @property
    def is_sudden(self) -> bool:
        return self.hold == HOLD_STEPS

    @property
    def held_at(self) -> int:
        return self.window.stop - 1 + self.hold

    def shifted(self, steps: int) -> "Move":
        return self._replace(baseline=self.baseline.shifted(steps), window=self.window.shifted(steps))


@dataclass
class MoveFinder:
    """Goes on from where it stopped, each time that its track has grown."""

    next_step: int = 1
    last: Move | None = None

    def update(self, track: Track, bar: Bar, early: Bools | None = None, stop: int | None = None) -> list[Move]:
        """`early` [P] marks steps that are still filling. Being looked at again and again, they have a higher bar."""
        stop = len(track) if stop is None else stop
        if self.next_step >= stop:
            return []
        early = np.zeros(len(track), dtype=bool) if early is None else early
        overdispersion, moves = _overdispersion(track), []
        while self.next_step < stop:
            steps = np.arange(self.next_step, min(self.next_step + _STEPS_AT_ONCE, stop))
            if move := _first_move(track, steps, self.last, bar, early, overdispersion):
                moves.append(move)
            self.last, self.next_step = move or self.last, move.window.stop if move else int(steps[-1]) + 1
        return moves

    def shifted(self, steps: int) -> "MoveFinder":
        return MoveFinder(self.next_step + steps, self.last and self.last.shifted(steps))


def first_step_in_reach(track: Track) -> int:
    """Return the earliest step that the test of any future step can look at."""
    if len(track) <= _BASELINE_STEPS:
        return 0
    slide = track.days.searchsorted(track.days[-1] - _LONGEST_SLIDE_DAYS)
    onset = max(len(track) + 1 - _WINDOWS[-1], min(len(track) + 1 - _ALWAYS_TRIED, slide))
    baseline = baseline_start(track, np.asarray(onset), 0, 2 * _WINDOWS[-1])
    return max(0, min(int(baseline), int(onset) - _BASELINE_STEPS - 1))


def baseline_start(track: Track, onset: Ints, earliest: int, steps: Ints | int = _BASELINE_STEPS) -> Ints:
    """Return where the baseline of a window begins: two years back at most, but never under two steps."""
    recent = np.searchsorted(track.days, track.days[onset] - BASELINE_DAYS)
    return np.asarray(np.maximum(np.maximum(onset - steps, np.minimum(recent, onset - 2)), earliest))


def _first_move(
    track: Track, steps: Ints, last: Move | None, bar: Bar, early: Bools, overdispersion: Floats
) -> Move | None:
    level_began, fresh_from = (max(last.window.start, 0), max(last.window.stop, 1)) if last else (0, 1)
    step = steps[:, None]  # all else is [steps, windows]
    onset = np.maximum(step + 1 - _WINDOWS, fresh_from)
    start = baseline_start(track, onset, level_began, np.maximum(_BASELINE_STEPS, 2 * _WINDOWS))
    tried = (step + 1 - onset == _WINDOWS) & (
        (_WINDOWS <= _ALWAYS_TRIED) | (track.days[step] - track.days[onset] <= _LONGEST_SLIDE_DAYS)
    )
    found = contrast(track.sums(start, onset), track.sums(onset, step + 1))
    extra = _Z_FOR_MANY_WINDOWS * (_WINDOWS > 1)
    moved = tried & bar.is_cleared_by(found, early[step], extra, overdispersion[onset] / _WINDOWS)
    undoing = np.zeros_like(moved)
    if last and not last.is_return:
        undoing = (
            (step < last.window.stop + HOLD_STEPS)
            & (found.change / last.change <= -0.7)
            & (found.reviews >= LEAST_REVIEWS)
        )
        moved |= tried & undoing & (found.z >= _Z_OF_A_RETURN + extra + _Z_FOR_EARLY_LOOKS * early[step])
    if not moved.any():
        return None
    row = int(moved.any(axis=1).argmax())
    best = row, int((found.z * moved)[row].argmax())
    baseline, window = Span(int(start[best]), int(onset[best])), Span(int(onset[best]), int(steps[row]) + 1)
    hold = _hold(found.z[row] * np.sign(found.change[row] * found.change[best]) * tried[row])
    return Move(baseline, window, float(found.change[best]), hold, bool(undoing[best]))


def _hold(z_by_window: Floats) -> int:
    """What took long to see takes long to confirm. And a step that only just cleared the bar may be part of a slide."""
    steps = int(_WINDOWS[z_by_window >= _NEARLY * z_by_window.max()].max())
    is_sudden = steps == 1 and z_by_window[0] >= _Z_OF_A_SUDDEN_SHIFT
    return HOLD_STEPS * (1 if is_sudden else max(steps, 3))


def _overdispersion(track: Track) -> Floats:
    """Return, for each step, how much those before it varied from one to the next, clearly beyond sampling noise."""
    step = np.arange(1, len(track))
    found = contrast(track.sums(step - 1, step), track.sums(step, step + 1))
    terms = np.stack([np.ones(len(step)), np.minimum(found.change**2, LARGE_CHANGE**2), found.variance])
    running = np.pad(terms.cumsum(axis=1), ((0, 0), (2, 0)))[:, : len(track)]
    pairs, squares, noise = running - running[:, np.maximum(np.arange(len(track)) - _BASELINE_STEPS, 0)]
    pairs = np.maximum(pairs, 1)
    return np.asarray(np.maximum(squares - noise * (1 + np.sqrt(3 / pairs)), 0) / pairs)
