"""A slice's topics, each with its share, its words at a polarity, and a quote."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, exists, func, select, true
from sqlalchemy.orm import Session

from model.topics.keywords import MOST_WORDS, Keywords, words_at
from service.base.errors import Invalid
from service.base.paging import Paging, cut_page
from service.readings.fits import Fit, FitKeywords, as_keywords, live_fit
from service.readings.quotes import QuotedReview, read_quotes, representative_sentences
from service.readings.topics import Origin, Topic, get_topic, served_topics
from service.records.brands import find_name
from service.records.calendar import Period
from service.records.languages import review_language
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import Slice, slices_with_reviews
from service.results.scores.topic_tallies import TopicTally, summed


class TopicView(BaseModel):
    """How to show a topic."""

    polarity: float = Field(default=0, ge=-1, le=1, allow_inf_nan=False, description="-1 is complaint, 1 is praise.")
    words: int = Field(default=10, ge=1, le=MOST_WORDS)
    brand: str | None = Field(default=None, description="Take shares and quotes from this brand's reviews alone.")
    language: str | None = Field(default=None, description="Of the words and the quote. Words default to the main one.")


class WordOut(BaseModel):
    word: str
    weight: float = Field(description="Relevance to the topic at this polarity, where the first word has 1.")


class TopicOut(BaseModel):
    id: int
    name: str
    slice: str
    share: float = Field(description="Of what the slice's reviews talk about.")
    reviews: int = Field(description="That have a passage about it.")
    words: list[WordOut]
    quote: str | None = Field(description="A representative passage, from this slice or the latest that has one.")
    quoted_review: QuotedReview | None
    provisional: bool = Field(description="The slice has not ended, or the model is still warming up.")
    origin: Origin
    born_on: date | None = Field(description="The first day of a subject that came up as a new one.")


class TopicHistory(BaseModel):
    id: int
    name: str
    items: list[TopicOut]
    next: str | None


def list_topics(
    session: Session, market: Market, label: str | None, view: TopicView, now: datetime, *, quoted: bool = True
) -> list[TopicOut]:
    """Return the topics of a slice, the largest first. A slice that is a gap has none."""
    results = _Results(session, market, view, now)
    wanted = results.latest_with_topics() if label is None else market.calendar.parse(label)
    if wanted is None or (label is not None and wanted not in results.slices()):
        return []
    last = market.calendar.last_day(wanted)
    alive = {topic.id for topic in results.topics if topic.life.first <= last and wanted <= topic.life.last}
    found = results.describe(results.topics, wanted, quoted=quoted)
    described = (each for each in found if each.reviews or each.id in alive)
    return sorted(described, key=lambda topic: (-topic.share, topic.id))


def topic_history(
    session: Session, market: Market, topic_id: int, view: TopicView, paging: Paging, now: datetime
) -> TopicHistory:
    topic, results = get_topic(session, market, topic_id), _Results(session, market, view, now)
    starts = cut_page(results.slices(), paging)
    items = [item for start in starts.items for item in results.describe([topic], start)]
    return TopicHistory(id=topic.id, name=topic.name, items=items, next=starts.next)


def topic_at(session: Session, market: Market, topic_id: int, label: str, view: TopicView, now: datetime) -> TopicOut:
    topic = get_topic(session, market, topic_id)
    return _Results(session, market, view, now).describe([topic], market.calendar.parse(label))[0]


def keywords_at(session: Session, market: Market, topic_id: int, label: str) -> Keywords:
    """Return what `words_at` turns into the topic's words at any polarity."""
    topic, fit = get_topic(session, market, topic_id), live_fit(session, market, "topics")
    return _keywords(session, fit, [topic], market.calendar.parse(label))[topic.id] if fit else []


def chosen_language(market: Market, code: str | None) -> str:
    if code is not None and code not in market.languages:
        raise Invalid(f"must be one that this market's texts are in: {', '.join(market.languages)}", field="language")
    return code or market.languages[0]


