from datetime import date

from sqlalchemy import ColumnElement, and_, case, select
from sqlalchemy.orm import Session

from model.topics.wording import LeadingWord, Wording
from service.fits.tables import Fit, Mention, Reading, StoredWording
from service.markets.scale import Scale
from service.markets.tables import Market
from service.reviews.tables import Review


def live_fit(session: Session, market: Market) -> Fit | None:
    return session.scalar(select(Fit).where(Fit.market_id == market.id, Fit.live))


def language_of(session: Session, market: Market) -> str:
    fit = live_fit(session, market)
    return fit.language if fit else market.language


def read_by(fit: Fit | None, table: type[Reading | Mention] = Reading) -> ColumnElement[bool]:
    """Return the condition that joins a review to what this fit made of it."""
    return and_(table.review_id == Review.id, table.fit_id == (fit and fit.id))


def rating_value(scale: Scale) -> ColumnElement[float | None]:
    """`Scale.value`, in SQL."""
    return (Review.rating - scale.middle) / scale.radius


def counts_by_its_rating(fit: Fit | None) -> ColumnElement[bool]:
    return and_(Review.rating.is_not(None), Review.slice <= ((fit and fit.last_rated_slice) or date.max))


def rating_or_polarity(fit: Fit | None, scale: Scale) -> ColumnElement[float | None]:
    """Return a review's place from -1 to 1, for a query that joins its reading."""
    return case((counts_by_its_rating(fit), rating_value(scale)), else_=Reading.polarity)


def as_wording(stored: StoredWording) -> Wording:
    return [LeadingWord(*word) for word in stored]
