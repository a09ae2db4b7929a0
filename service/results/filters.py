"""Which reviews a filter means. Lists and counts share it, so that they agree."""

from collections.abc import Iterator
from itertools import compress
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, and_, exists, func, or_, select
from sqlalchemy.orm import Session

from service.readings.fits import NO_TOPIC, Mention, live_fit, mentioned_in, says
from service.readings.samples import latest_texts, sample_texts
from service.readings.topics import get_topic
from service.readings.values import review_value
from service.records.brands import find_name
from service.records.calendar import Calendar, Period
from service.records.markets import Market
from service.records.reviews import Review
from service.results.analyses.tags import has_tag

_MOST_FOUND_BY_SEARCH = 1000


class ReviewFilter(BaseModel):
    brand: str | None = None
    slice: str | None = None
    since: str | None = Field(default=None, description="Take the slices from this one, to `slice` if that is given.")
    topic: int | None = Field(default=None, description="0 for reviews that have none.")
    rated: Literal["low", "high"] | None = Field(
        default=None, description="Against the middle, by rating or else by text."
    )
    verdict: Literal["complaint", "praise"] | None = Field(default=None, description="Of `topic`, or else of any.")
    source: str | None = None
    product: str | None = None
    tag: str | None = Field(default=None, max_length=200, description="A tag's phrase.")
    q: str | None = Field(default=None, max_length=200, description="Words that must all be in the title or text.")
    term: str | None = Field(
        default=None, max_length=200, description="A rising term or a topic's word, in any inflection."
    )

    def period(self, calendar: Calendar) -> Period:
        return calendar.period(self.since or self.slice or None, self.slice or None)


class Count(NamedTuple):
    reviews: int
    is_whole: bool  # else there are, or may be, more


class Selection(NamedTuple):
    conditions: list[ColumnElement[bool]]
    is_whole: bool  # else a term was looked for in only some of the reviews


def count_reviews(session: Session, market: Market, wanted: ReviewFilter) -> Count:
    """A search reads every text, so its count stops early."""
    chosen, most = selection(session, market, wanted), _MOST_FOUND_BY_SEARCH if wanted.q else None
    count = session.scalar(
        select(func.count()).select_from(select(Review.id).where(*chosen.conditions).limit(most).subquery())
    )
    return Count(count or 0, chosen.is_whole and count != most)


def selection(session: Session, market: Market, wanted: ReviewFilter) -> Selection:
    period = wanted.period(market.calendar)
    conditions = list(_conditions(session, market, wanted, period))
    if wanted.term is None:
        return Selection(conditions, is_whole=True)
    if wanted.brand is not None and wanted.slice is not None:  # the very reviews that a rising term was counted in
        sample = sample_texts(session, market, find_name(session, market, wanted.brand).main_id, period)
    else:
        sample = latest_texts(session, market, conditions)
    using = list(compress(sample.ids, sample.usage.reviews_with(wanted.term)))
    return Selection([*conditions, Review.id.in_(using)], sample.is_whole)


def _conditions(
    session: Session, market: Market, wanted: ReviewFilter, period: Period
) -> Iterator[ColumnElement[bool]]:
    if wanted.brand is None:
        yield Review.market_id == market.id
    else:
        yield Review.brand_id == find_name(session, market, wanted.brand).main_id
    if wanted.slice is not None or wanted.since is not None:
        yield Review.slice.between(*period)
    if wanted.source is not None:
        yield func.lower(Review.source) == func.lower(wanted.source)
    if wanted.product is not None:
        yield Review.product == wanted.product
    if wanted.tag is not None:
        yield has_tag(session, market, wanted.tag)
    if wanted.rated is not None:
        # A rating that the list shows counts here, even where O-dBTM ignores it.
        value = review_value(market.rating_scale, live_fit(session, market, "reader"), every_rating=True)
        yield value < 0 if wanted.rated == "low" else value > 0
    if wanted.topic is not None or wanted.verdict is not None:
        mentions = exists().where(mentioned_in(live_fit(session, market, "topics")))
        if wanted.verdict is not None:
            mentions = mentions.where(says(1 if wanted.verdict == "praise" else -1))
        if wanted.topic is None:
            yield mentions
        elif wanted.topic == NO_TOPIC:
            yield and_(~mentions, ~Review.is_copy)
        else:
            yield mentions.where(Mention.topic_id == get_topic(session, market, wanted.topic).id)
    for word in (wanted.q or "").lower().split():
        yield or_(*(func.lower(column).contains(word, autoescape=True) for column in (Review.title, Review.text)))
