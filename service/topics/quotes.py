"""Sentences quoted from reviews."""

from datetime import date
from textwrap import shorten

from sqlalchemy import and_, func, select
from sqlalchemy.orm import Session

from model.text.sentences import sentences
from service.brands.tables import Brand
from service.fits.store import rating_or_polarity
from service.fits.tables import Fit, Mention, Reading
from service.markets.tables import Market
from service.reviews.tables import Review, whole_text
from service.slices.calendar import Calendar
from service.topics.schemas import QuotedReview
from service.topics.tables import Topic

_LONGEST_QUOTE = 400


def find_quote(
    session: Session, market: Market, fit: Fit, topic: Topic, start: date, polarity: float, brand_id: int | None
) -> tuple[str, QuotedReview] | tuple[None, None]:
    distance = func.abs(rating_or_polarity(fit, market.rating_scale) - polarity)
    query = (
        select(Mention.review_id, Mention.sentence)
        .join(Review, Review.id == Mention.review_id)
        .join(Reading, and_(Reading.review_id == Mention.review_id, Reading.fit_id == Mention.fit_id))
        .where(Mention.fit_id == fit.id, Mention.position == topic.position, Mention.slice <= start)
        .where(distance <= 1 - abs(polarity) / 2)  # praise must never stand for a complaint
        .order_by(Mention.slice.desc(), (Mention.aptness * (1 - 0.4 * distance)).desc(), Review.text_digest)
    )
    if brand_id is not None:
        query = query.where(Review.brand_id == brand_id)
    best = session.execute(query.limit(1)).first()
    if best is None:
        return None, None
    return quote_from(session, market.calendar, fit.language, session.get_one(Review, best.review_id), best.sentence)


def quote_from(
    session: Session, calendar: Calendar, language: str, review: Review, place: int
) -> tuple[str, QuotedReview]:
    found = sentences(whole_text(review.title, review.text), language)
    sentence = found[min(place, len(found) - 1)].strip()  # a later sentence splitter may find fewer
    if len(sentence) > _LONGEST_QUOTE:
        sentence = shorten(sentence, _LONGEST_QUOTE, placeholder="\N{HORIZONTAL ELLIPSIS}")
    brand = session.get_one(Brand, review.brand_id).name
    return sentence, QuotedReview(
        id=review.external_id, brand=brand, source=review.source or None, slice=calendar.label(review.slice)
    )
