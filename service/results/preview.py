"""What a topic with these phrases would hold, from a sample of the market's texts."""

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from model.topics.cues import Cues
from model.topics.widening import wordings
from service.readings.fits import live_fit
from service.readings.quotes import read_quotes
from service.readings.texts import SMALL_SAMPLE, Loader, sample_ids
from service.records.markets import Market
from service.records.reviews import Review
from service.results.drivers.schemas import QuoteOut

_PASSAGES, _SUGGESTED = 20, 12


class Preview(BaseModel):
    reviews: int = Field(description="That would have the topic.")
    is_estimate: bool = Field(description="The count comes from a sample.")
    passages: list[QuoteOut] = Field(description="Drawn at random, so that they show how often the phrases mislead.")
    also_matched: list[str] = Field(description="Other wordings that the topic would take by itself.")
    may_grow: bool = Field(description="Once it is defined, the pretrained encoder adds wordings, in any language.")
    suggested: list[str] = Field(description="Wordings that it would take if they were among its phrases.")


def preview_topic(session: Session, market: Market, phrases: list[str]) -> Preview:
    fit = live_fit(session, market, "topics")
    texts = Loader(session, market).load(session, sample_ids(session, market, SMALL_SAMPLE))
    sure, others = wordings(phrases, (fit and fit.related) or {}, texts.languages[0])
    found = np.flatnonzero(Cues([phrases + sure], texts.languages).find(texts.tokens).sum(axis=1))
    reviews, first = np.unique(texts.tokens.review_of_passage[found], return_index=True)
    places = zip(
        texts.ids[reviews].tolist(), (found[first] - texts.tokens.first_passage[reviews]).tolist(), strict=True
    )
    quotes = read_quotes(session, market, list(places)[:_PASSAGES])
    counted = select(func.count()).where(Review.market_id == market.id, Review.text_length > 0, ~Review.is_copy)
    total = session.scalar(counted) or 0
    return Preview(
        reviews=round(len(reviews) * total / max(len(texts), 1)),
        is_estimate=total > len(texts),
        passages=[QuoteOut.of(quote) for quote in quotes.values()],
        also_matched=sure,
        may_grow=bool(fit and fit.sampling),
        suggested=others[:_SUGGESTED],
    )
