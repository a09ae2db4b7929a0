"""When a model is fitted afresh, and to what. Decisions only: nothing here does I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from model.minimums import shortfall
from service.readings.fits import Fit

_LATE_SHARE = 0.1


class SliceState(NamedTuple):
    start: date
    closed: bool
    changes: int  # to its reviews with text, ever
    read_changes: int  # how many of those a fit had seen when it last read the slice
    learned_changes: int  # and when it learned from it


class RatedTexts(NamedTuple):
    """Reviews with both a rating and a text, from the market's start through one slice."""

    through: date
    closed: bool
    total: int
    below_middle: int
    above_middle: int

    @property
    def shortfall(self) -> str | None:
        return shortfall(self.total, self.below_middle, self.above_middle)


@dataclass(frozen=True)
class WarmUp:
    pools: list[RatedTexts]  # to try in turn: many of the first pool's texts may prove unusable
    complete: bool


def plan_warm_up(running_totals: Sequence[RatedTexts], wanted: int) -> WarmUp | None:
    """Pool the earliest slices until they hold `wanted` rated texts, or all that there are."""
    if not (possible := [pool for pool in running_totals if not pool.shortfall]):
        return None
    first = next((pool for pool in possible if pool.total >= wanted), possible[-1])
    return WarmUp(list(_doublings(possible[possible.index(first) :])), complete=first.closed and first.total >= wanted)


def is_outdated(fit: Fit, generation: int, slices: Sequence[SliceState]) -> bool:
    """A rebuild was asked for, or late changes add up to a tenth of what the fit learned from."""
    behind = (state for state in slices if state.closed and state.start <= fit.learned_through)
    late = sum(state.changes - state.learned_changes for state in behind)
    return fit.generation != generation or late >= _LATE_SHARE * fit.learned_reviews


def is_outgrown(fit: Fit, warm_up: WarmUp | None) -> bool:
    """A provisional fit is replaced at each doubling, and once its warm-up is complete."""
    return fit.provisional and (
        warm_up is None or warm_up.complete or warm_up.pools[0].total >= 2 * fit.warm_up_reviews
    )


def _doublings(pools: Sequence[RatedTexts]) -> Iterator[RatedTexts]:
    least = 0
    for pool in pools:
        if pool.total >= least or pool is pools[-1]:
            yield pool
            least = 2 * pool.total
