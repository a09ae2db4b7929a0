"""What a topic or a problem would hold, from a sample of the market's texts."""

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from model.teacher_outputs import Sampling
from model.topics.widening import wordings
from service.readings.fits import live_fit
from service.readings.labels import label_of, try_label
from service.readings.quotes import read_quotes
from service.readings.topics import Topic
from service.records.markets import Market
from service.results.drivers.schemas import QuoteOut
from service.results.reviews import read_passages

_PASSAGES, _SUGGESTED = 20, 12


class Drawn(QuoteOut):
    passage: int | None = Field(description="Its place in the review `id`, to reject it by. Null until that is read.")


class Preview(BaseModel):
    reviews: int = Field(description="That would have it.")
    is_estimate: bool = Field(description="The count comes from a sample.")
    passages: list[Drawn] = Field(description="Drawn at random, so that they show how often it would be wrong.")
    also_matched: list[str] = Field(default=[], description="Other wordings that a topic would take by itself.")
    may_grow: bool = Field(default=False, description="The pretrained encoder will add wordings, in any language.")
    suggested: list[str] = Field(default=[], description="Wordings that it would take if they were among its phrases.")


def preview(session: Session, market: Market, draft: Topic) -> Preview:
    """`draft` need not be stored."""
    fit = live_fit(session, market, "topics")
    reviews, is_estimate, places = try_label(session, market, label_of(draft, fit))
    quotes = read_quotes(session, market, places[:_PASSAGES])
    read = read_passages(session, market, [review for review, _ in quotes])
    numbers = {(review, place): at for review, shown in read.items() for at, place in enumerate(shown)}
    passages = [Drawn(passage=numbers.get(at), **dict(QuoteOut.of(quote))) for at, quote in quotes.items()]
    found = Preview(reviews=reviews, is_estimate=is_estimate, passages=passages)
    if wanted := [phrase for phrase in draft.phrases or () if not phrase.startswith("-")]:
        found.also_matched, others = wordings(wanted, (fit and fit.related) or {}, market.language_rules[0])
        found.suggested, found.may_grow = (
            others[:_SUGGESTED],
            bool(fit and fit.sampling and Sampling(*fit.sampling).encoded),
        )
    return found
