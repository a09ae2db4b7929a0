"""Sentences quoted from reviews."""

from collections.abc import Collection
from datetime import date
from textwrap import shorten
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import and_, func, select, true
from sqlalchemy.orm import Session

from model.text.sentences import sentences
from service.readings.fits import Fit, Mention, Reading, rating_or_polarity
from service.readings.topics import Topic
from service.records.brands import Brand
from service.records.markets import Market
from service.records.reviews import Review, whole_text

_LONGEST_QUOTE = 400
_CANDIDATES = 20

Sentence = tuple[int, int]  # a review's row, and a place in it


class QuotedReview(BaseModel):
    id: str
    brand: str
    source: str | None
    slice: str


class Quote(NamedTuple):
    text: str
    review: QuotedReview


def representative_sentences(
    session: Session,
    market: Market,
    fit: Fit,
    positions: Collection[int],
    start: date,
    polarity: float,
    brand_id: int | None,
) -> dict[int, Sentence]:
    """Choose for each topic, from its aptest sentences in the latest slice that has any, one near the polarity."""
    distance = func.abs(rating_or_polarity(fit, market.rating_scale) - polarity)
    merit = Mention.aptness * (1 - 0.4 * distance)
    aptest = (
        select(Mention.review_id, Mention.slice, merit.label("merit"), Review.text_digest)
        .join(Review, Review.id == Mention.review_id)
        .join(Reading, and_(Reading.review_id == Mention.review_id, Reading.fit_id == Mention.fit_id))
        .where(Mention.fit_id == fit.id, Mention.position == Topic.position, Mention.slice <= start)
        .where(distance <= 1 - abs(polarity) / 2)  # praise must never stand for a complaint
        .where(true() if brand_id is None else Review.brand_id == brand_id)
        .order_by(Mention.slice.desc(), Mention.aptness.desc(), Review.text_digest)
        .limit(_CANDIDATES)
        .correlate(Topic)
        .subquery()
        .c
    )
    best = select(aptest.review_id).order_by(aptest.slice.desc(), aptest.merit.desc(), aptest.text_digest).limit(1)
    of_each = select(Topic.position, best.scalar_subquery()).where(
        Topic.market_id == market.id, Topic.position.in_(positions)
    )
    chosen = dict(session.execute(of_each).all())
    places = select(Mention.position, Mention.review_id, Mention.sentence)
    rows = session.execute(places.where(Mention.review_id.in_(chosen.values()), Mention.fit_id == fit.id))
    return {position: (review, place) for position, review, place in rows if chosen.get(position) == review}


def read_quotes(session: Session, market: Market, language: str, wanted: Collection[Sentence]) -> dict[Sentence, Quote]:
    """A sentence whose review has been deleted is left out."""
    query = select(Review.id, Review.external_id, Review.source, Review.slice, Review.title, Review.text, Brand.name)
    query = query.join(Brand, Brand.id == Review.brand_id).where(Review.id.in_({review for review, _ in wanted}))
    rows, quotes = {row.id: row for row in session.execute(query)}, {}
    for review, place in wanted:
        if row := rows.get(review):
            found = sentences(whole_text(row.title, row.text), language)
            text = found[min(place, len(found) - 1)].strip()  # a later sentence splitter may find fewer
            if len(text) > _LONGEST_QUOTE:
                text = shorten(text, _LONGEST_QUOTE, placeholder="\N{HORIZONTAL ELLIPSIS}")
            label = market.calendar.label(row.slice)
            quotes[review, place] = Quote(
                text, QuotedReview(id=row.external_id, brand=row.name, source=row.source or None, slice=label)
            )
    return quotes
