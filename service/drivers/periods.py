"""The two periods that an explanation compares."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.drivers.schemas import Comparison
from service.errors import Invalid, NotFound
from service.markets.tables import Market
from service.scores.tables import Score

_LEAST_SLICES, _MOST_SLICES, _ENOUGH_REVIEWS = 3, 12, 300


@dataclass(frozen=True)
class Period:
    first: date
    last: date


def period_of(session: Session, market: Market, brand_id: int, wanted: Comparison) -> Period:
    latest = select(Score.slice).where(Score.brand_id == brand_id).order_by(Score.slice.desc()).limit(1)
    last = session.scalar(latest) if wanted.slice is None else market.calendar.parse(wanted.slice)
    if last is None:
        raise NotFound("This brand has no scores yet.")
    period = Period(last if wanted.since is None else market.calendar.parse(wanted.since), last)
    if period.first > period.last:
        raise Invalid("`since` is after `slice`.")
    return period


def baseline_of(session: Session, market: Market, brand_id: int, period: Period, wanted: Comparison) -> Period | None:
    """By default, take the brand's three slices before the period, and more where they hold few reviews."""
    labels = wanted.baseline_from, wanted.baseline_to
    first, last = (None if label is None else market.calendar.parse(label) for label in labels)
    if max(first or date.min, last or date.min) >= period.first or (first and last and first > last):
        raise Invalid("The baseline must run forward, and end before the slices that it is compared with.")
    earlier = select(Score.slice, Score.reviews).where(
        Score.brand_id == brand_id, Score.slice < period.first, Score.slice.between(first or date.min, last or date.max)
    )
    starts, held = list[date](), 0
    for start, reviews in session.execute(earlier.order_by(Score.slice.desc())).all():
        if not first and (len(starts) == _MOST_SLICES or (len(starts) >= _LEAST_SLICES and held >= _ENOUGH_REVIEWS)):
            break
        starts.append(start)
        held += reviews
    return Period(starts[-1], starts[0]) if starts else None
