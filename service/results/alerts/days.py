"""A brand's reviews between two days, from their tallies."""

from datetime import date
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service.base.columns import sum_of
from service.records.markets import Market
from service.records.reviews import in_days
from service.results.scores.day_tallies import DayTally


def mean_values(
    session: Session, market: Market, brand_id: int, baseline: tuple[date, date], during: tuple[date, date]
) -> dict[str, Any]:
    """Return an alert's columns that say how the plain mean of the reviews moved meanwhile."""
    sums = select(func.sum(DayTally.reviews), func.sum(DayTally.rated), func.sum(DayTally.value))
    sums = sums.where(DayTally.market_id == market.id, DayTally.brand_id == brand_id)
    found = (session.execute(sums.where(in_days(DayTally, market, *days))).one() for days in (baseline, during))
    (earlier, _, before), (reviews, rated, value) = ([float(each or 0) for each in row] for row in found)
    level = before / max(earlier, 1)
    change = round(value / reviews - level, 4) if reviews else 0
    return {
        "change": change,
        "latest_change": change,
        "level_before": round(level, 4),
        "from_text": 2 * rated < reviews,
    }


def count_of(session: Session, market: Market, brand_id: int, counted: str, first: date, last: date) -> int:
    own = DayTally.market_id == market.id, DayTally.brand_id == brand_id, in_days(DayTally, market, first, last)
    return int(session.scalar(select(sum_of(getattr(DayTally, counted))).where(*own)) or 0)


def peak_of(session: Session, market: Market, brand_id: int, counted: str, first: date, last: date) -> dict[str, Any]:
    """Return an alert's fields that say on which of these days most were counted."""
    count = sum_of(getattr(DayTally, counted))
    own = DayTally.market_id == market.id, DayTally.brand_id == brand_id, in_days(DayTally, market, first, last)
    days = select(DayTally.day.label("peak_day"), count.label("peak_count")).where(*own).group_by(DayTally.day)
    return dict(session.execute(days.order_by(count.desc(), DayTally.day).limit(1)).mappings().first() or {})
