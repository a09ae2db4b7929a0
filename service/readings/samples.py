"""A brand's texts in a period, read for their terms. A very large period is sampled."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile
from typing import Any

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from model.text.rising import Usage
from service.readings.fits import language_of
from service.records.brands import brand_names
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import Review, whole_text

MOST_REVIEWS, BASELINE_REVIEWS = 10_000, 2_000
_CHARACTERS_PER_REVIEW = 600


@dataclass(frozen=True)
class Sample:
    ids: list[int]
    usage: Usage
    is_whole: bool


def sample_texts(session: Session, market: Market, brand_id: int, period: Period, most: int = MOST_REVIEWS) -> Sample:
    """A text's digest is as good as a random number, and the same however the reviews arrived."""
    chosen = Review.brand_id == brand_id, Review.slice.between(period.first, period.last), Review.text_length > 0
    return _sample(session, market, chosen, (Review.text_digest, Review.posted_at, Review.external_id), most)


def latest_texts(session: Session, market: Market, chosen: Sequence[ColumnElement[bool]]) -> Sample:
    newest_first = Review.slice.desc(), Review.posted_at.desc(), Review.id.desc()
    return _sample(session, market, (*chosen, Review.text_length > 0), newest_first, BASELINE_REVIEWS)


def _sample(
    session: Session, market: Market, chosen: Sequence[ColumnElement[bool]], order: Sequence[Any], most: int
) -> Sample:
    sizes = session.execute(select(Review.id, Review.text_length).where(*chosen).order_by(*order).limit(most)).all()
    within = takewhile(lambda total: total <= most * _CHARACTERS_PER_REVIEW, accumulate(size for _, size in sizes))
    ids = [row.id for row, _ in zip(sizes, within, strict=False)]
    rows = session.execute(select(Review.id, Review.title, Review.text).where(Review.id.in_(ids)))
    texts = {row.id: whole_text(row.title, row.text) for row in rows}
    names = brand_names(session, market)
    usage = Usage([texts[review_id] for review_id in ids], language_of(session, market), names)
    return Sample(ids, usage, is_whole=len(ids) == len(sizes) < most)
