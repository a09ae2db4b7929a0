"""Which slices a figure is of, and which it is compared with. Commands, the API, pages and messages all ask here.

A period that has a chosen end depends on no later review, so a bookmark of the past stays as it was.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Self

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service.records.calendar import Calendar, Period
from service.records.markets import Market
from service.records.slices import reviews_by_slice
from service.results.coverage import Coverage
from service.results.scores.tables import Score

LEAST_REVIEWS = 10  # for an average to be compared with another
BASELINE_SLICES = 12  # at most
_RECENT_DAYS, _RECENT_REVIEWS = 365, 20_000
_LONGEST_GAP = timedelta(days=31)  # that counts towards those days
_TRIED_AS_LEAD = 4  # of the latest slices


@dataclass(frozen=True)
class Timeframe:
    lead: date  # the slice that a headline tells of
    ranked: date  # the slice that ranks are of. Scores are smoothed, so it need not be whole.
    latest: date | None  # a later one that is not whole, unless an end was chosen
    counted: Period  # for problems and topics, of which one slice holds too few
    news: Period  # the days whose alerts are told
    has_an_end: bool  # that was chosen

    @property
    def of_the_ranking(self) -> Self:
        return replace(
            self, lead=self.ranked, latest=self.latest if self.latest and self.latest > self.ranked else None
        )


def timeframe(
    session: Session, market: Market, covered: Coverage, since: str | None = None, last: str | None = None
) -> Timeframe | None:
    """Without an end, the latest whole slice leads, and the last closed one is ranked. None means no reviews."""
    calendar, asked = market.calendar, market.calendar.period(since, last)
    if not covered.slices:
        return None
    if last:
        lead, ranked, latest, end = asked.last, asked.last, None, asked.last
    else:
        scored = session.scalar(select(func.max(Score.slice)).where(Score.market_id == market.id)) or date.max
        solid = _without_strays(covered, [start for start in covered.slices if start <= scored] or covered.slices)
        solid = _after_a_trickle(covered, solid)
        whole = (start for start in solid[::-1][:_TRIED_AS_LEAD] if not covered.note(start))
        lead, end = max(asked.first, next(whole, solid[-1])), max(asked.first, covered.slices[-1])
        ranked = max(asked.first, next((start for start in solid[::-1] if start < covered.open), solid[-1]))
        latest = next((start for start in (solid[-1], end) if start > lead), None)
    # A weekly reader of a market by day must not miss six days.
    news_from = asked.first if since else min(lead, calendar.last_day(lead) - timedelta(days=6))
    return Timeframe(
        lead=lead,
        ranked=ranked,
        latest=latest,
        counted=Period(asked.first, end) if since else _year_to(calendar, covered.reviews, end),
        news=Period(news_from, calendar.last_day(end) if last else date.max),
        has_an_end=bool(last),
    )


def recent_period(session: Session, market: Market, since: str | None, last: str | None) -> Period | None:
    """Return what a list counts: the same as a `Timeframe`, but an end without a beginning means that one slice."""
    calendar, reviews = market.calendar, reviews_by_slice(session, market)
    if not reviews:
        return None
    if since or last:
        return calendar.period(since or last, last or calendar.label(max(reviews)))
    return _year_to(calendar, reviews, max(reviews))


def baseline_among(earlier: Mapping[date, int], slices: int, enough: int) -> Period | None:
    """Take the latest `slices` of a brand's, and more of them until they hold `enough` reviews."""
    starts, held = list[date](), 0
    for start in sorted(earlier, reverse=True)[:BASELINE_SLICES]:
        if len(starts) >= slices and held >= enough:
            break
        starts.append(start)
        held += earlier[start]
    return Period(starts[-1], starts[0]) if starts else None


def _year_to(calendar: Calendar, reviews: Mapping[date, int], last: date) -> Period:
    """Go back a year, or until the slices hold 20,000 reviews. A long gap must not use the year up."""
    first, days, held = last, 0, reviews.get(last, 0)
    for start in (start for start in reversed(list(reviews)) if start < last):
        days += min(first - start, max(calendar.after(start) - start, _LONGEST_GAP)).days
        if days >= _RECENT_DAYS or held >= _RECENT_REVIEWS:
            break
        first, held = start, held + reviews[start]
    return Period(first, last)


def _without_strays(covered: Coverage, slices: list[date]) -> list[date]:
    """Drop the handful of reviews that came after the market's had stopped."""
    held = 0
    for at in range(len(slices) - 1, 0, -1):
        if (held := held + covered.reviews[slices[at]]) >= LEAST_REVIEWS:
            break
        before = slices[at - 1]
        has_stopped = covered.calendar.after(before) < slices[at] or covered.ends_early(before)
        if has_stopped and 10 * held <= max(covered.reviews[start] for start in slices[max(0, at - 3) : at]):
            return slices[:at]
    return slices


def _after_a_trickle(covered: Coverage, slices: list[date]) -> list[date]:
    """Drop the slices up to one with a handful of reviews, if the market's bulk came later."""
    most = 0
    for at in reversed(range(len(slices))):
        if (held := covered.reviews[slices[at]]) < LEAST_REVIEWS and 10 * held <= most:
            return slices[at + 1 :]
        most = max(most, held)
    return slices
