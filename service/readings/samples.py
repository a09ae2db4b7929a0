"""A brand's texts in a period, read for their terms. A very large period is sampled."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from model.text.rising import Usage
from service.readings.texts import AT_RANDOM, Loader, find_texts
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import Review

_CHARACTERS_PER_REVIEW = 600


@dataclass(frozen=True)
class Sample:
    ids: list[int]
    usage: Usage


def sample_texts(
    session: Session, market: Market, brand_id: int, period: Period, most: int, *only: ColumnElement[bool]
) -> Sample:
    chosen = Review.brand_id == brand_id, Review.slice.between(*period), *only
    found, lengths = find_texts(session, chosen, AT_RANDOM, most=most)
    ids = found[lengths.cumsum() <= most * _CHARACTERS_PER_REVIEW].tolist()
    if (Loader, market.id) not in session.info:  # one transaction explains many alerts, in much the same words
        session.info[Loader, market.id] = Loader(session, market)
    texts = session.info[Loader, market.id].load(session, ids)
    return Sample(texts.ids.tolist(), Usage(texts.tokens))
