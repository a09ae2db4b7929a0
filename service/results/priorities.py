"""What a brand should fix first: each topic's complaints, beside its rivals', and the stars that they cost."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from itertools import islice

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from model.series.costs import Costs, estimate_costs
from service.base.bulk import in_chunks
from service.base.paging import Page
from service.readings.fits import Fit, Mention, live_fit, says
from service.readings.quotes import Quote, Sentence, read_quotes, telling_sentences
from service.readings.texts import AT_RANDOM
from service.readings.topics import served_topics
from service.readings.values import review_value, shown_scale
from service.records.attributes import Where, having
from service.records.brands import get_brand
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import Review
from service.results.drivers.schemas import QuoteOut
from service.results.heat_map import recent_period, rival_ids
from service.results.scores.topic_tallies import ALL_READ, sums_by_brand

_Z, _LEAST_REVIEWS, _MOST_REVIEWS = 1.96, 30, 20_000
_QUOTES = 3

_Only = Sequence[ColumnElement[bool]]


class PriorityQuery(BaseModel):
    brand: str
    rivals: list[str] = Field(default=[], description="By default all other brands.")
    since: str | None = None
    slice: str | None = None
    where: Where = []


class Priority(BaseModel):
    topic: int
    name: str
    complaints: int = Field(description="Reviews that complain of it. `/reviews` lists them, by `topic` and `verdict`.")
    complaint_rate: float = Field(description="Their share of the brand's reviews with text.")
    rivals_rate: float | None = Field(description="The same for the rivals together. Null under 30 reviews.")
    cost: float = Field(description="Estimates how much higher the mean rating or score would be without them.")
    cost_low: float = Field(description="With `cost_high`, bounds a 95% interval.")
    cost_high: float
    trend: float | None = Field(description="The rate, less that of the period before. Null under 30 reviews.")
    quotes: list[QuoteOut]


class Priorities(Page[Priority]):
    brand: str
    since: str | None = None
    slice: str | None = None
    reviews: int = Field(default=0, description="With a text that has been read.")
    has_verdicts: bool = Field(default=False, description="The market has topics and a reader. If not, none are known.")


def list_priorities(session: Session, market: Market, wanted: PriorityQuery) -> Priorities:
    brand, fit = get_brand(session, market, wanted.brand), live_fit(session, market, "topics")
    rivals, only = rival_ids(session, market, wanted.rivals) - {brand.id}, having(session, market, wanted.where)
    if (period := recent_period(session, market, wanted.since, wanted.slice)) is None or fit is None:
        return Priorities(items=[], brand=brand.name)
    ours, theirs = (_Complaints(session, market, ids, period, only) for ids in ([brand.id], rivals))
    earlier = _Complaints(session, market, [brand.id], _before(market, period), only)
    topics = [topic for topic in served_topics(session, market) if ours.counts[topic.id]]
    costs = _costs(session, market, fit, brand.id, period, [topic.id for topic in topics], only)
    telling = telling_sentences(session, fit, brand.id, period, -1, *only)
    items, quotes = [], _Quotes(session, market, telling)
    for topic, cost, error in sorted(zip(topics, *costs, strict=True), key=lambda each: -each[1]):
        rate, before = ours.counts[topic.id] / ours.reviews, earlier.rate(topic.id)
        items.append(
            Priority(
                topic=topic.id,
                name=topic.name,
                complaints=ours.counts[topic.id],
                complaint_rate=round(rate, 4),
                rivals_rate=theirs.rate(topic.id),
                cost=round(cost, 4),
                cost_low=round(cost - _Z * error, 4),
                cost_high=round(cost + _Z * error, 4),
                trend=None if before is None else round(rate - before, 4),
                quotes=[QuoteOut.of(quote) for quote in islice(quotes.unused(topic.id), _QUOTES)],
            )
        )
    since, last = map(market.calendar.label, period)
    has_verdicts = live_fit(session, market, "reader") is not None
    return Priorities(
        items=items, brand=brand.name, since=since, slice=last, reviews=ours.reviews, has_verdicts=has_verdicts
    )


class _Complaints:
    def __init__(
        self, session: Session, market: Market, brand_ids: Collection[int], period: Period, only: _Only
    ) -> None:
        rows, self.counts = sums_by_brand(session, market, brand_ids, period, only), Counter[int]()
        self.reviews = sum(row.reviews for row in rows if row.topic_id == ALL_READ)
        for row in rows:
            self.counts[row.topic_id] += row.complaints

    def rate(self, topic_id: int) -> float | None:
        return round(self.counts[topic_id] / self.reviews, 4) if self.reviews >= _LEAST_REVIEWS else None


class _Quotes:
    """Several reviews may have the same words. That is rare, so at first only each topic's best few are read."""

    def __init__(self, session: Session, market: Market, telling: Mapping[int, Sequence[Sentence]]) -> None:
        self._read, self._telling, self._used = partial(read_quotes, session, market), telling, set[str]()
        self._quotes = self._read([at for sentences in telling.values() for at in sentences[: 2 * _QUOTES]])

    def unused(self, topic_id: int) -> Iterator[Quote]:
        for at in self._telling[topic_id]:
            if at not in self._quotes:
                self._quotes |= self._read(self._telling[topic_id])
            if (words := self._quotes[at].text.casefold()) not in self._used:
                self._used.add(words)
                yield self._quotes[at]


def _before(market: Market, period: Period) -> Period:
    """Return the period of the same length that ends where this one begins."""
    calendar, days = market.calendar, market.calendar.last_day(period.last).toordinal() - period.first.toordinal()
    last = calendar.before(period.first)
    # A few days on, since months and years differ in length.
    first = period.first - timedelta(min(days + 1 - min(3, days), (period.first - date(2, 1, 1)).days))
    return Period(calendar.slice_on(first), last)


def _costs(
    session: Session, market: Market, fit: Fit, brand_id: int, period: Period, ids: Sequence[int], only: _Only
) -> Costs:
    """Return them on the market's own scale. Of very many reviews, a sample is taken."""
    value = review_value(market.rating_scale, live_fit(session, market, "reader"))
    chosen = Review.brand_id == brand_id, Review.slice.between(*period), ~Review.is_copy, value.is_not(None), *only
    has_text = Review.text_length > 0
    query = select(Review.id, value, has_text).where(*chosen).order_by(~has_text, *AT_RANDOM).limit(_MOST_REVIEWS)
    reviews = session.execute(query).all()
    values = {review_id: figure for review_id, figure, is_text in reviews if is_text}
    if not values:
        return Costs(np.zeros(len(ids)), np.zeros(len(ids)))
    row, column = ({key: at for at, key in enumerate(keys)} for keys in (values, ids))
    complains = np.zeros((len(row), len(column)), dtype=bool)
    for some in in_chunks(list(values)):
        found = select(Mention.review_id, Mention.topic_id).where(Mention.review_id.in_(some), Mention.fit_id == fit.id)
        for review_id, topic_id in session.execute(found.where(says(-1))):
            if topic_id in column:
                complains[row[review_id], column[topic_id]] = True
    texts, total = len(values), len(reviews)
    if total == _MOST_REVIEWS:  # the sample holds the texts first
        texts, total = session.execute(select(func.count().filter(has_text), func.count()).where(*chosen)).one()
    unit = shown_scale(session, market).radius * texts / total  # ratings without a text stay as they are
    return Costs(*(unit * figures for figures in estimate_costs(complains, np.array(list(values.values())))))
