"""When a model is fitted afresh, and to what."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

from sqlalchemy import and_, func, select, true
from sqlalchemy.orm import Session

from model.minimums import shortfall
from service.readings.fits import Fit, FitSlice
from service.records.languages import review_language
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import Slice

_LATE_SHARE = 0.1


class SliceState(NamedTuple):
    start: date
    closed: bool
    changes: int  # to its reviews with text, ever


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


def is_outdated(session: Session, fit: Fit, open_slice: date) -> bool:
    """Late changes to the closed slices that a reader has learned add up to a tenth of what it learned from."""
    behind = Slice.market_id == fit.market_id, Slice.start <= fit.learned_through, Slice.start < open_slice
    late = select(func.sum(Slice.text_changes - func.coalesce(FitSlice.learned_changes, 0))).where(*behind)
    late = late.outerjoin(FitSlice, and_(FitSlice.slice == Slice.start, FitSlice.fit_id == fit.id))
    return (session.scalar(late) or 0) >= _LATE_SHARE * fit.learned_reviews


def pending_slices(session: Session, market: Market, fit: Fit | None, open_slice: date) -> list[SliceState]:
    """Return the slices with texts that the fit has yet to read or to learn, or that have yet to close."""
    texts = select(Slice.start, Slice.text_changes).where(Slice.market_id == market.id, Slice.text_changes > 0)
    # Two queries, since each can use an index.
    parts = (
        [true()]
        if fit is None
        else [
            Slice.text_revision > fit.text_revision,
            Slice.start > min(fit.learned_through, open_slice - timedelta(days=1)),
        ]
    )
    changes = {start: count for part in parts for start, count in session.execute(texts.where(part))}
    return [SliceState(start, start < open_slice, count) for start, count in sorted(changes.items())]


def in_periods(slices: Iterable[SliceState], is_enough: Callable[[list[SliceState]], bool]) -> list[list[SliceState]]:
    """Group neighbouring slices, and leave out the last few if they are not yet enough."""
    periods = [list[SliceState]()]
    for state in slices:
        periods[-1].append(state)
        if is_enough(periods[-1]):
            periods.append([])
    return periods[:-1]


def changes_in(slices: Iterable[SliceState]) -> int:
    return sum(state.changes for state in slices)


def count_reviews(session: Session, market: Market) -> int:
    return int(session.scalar(select(func.sum(Slice.reviews)).where(Slice.market_id == market.id)) or 0)


def count_rated_texts(session: Session, market: Market, open_slice: date) -> list[RatedTexts]:
    middle = market.rating_scale.middle
    counts = func.count(), func.count().filter(Review.rating < middle), func.count().filter(Review.rating > middle)
    query = (
        select(Review.slice, *(func.sum(count).over(order_by=Review.slice) for count in counts))
        .where(Review.market_id == market.id, Review.rating.is_not(None), Review.text_length > 0, ~Review.is_copy)
        .group_by(Review.slice)
    )
    rows: Sequence[Sequence[Any]] = session.execute(query.order_by(Review.slice)).all()
    return [RatedTexts(start, start < open_slice, *map(int, totals)) for start, *totals in rows]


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


def measure_texts(session: Session, market: Market) -> tuple[int, int, int]:
    """Return how many there are, their characters, and how many have no rating and are not in English."""
    unreadable = func.count().filter(Review.rating.is_(None), review_language(market) != "en")
    query = select(func.count(), func.coalesce(func.sum(Review.text_length), 0), unreadable)
    texts, characters, strays = session.execute(
        query.where(Review.market_id == market.id, Review.text_length > 0, ~Review.is_copy)
    ).one()
    return texts, int(characters), strays
