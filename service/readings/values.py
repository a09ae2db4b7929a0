"""A review's value: its place from -1 to 1, by its rating or else by its text."""

from datetime import date

from sqlalchemy import ColumnElement, and_, case, select
from sqlalchemy.orm import Session

from service.readings.fits import Fit, Reading, live_fit, read_by
from service.records.markets import Market
from service.records.reviews import Review
from service.records.scale import Scale

PRAISE_FROM = 0.5  # a review's value. Any below 0 is a complaint.


def rating_value(scale: Scale) -> ColumnElement[float | None]:
    """`Scale.value`, in SQL."""
    return (Review.rating - scale.middle) / scale.radius


def counts_by_its_rating(reader: Fit | None) -> ColumnElement[bool]:
    return and_(Review.rating.is_not(None), Review.slice <= ((reader and reader.last_rated_slice) or date.max))


def review_value(scale: Scale, reader: Fit | None, *, every_rating: bool = False) -> ColumnElement[float | None]:
    """Return the value, for any query on reviews. O-dBTM ignores later ratings, unless `every_rating` is asked for.

    Scores and drivers go on to calibrate the values from text. That is a straight line, and so applies to their sums.
    """
    polarity = select(Reading.polarity).where(read_by(reader)).correlate(Review).scalar_subquery()
    return case((counts_by_its_rating(None if every_rating else reader), rating_value(scale)), else_=polarity)


def rests_on_pretrained(session: Session, market: Market) -> bool:
    reader = live_fit(session, market, "reader")
    return reader is not None and reader.lacks_ratings


def shown_scale(session: Session, market: Market) -> Scale:
    """The pretrained model's level can be far off. So without ratings to set it by, no value is shown as stars."""
    return Scale(-1, 1) if rests_on_pretrained(session, market) else market.rating_scale
