"""The two periods that an explanation compares."""

from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.base.errors import Invalid, NotFound
from service.records.calendar import Period
from service.records.markets import Market
from service.results.drivers.schemas import Comparison
from service.results.periods import baseline_among
from service.results.scores.tables import Score

_LEAST_SLICES, _ENOUGH_REVIEWS = 3, 300


def period_of(session: Session, market: Market, brand_id: int, wanted: Comparison) -> Period:
    latest = select(Score.slice).where(Score.brand_id == brand_id).order_by(Score.slice.desc()).limit(1)
    if (last := wanted.slice) is None:
        if (start := session.scalar(latest)) is None:
            raise NotFound("This brand has no scores yet.")
        last = market.calendar.label(start)
    return market.calendar.period(last if wanted.since is None else wanted.since, last)


def baseline_of(session: Session, market: Market, brand_id: int, period: Period, wanted: Comparison) -> Period | None:
    """By default, take the brand's three slices before the period, and more where they hold few reviews."""
    labels = wanted.baseline_from, wanted.baseline_to
    first, last = (None if label is None else market.calendar.parse(label) for label in labels)
    if max(first or date.min, last or date.min) >= period.first or (first and last and first > last):
        raise Invalid("The baseline must run forward, and end before the slices that it is compared with.")
    earlier = select(Score.slice, Score.reviews).where(
        Score.brand_id == brand_id, Score.slice < period.first, Score.slice.between(first or date.min, last or date.max)
    )
    reviews = dict(session.execute(earlier).all())
    if first and reviews:
        return Period(min(reviews), max(reviews))
    return baseline_among(reviews, _LEAST_SLICES, _ENOUGH_REVIEWS)
