"""The days of surges that did not last. A burst of praise is kept out of what is compared like for like."""

from datetime import date, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, case, select, tuple_
from sqlalchemy.orm import Session

from model.series.surges import LONGEST_DAYS
from service.records.alerts import Alert
from service.records.calendar import Period
from service.records.languages import review_origin
from service.records.markets import Market
from service.records.reviews import Review

BURST = "\nburst"  # in the place of an origin, which makes these reviews a stratum of their own


class Burst(NamedTuple):
    brand_id: int
    counted: str
    first: date
    last: date


def bursts_in(session: Session, market: Market, slices: Period, *chosen: ColumnElement[bool]) -> list[Burst]:
    """In a market by day a burst has its slices to itself, and so bends no other."""
    if market.slice == "day":
        return []
    surges = Alert.market_id == market.id, Alert.kind == "surge", Alert.counted != "copies", Alert.status != "withdrawn"
    query = select(Alert.brand_id, Alert.counted, Alert.since, Alert.until).where(*surges, *chosen)
    found = map(Burst._make, session.execute(query.where(Alert.until >= slices.first).order_by(Alert.since)))
    return [
        burst
        for burst in found
        if (burst.last - burst.first).days < LONGEST_DAYS - 1 and market.calendar.slice_on(burst.first) <= slices.last
    ]


def days_of_praise(session: Session, market: Market) -> set[tuple[int, date]]:
    """Return each day of a burst of praise, after its brand."""
    return {
        (burst.brand_id, burst.first + timedelta(days=later))
        for burst in bursts_in(session, market, Period(), Alert.counted == "praise")
        for later in range((burst.last - burst.first).days + 1)
    }


def origin_or_burst(session: Session, market: Market) -> ColumnElement[str]:
    if not (days := sorted(days_of_praise(session, market))):
        return review_origin(market)
    return case((tuple_(Review.brand_id, Review.day).in_(days), BURST), else_=review_origin(market))
