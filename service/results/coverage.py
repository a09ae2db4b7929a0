"""Which days a market's reviews really cover. An export that stops on the fifth does not make a quarter."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import extract, func, select
from sqlalchemy.orm import Session

from service.base.columns import sum_of
from service.base.words import day, during, period
from service.records.calendar import Calendar, Period
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import reviews_by_slice
from service.results.scores.day_tallies import DayTally

_MOST, _CHANCE = 0.85, 0.001  # a share of the days, and of so many reviews' falling within it by chance
_SILENT_DAYS = 14  # that show a gap, though reviews come again after them
_UNEVEN = 0.6  # a slice beside a gap has less than this share of a neighbour's reviews, or the other way round


class Extent(NamedTuple):
    first: date
    last: date
    reviews: int

    def narrow(self, whole: Period, *, start: bool, end: bool) -> Period:
        """Return the days of `whole` that are covered. `start` and `end` say that no reviews adjoin it there.

        A few reviews may lie close together by chance.
        """
        days = (whole.last - whole.first).days + 1
        is_late, is_early = (
            (is_an_edge or silent >= _SILENT_DAYS) and _is_short(1 - silent / days, self.reviews)
            for is_an_edge, silent in ((start, (self.first - whole.first).days), (end, (whole.last - self.last).days))
        )
        return Period(self.first if is_late else whole.first, self.last if is_early else whole.last)


@dataclass(frozen=True)
class Coverage:
    calendar: Calendar
    reviews: Mapping[date, int]  # of each slice that has any, oldest first
    open: date
    parts: Mapping[date, Period]  # the days that are covered, of the slices that are not whole
    hours: Mapping[date, str]  # in a market by day, the part that is covered of its first or last

    @cached_property
    def slices(self) -> list[date]:
        return list(self.reviews)

    def ends_early(self, start: date) -> bool:
        return start in self.parts and self.parts[start].last < self.calendar.last_day(start)

    def note(self, start: date, last: date | None = None) -> str:
        """Return what must follow the name of a slice, or of the slices up to `last`, if they are not whole."""
        last = last or start
        if last >= self.open:
            return " so far"
        if start == last and start in self.hours:
            return f" (only {self.hours[start]})"
        begins = f"from {day(part.first, year=False)}" if (part := self.parts.get(start)) and part.first > start else ""
        ends = f"to {day(self.parts[last].last, year=False)}" if self.ends_early(last) else ""
        return f" (only {' '.join(filter(None, (begins, ends)))})" if begins or ends else ""

    def name(self, first: str, last: str | None = None) -> str:
        """Return a slice or a period in words, by its labels, with its note."""
        last = last or first
        return period(first, last) + self.note(self.calendar.parse(first), self.calendar.parse(last))

    def during(self, first: str, last: str | None = None) -> str:
        """Return the same after its preposition."""
        last = last or first
        return during(first, last) + self.note(self.calendar.parse(first), self.calendar.parse(last))


def coverage(session: Session, market: Market, now: datetime) -> Coverage:
    calendar, reviews = market.calendar, reviews_by_slice(session, market)
    if calendar.length != "day":
        return Coverage(calendar, reviews, calendar.slice_at(now), dict(_parts(session, market, reviews)), {})
    hours = dict(_hours(session, market, list(reviews))) if len(reviews) > 1 else {}
    return Coverage(calendar, reviews, calendar.slice_at(now), {}, hours)


def _parts(session: Session, market: Market, reviews: Mapping[date, int]) -> Iterator[tuple[date, Period]]:
    """Only the slices whose count is unlike a neighbour's are looked into."""
    calendar, slices, days = market.calendar, list(reviews), defaultdict[date, list[date]](list)
    beside = {start: [reviews.get(step(start), 0) for step in (calendar.before, calendar.after)] for start in slices}
    doubtful = {
        start: _with_neighbours(slices, at)
        for at, (start, count) in enumerate(reviews.items())
        if any(min(count, other) < _UNEVEN * max(count, other) for other in beside[start])
    }
    query = select(DayTally.slice, DayTally.day).distinct().where(DayTally.market_id == market.id)
    for start, when in session.execute(query.where(DayTally.slice.in_(set().union(*doubtful.values())))):
        days[start].append(when)
    for start, near in doubtful.items():
        # Some exports give only the month, and so date every review to the same day of it.
        if days[start] and len({when.day for each in near for when in days[each]}) > 1:
            whole, (before, after) = Period(start, calendar.last_day(start)), beside[start]
            extent = Extent(min(days[start]), max(days[start]), reviews[start])
            if (part := extent.narrow(whole, start=not before, end=not after)) != whole:
                yield start, part


def _with_neighbours(slices: Sequence[date], at: int) -> Sequence[date]:
    return slices[max(0, at - 2) :][:3]


def _hours(session: Session, market: Market, slices: Sequence[date]) -> Iterator[tuple[date, str]]:
    """Nights are quiet anyway, so the hours that a day lacks are weighed by the reviews of its neighbour."""
    own = Review.market_id == market.id
    for start, neighbour, is_first in ((slices[0], slices[1], True), (slices[-1], slices[-2], False)):
        edge = func.min(Review.posted_at) if is_first else func.max(Review.posted_at)
        moment, reviews = session.execute(select(edge, func.count()).where(own, Review.slice == start)).one()
        moment = moment.astimezone(market.calendar.zone)  # a day is then one on the clocks
        same_time = moment + (neighbour - start)
        within = Review.posted_at >= same_time if is_first else Review.posted_at <= same_time
        counts = select(func.count().filter(within), func.count()).where(own, Review.slice == neighbour)
        held, of_all = session.execute(counts).one()
        if _is_short((held + 1) / (of_all + 1), min(reviews, of_all)):
            yield start, f"{'from' if is_first else 'to'} {moment:%H:%M}"


def _is_short(share: float, reviews: int) -> bool:
    return share < _MOST and share**reviews < _CHANCE


def extents(session: Session, market: Market, slices: Period) -> dict[int, Extent]:
    """Return each brand's."""
    reviews = sum_of(DayTally.reviews)
    query = select(DayTally.brand_id, func.min(DayTally.day), func.max(DayTally.day), reviews)
    query = query.where(DayTally.market_id == market.id, DayTally.slice.between(*slices)).group_by(DayTally.brand_id)
    return {brand_id: Extent(first, last, count) for brand_id, first, last, count in session.execute(query)}


def has_days(session: Session, market: Market, slices: Sequence[date]) -> bool:
    """Say whether the last of these slices' reviews are dated by the day, and not by the month."""
    numbers = select(extract("day", DayTally.day)).where(
        DayTally.market_id == market.id, DayTally.slice.in_(slices[-3:])
    )
    return len(session.scalars(numbers.distinct().limit(2)).all()) > 1
