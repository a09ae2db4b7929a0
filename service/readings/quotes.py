"""Sentences quoted from reviews."""

from collections.abc import Collection
from datetime import date
from textwrap import shorten
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import func, select, true
from sqlalchemy.orm import Session

from model.text.sentences import sentences
from service.readings.fits import Fit, Mention, language_of, live_fit
from service.readings.texts import load_texts
from service.readings.topics import Topic
from service.readings.values import review_value
from service.records.markets import Market
from service.records.reviews import Review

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
    topic_ids: Collection[int],
    start: date,
    polarity: float,
    brand_id: int | None,
) -> dict[int, Sentence]:
    """Choose for each topic, from its best sentences in the latest slice that has any, one near the polarity."""
    reader = live_fit(session, market, "reader")
    distance = func.abs(review_value(market.rating_scale, reader) - polarity)
    merit = Mention.quote_score * (1 - 0.4 * distance)
    candidates = (
        select(Mention.review_id, Mention.slice, merit.label("merit"), Review.text_digest)
        .join(Review, Review.id == Mention.review_id)
        .where(Mention.fit_id == fit.id, Mention.topic_id == Topic.id, Mention.slice <= start)
        .where(distance <= 1 - abs(polarity) / 2)  # praise must never stand for a complaint
        .where(true() if brand_id is None else Review.brand_id == brand_id)
        .order_by(Mention.slice.desc(), Mention.quote_score.desc(), Review.text_digest)
        .limit(_CANDIDATES)
        .correlate(Topic)
        .subquery()
        .c
    )
    best = (
        select(candidates.review_id)
        .order_by(candidates.slice.desc(), candidates.merit.desc(), candidates.text_digest)
        .limit(1)
    )
    of_each = select(Topic.id, best.scalar_subquery()).where(Topic.market_id == market.id, Topic.id.in_(topic_ids))
    chosen = dict(session.execute(of_each).all())
    places = select(Mention.topic_id, Mention.review_id, Mention.sentence)
    rows = session.execute(places.where(Mention.review_id.in_(chosen.values()), Mention.fit_id == fit.id))
    return {topic_id: (review, place) for topic_id, review, place in rows if chosen.get(topic_id) == review}


def read_quotes(session: Session, market: Market, wanted: Collection[Sentence]) -> dict[Sentence, Quote]:
    """A sentence whose review has been deleted is left out."""
    texts = {each.id: each for each in load_texts(session, market, [review for review, _ in wanted])}
    language, quotes = language_of(session, market), {}
    for review, place in wanted:
        if each := texts.get(review):
            found = sentences(each.text, language)
            text = found[min(place, len(found) - 1)].strip()  # a later sentence splitter may find fewer
            if len(text) > _LONGEST_QUOTE:
                text = shorten(text, _LONGEST_QUOTE, placeholder="\N{HORIZONTAL ELLIPSIS}")
            label = market.calendar.label(each.slice)
            quotes[review, place] = Quote(
                text, QuotedReview(id=each.external_id, brand=each.brand, source=each.source or None, slice=label)
            )
    return quotes
