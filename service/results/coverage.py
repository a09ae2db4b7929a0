"""Which days a market's reviews really cover. An export that stops on the fifth does not make a quarter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from sqlalchemy import extract, func, select
from sqlalchemy.orm import Session

from service.base.columns import sum_of
from service.base.words import day, during, period
from service.records.calendar import Calendar, Period
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import slices_with_reviews
from service.results.scores.day_tallies import DayTally

_MOST, _CHANCE = 0.85, 0.001  # a share of the days, and of so many reviews' falling within it by chance


class Extent(NamedTuple):
    first: date
    last: date
    reviews: int

    def narrow(self, whole: Period, *, start: bool, end: bool) -> Period:
        """Return the days of `whole` that are covered. A few reviews may lie close together by chance."""
        days = (whole.last - whole.first).days + 1
        shares = ((whole.last - self.first).days + 1) / days, ((self.last - whole.first).days + 1) / days
        is_late, is_early = (_is_short(share, self.reviews) for share in shares)
        return Period(self.first if start and is_late else whole.first, self.last if end and is_early else whole.last)


@dataclass(frozen=True)
class Coverage:
    calendar: Calendar
    slices: Sequence[date]  # that have reviews
    open: date
    days: Period  # from the first covered to the last
    hours: dict[date, str]  # in a market by day, the part that is covered of its first or last

    @property
    def latest_whole(self) -> date | None:
        """Return the slice that leads by default: the latest whole one, or else the latest."""
        return next((start for start in self.slices[::-1] if not self.note(start)), max(self.slices, default=None))

    def note(self, start: date, last: date | None = None) -> str:
        """Return what must follow the name of a slice, or of the slices up to `last`, if they are not whole."""
        last = last or start
        if last >= self.open:
            return " so far"
        if start == last and start in self.hours:
            return f" (only {self.hours[start]})"
        end = self.calendar.last_day(last)
        begins = f"from {day(self.days.first)}" * (start < self.days.first <= end)
        ends = f"to {day(self.days.last)}" * (start <= self.days.last < end)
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
    calendar, slices, days = market.calendar, slices_with_reviews(session, market), []
    for start in [*slices[:1], *slices[-1:]]:
        whole, found = Period(start, calendar.last_day(start)), extents(session, market, Period(start, start)).values()
        if found and has_days(session, market, slices):
            firsts, lasts, reviews = zip(*found, strict=True)
            whole = Extent(min(firsts), max(lasts), sum(reviews)).narrow(whole, start=True, end=True)
        days.append(whole)
    hours = dict(_hours(session, market, slices)) if calendar.length == "day" and len(slices) > 1 else {}
    covered = Period(days[0].first, days[1].last) if days else Period()
    return Coverage(calendar, slices, calendar.slice_at(now), covered, hours)


def _hours(session: Session, market: Market, slices: Sequence[date]) -> Iterator[tuple[date, str]]:
    """Nights are quiet anyway, so the hours that a day lacks are weighed by the reviews of its neighbour."""
    own = Review.market_id == market.id
    for start, neighbour, is_first in ((slices[0], slices[1], True), (slices[-1], slices[-2], False)):
        edge = func.min(Review.posted_at) if is_first else func.max(Review.posted_at)
        moment, reviews = session.execute(select(edge, func.count()).where(own, Review.slice == start)).one()
        same_time = moment + (neighbour - start)
        within = Review.posted_at >= same_time if is_first else Review.posted_at <= same_time
        counts = select(func.count().filter(within), func.count()).where(own, Review.slice == neighbour)
        held, of_all = session.execute(counts).one()
        if _is_short((held + 1) / (of_all + 1), min(reviews, of_all)):
            yield start, f"{'from' if is_first else 'to'} {moment.astimezone(market.calendar.zone):%H:%M}"


def _is_short(share: float, reviews: int) -> bool:
    return share < _MOST and share**reviews < _CHANCE


def extents(session: Session, market: Market, slices: Period) -> dict[int, Extent]:
    """Return each brand's."""
    reviews = sum_of(DayTally.reviews)
    query = select(DayTally.brand_id, func.min(DayTally.day), func.max(DayTally.day), reviews)
    query = query.where(DayTally.market_id == market.id, DayTally.slice.between(*slices)).group_by(DayTally.brand_id)
    return {brand_id: Extent(first, last, count) for brand_id, first, last, count in session.execute(query)}


def has_days(session: Session, market: Market, slices: Sequence[date]) -> bool:
    """Some exports give only the month, and so date every review to the same day of it."""
    numbers = select(extract("day", DayTally.day)).where(
        DayTally.market_id == market.id, DayTally.slice.in_(slices[-3:])
    )
    return len(session.scalars(numbers.distinct().limit(2)).all()) > 1
