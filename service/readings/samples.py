"""A brand's texts in a period, read for their terms. A very large period is sampled."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from model.text.rising import Usage
from service.readings.fits import language_of
from service.readings.texts import AT_RANDOM, find_texts, load_texts
from service.records.brands import brand_names
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import Review

_CHARACTERS_PER_REVIEW = 600


@dataclass(frozen=True)
class Sample:
    ids: list[int]
    usage: Usage


def sample_texts(session: Session, market: Market, brand_id: int, period: Period, most: int) -> Sample:
    chosen = Review.brand_id == brand_id, Review.slice.between(*period)
    found, lengths = find_texts(session, chosen, AT_RANDOM, most=most)
    ids = found[lengths.cumsum() <= most * _CHARACTERS_PER_REVIEW].tolist()
    texts = [each.text for each in load_texts(session, market, ids)]
    usage = Usage(texts, language_of(session, market), brand_names(session, market))
    return Sample(ids, usage)
