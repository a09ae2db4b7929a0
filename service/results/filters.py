"""Which reviews a filter means. Lists and counts share it, so that they agree."""

from collections.abc import Iterator
from datetime import date
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, and_, exists, func
from sqlalchemy.orm import Session

from model.text.search import parse_search, parse_term
from model.verdicts import VerdictName
from service.base.errors import Invalid
from service.readings.fits import NO_TOPIC, Mention, ReviewPassages, labelled_in, live_fit, mentioned_in, says
from service.readings.search import found_by
from service.readings.topics import Noun, get_topic, served_topics
from service.readings.values import PRAISE_FROM, review_value
from service.records.attributes import Where, having
from service.records.brands import find_name
from service.records.calendar import Calendar, Period
from service.records.languages import review_language
from service.records.markets import Market
from service.records.reviews import Review, in_days
from service.results.analyses.tags import has_tag


class ReviewFilter(BaseModel):
    brand: str | None = None
    slice: str | None = None
    since: str | None = Field(default=None, description="Take the slices from this one, to `slice` if that is given.")
    first_day: date | None = Field(default=None, description="In the market's zone, as is `last_day`.")
    last_day: date | None = None
    skip_days: str | None = Field(
        default=None, max_length=2000, description="To leave out, such as `2026-03-02,2026-03-25/2026-03-27`."
    )
    topic: int | None = Field(default=None, description="0 for reviews that have none.")
    problem: int | None = Field(default=None, description="0 for reviews that report none.")
    rated: Literal["low", "high"] | None = Field(
        default=None, description="Against the middle, by rating or else by text."
    )
    verdict: VerdictName | None = Field(default=None, description="What it says of `topic`, or else in any passage.")
    counted: Literal["complaints", "praise", "copies"] | None = Field(
        default=None, description="As a surge counts them. A copy is no complaint, and no praise."
    )
    min_rating: float | None = Field(default=None, allow_inf_nan=False, description="Leaves out unrated reviews.")
    max_rating: float | None = Field(default=None, allow_inf_nan=False, description="Leaves out unrated reviews.")
    source: str | None = None
    language: str | None = Field(default=None, description="An ISO 639-1 code.")
    product: str | None = None
    where: Where = []
    tag: str | None = Field(default=None, max_length=200, description="A tag's phrase.")
    q: str | None = Field(
        default=None, max_length=200, description='Whole words in any inflection, `"a phrase"`, `OR` and `-word`.'
    )
    term: str | None = Field(
        default=None, max_length=200, description="A rising term or a topic's word, in any inflection."
    )

    def period(self, calendar: Calendar) -> Period:
        return calendar.period(self.since or self.slice or None, self.slice or None)


def selection(session: Session, market: Market, wanted: ReviewFilter) -> list[ColumnElement[bool]]:
    period = wanted.period(market.calendar)
    return [
        *_conditions(session, market, wanted, period),
        *_word_conditions(session, market, wanted),
        *_alert_conditions(session, market, wanted),
        *having(session, market, wanted.where),
    ]


def _alert_conditions(session: Session, market: Market, wanted: ReviewFilter) -> Iterator[ColumnElement[bool]]:
    if wanted.counted == "copies":
        yield and_(Review.is_copy)
    elif wanted.counted:
        value = review_value(market.rating_scale, live_fit(session, market, "reader"))
        yield and_(~Review.is_copy, value < 0 if wanted.counted == "complaints" else value >= PRAISE_FROM)
    for span in wanted.skip_days.split(",") if wanted.skip_days else ():
        first, _, last = span.partition("/")
        try:
            yield ~Review.day.between(date.fromisoformat(first.strip()), date.fromisoformat((last or first).strip()))
        except ValueError:
            raise Invalid("must be days or spans, as in 2026-03-02,2026-03-25/2026-03-27", field="skip_days") from None


def _word_conditions(session: Session, market: Market, wanted: ReviewFilter) -> Iterator[ColumnElement[bool]]:
    if wanted.q and wanted.q.strip():
        yield found_by(session, market, parse_search(wanted.q, market.language_rules))
    if wanted.term is not None:
        yield found_by(session, market, parse_term(wanted.term, market.language_rules))
        yield ~Review.is_copy  # no term was counted in one


def _conditions(
    session: Session, market: Market, wanted: ReviewFilter, period: Period
) -> Iterator[ColumnElement[bool]]:
    if wanted.brand is None:
        yield Review.market_id == market.id
    else:
        yield Review.brand_id == find_name(session, market, wanted.brand).main_id
    if wanted.slice is not None or wanted.since is not None:
        yield Review.slice.between(*period)
    if wanted.first_day or wanted.last_day:
        yield in_days(Review, market, wanted.first_day or date.min, wanted.last_day or date.max)
    if wanted.source is not None:
        yield func.lower(Review.source) == func.lower(wanted.source)
    if wanted.language is not None:
        yield and_(Review.text_length > 0, review_language(market) == wanted.language.lower())
    if wanted.product is not None:
        yield Review.product == wanted.product
    if wanted.tag is not None:
        yield has_tag(session, market, wanted.tag)
    if wanted.min_rating is not None:
        yield Review.rating >= wanted.min_rating
    if wanted.max_rating is not None:
        yield Review.rating <= wanted.max_rating
    if wanted.rated is not None:
        # A rating that the list shows counts here, even where O-dBTM ignores it.
        value = review_value(market.rating_scale, live_fit(session, market, "reader"), every_rating=True)
        yield value < 0 if wanted.rated == "low" else value > 0
    if wanted.verdict is not None and not wanted.topic:
        labelled = labelled_in(live_fit(session, market, "topics"))
        yield exists().where(labelled, ReviewPassages.verdicts.contains(wanted.verdict[0]))
    if wanted.verdict is not None and wanted.topic:
        yield _mentioning(session, market, "topic", wanted.topic, _of_its_topic(wanted.verdict))
    elif wanted.topic is not None:
        yield _mentioning(session, market, "topic", wanted.topic)
    if wanted.problem is not None:
        yield _mentioning(session, market, "problem", wanted.problem)


def _of_its_topic(verdict: VerdictName) -> ColumnElement[bool]:
    match verdict:
        case "complaint" | "praise":
            return says(1 if verdict == "praise" else -1)
        case "request":
            return and_(Mention.is_request)
        case "neutral":
            return and_(Mention.polarity.is_(None), ~Mention.is_request)
    raise Invalid("other_brand counts for no topic, so it does not go with one", field="verdict")


def _mentioning(
    session: Session, market: Market, noun: Noun, topic_id: int, *how: ColumnElement[bool]
) -> ColumnElement[bool]:
    topics = [get_topic(session, market, topic_id, noun)] if topic_id else served_topics(session, market, noun)
    # With "+ 0", the database reads a review's few mentions, and does not look up each of many ids.
    is_one = Mention.topic_id == topics[0].id if topic_id else (Mention.topic_id + 0).in_([each.id for each in topics])
    mentions = exists().where(mentioned_in(live_fit(session, market, "topics")), is_one, *how)
    return and_(~mentions, ~Review.is_copy) if topic_id == NO_TOPIC else mentions
