"""One slice's ranking, with the brands that have dropped out of it."""

from datetime import date, datetime

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service.base.paging import EVERYTHING, Page, Paging
from service.records.brands import Brand
from service.records.calendar import Period
from service.records.markets import Market
from service.results.coverage import coverage
from service.results.periods import timeframe
from service.results.scores.listing import RankingOut, list_rankings
from service.results.scores.tables import Score


class Absent(BaseModel):
    brand: str
    last_slice: str = Field(description="The latest earlier one in which it has reviews.")


class Ranking(Page[RankingOut]):
    absent: list[Absent] = Field(
        default=[], description="Brands with earlier reviews and none in the slice. Empty with `from` and `to`."
    )


def ranking_in(
    session: Session, market: Market, label: str | None, now: datetime, paging: Paging = EVERYTHING
) -> Ranking:
    """By default, rank the last closed slice."""
    if label is not None:
        start = market.calendar.parse(label)
    elif frame := timeframe(session, market, coverage(session, market, now)):
        start = frame.ranked
    else:
        return Ranking(items=[])
    page = list_rankings(session, market, Period(start, start), paging, now)
    return Ranking(items=page.items, next=page.next, absent=absent_from(session, market, start))


def absent_from(session: Session, market: Market, start: date) -> list[Absent]:
    """Return first those that left last."""
    last = select(func.max(Score.slice)).where(Score.brand_id == Brand.id, Score.slice <= start).scalar_subquery()
    query = select(Brand.name, last).where(Brand.market_id == market.id, last < start).order_by(last.desc(), Brand.key)
    return [Absent(brand=name, last_slice=market.calendar.label(when)) for name, when in session.execute(query)]