class _Results:
    """The live fit's topics, as one request wants them shown."""

    def __init__(self, session: Session, market: Market, view: TopicView, now: datetime) -> None:
        self._session, self._market, self._view, self._now = session, market, view, now
        self._fit = live_fit(session, market, "topics")
        self._brand_id = None if view.brand is None else find_name(session, market, view.brand).main_id
        self.topics, self._language = served_topics(session, market), chosen_language(market, view.language)
        ours = true() if self._brand_id is None else TopicTally.brand_id == self._brand_id
        self._tallied = TopicTally.topic_id.in_([topic.id for topic in self.topics]), ours

    def slices(self) -> list[date]:
        if self._brand_id is None:
            return slices_with_reviews(self._session, self._market)
        has_reviews = exists().where(Review.brand_id == self._brand_id, Review.slice == Slice.start, ~Review.is_copy)
        query = select(Slice.start).where(Slice.market_id == self._market.id, has_reviews)
        return list(self._session.scalars(query.order_by(Slice.start)))

    def latest_with_topics(self) -> date | None:
        """A new slice may hold stars alone, or texts that are not read yet."""
        query = select(TopicTally.slice).where(TopicTally.market_id == self._market.id, *self._tallied)
        return self._session.scalar(query.order_by(TopicTally.slice.desc()).limit(1))

    def describe(self, topics: Sequence[Topic], start: date, *, quoted: bool = True) -> list[TopicOut]:
        if (fit := self._fit) is None:
            return []
        calendar, view, described = self._market.calendar, self._view, []
        ids = [topic.id for topic in topics if quoted]
        sizes, keywords = self._sizes(start), _keywords(self._session, fit, topics, start)
        total = sum(weight for weight, _ in sizes.values()) or 1
        chosen = representative_sentences(self._session, fit, ids, start, view.polarity, self._quotable())
        quotes = read_quotes(self._session, self._market, chosen.values())
        for topic in topics:
            weight, reviews = sizes.get(topic.id, (0, 0))
            words = words_at(keywords[topic.id], view.polarity, view.words, self._language)
            quote, source = quotes[chosen[topic.id]] if topic.id in chosen else (None, None)
            described.append(
                TopicOut(
                    id=topic.id,
                    name=topic.name,
                    origin=topic.origin,
                    born_on=topic.born_on,
                    slice=calendar.label(start),
                    share=round(weight / total, 4),
                    reviews=reviews,
                    words=[WordOut(word=word, weight=round(relevance, 4)) for word, relevance in words],
                    quote=quote,
                    quoted_review=source,
                    provisional=fit.provisional or calendar.is_open(start, self._now),
                )
            )
        return described

    def _quotable(self) -> Iterator[ColumnElement[bool]]:
        if self._brand_id is not None:
            yield Review.brand_id == self._brand_id
        if self._view.language is not None:
            yield review_language(self._market) == self._language

    def _sizes(self, start: date) -> dict[int, tuple[float, int]]:
        """Return each topic's summed shares and its count of reviews, by its id."""
        query = summed(
            self._market, [TopicTally.topic_id], [TopicTally.share, TopicTally.reviews], Period(start, start)
        )
        rows = self._session.execute(query.where(*self._tallied))
        return {topic_id: (weight, reviews) for topic_id, weight, reviews in rows}


def _keywords(session: Session, fit: Fit, topics: Collection[Topic], start: date) -> dict[int, Keywords]:
    """Return the words as last learned by then. A defined topic has the same at all times."""
    learned = select(func.max(FitKeywords.slice)).where(
        FitKeywords.fit_id == fit.id, FitKeywords.slice <= max(start, fit.warm_up_end)
    )
    query = select(FitKeywords.topic_id, FitKeywords.keywords).where(
        FitKeywords.fit_id == fit.id,
        FitKeywords.slice == learned.correlate(None).scalar_subquery(),
        FitKeywords.topic_id.in_(topic.id for topic in topics),
    )
    found = dict(session.execute(query).all())
    return {topic.id: as_keywords(found.get(topic.id) or topic.keywords) for topic in topics}
