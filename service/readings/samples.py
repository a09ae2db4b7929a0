"""A brand's texts in a period, read for their terms. A very large period is sampled."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from model.text.rising import Usage
from service.readings.fits import language_of
from service.readings.texts import AT_RANDOM, Order, find_texts, load_texts
from service.records.brands import brand_names
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import Review

MOST_REVIEWS, BASELINE_REVIEWS = 10_000, 2_000
_CHARACTERS_PER_REVIEW = 600


@dataclass(frozen=True)
class Sample:
    ids: list[int]
    usage: Usage
    is_whole: bool


def sample_texts(session: Session, market: Market, brand_id: int, period: Period, most: int = MOST_REVIEWS) -> Sample:
    chosen = Review.brand_id == brand_id, Review.slice.between(*period)
    return _sample(session, market, chosen, AT_RANDOM, most)


def latest_texts(session: Session, market: Market, chosen: Sequence[ColumnElement[bool]]) -> Sample:
    newest_first = Review.slice.desc(), Review.posted_at.desc(), Review.id.desc()
    return _sample(session, market, chosen, newest_first, BASELINE_REVIEWS)


def _sample(session: Session, market: Market, chosen: Sequence[ColumnElement[bool]], order: Order, most: int) -> Sample:
    found, lengths = find_texts(session, chosen, order, most=most)
    ids = found[lengths.cumsum() <= most * _CHARACTERS_PER_REVIEW].tolist()
    texts = [each.text for each in load_texts(session, market, ids)]
    usage = Usage(texts, language_of(session, market), brand_names(session, market))
    return Sample(ids, usage, is_whole=len(ids) == len(found) < most)
