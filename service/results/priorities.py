"""What a brand should fix first: how many reviews complain of each thing, beside its rivals', and what that costs."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from model.series.costs import estimate_costs
from model.text.keys import count_matrix
from service.base.bulk import in_chunks
from service.base.paging import Page
from service.readings.fits import Mention, live_fit, says
from service.readings.quotes import typical_quotes
from service.readings.topics import SHARE_OF_A_NEW_ONE, Noun, Topic, served_topics
from service.readings.values import review_value, shown_scale
from service.records.attributes import Where, having
from service.records.brands import get_brand
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import slices_with_reviews
from service.results.drivers.schemas import QuoteOut
from service.results.heat_map import rival_ids
from service.results.periods import recent_period
from service.results.scores.topic_tallies import ALL_READ, count_mentions

LEAST_REVIEWS = 30  # for a rate to compare with
_Z = 1.96
_SAMPLED_REVIEWS = 6_000  # that costs are estimated from
_PRIME, _STRIDE = 1_000_003, 618_034  # in the golden ratio, which spreads any run of ids evenly
_FEW_TEXTS, _CANDIDATES = 10_000, (100, 10)  # for each one's quotes, among few texts and among many


class Scope(BaseModel):
    brand: str | None = None
    rivals: list[str] = Field(default=[], description="By default all other brands.")
    since: str | None = None
    slice: str | None = None
    where: Where = []


class PriorityQuery(Scope):
    brand: str


class Weighed(BaseModel):
    rivals_rate: float | None = Field(description="The rate of the rivals together. Null under 30 reviews.")
    cost: float = Field(description="Estimates how much higher the mean rating or score would be without them.")
    cost_low: float = Field(description="With `cost_high`, bounds a 95% interval.")
    cost_high: float
    trend: float | None = Field(description="The rate, less that of the period before. Null under 30 reviews.")
    quotes: list[QuoteOut]


class Priority(Weighed):
    topic: int
    name: str
    complaints: int = Field(description="Reviews that complain of it. `/reviews` lists them, by `topic` and `verdict`.")
    complaint_rate: float = Field(description="Their share of the brand's reviews with text.")


class Priorities(Page[Priority]):
    brand: str
    since: str | None = None
    slice: str | None = None
    reviews: int = Field(default=0, description="With a text that has been read.")
    has_verdicts: bool = Field(default=False, description="Passages have topics and verdicts. If not, none are known.")


def list_priorities(session: Session, market: Market, wanted: PriorityQuery) -> Priorities:
    found = Complaints(session, market, wanted, "topic")
    topics = sorted((each for each in found.topics if found.ours[each.id]), key=lambda each: -found.costs[each.id][0])
    items = [
        Priority(topic=each.id, name=each.name, complaints=found.ours[each.id], complaint_rate=found.rate(each), **rest)
        for each, rest in zip(topics, found.weigh(topics), strict=True)
    ]
    can_judge = "en" in market.languages or live_fit(session, market, "reader")
    has_verdicts = bool(can_judge and live_fit(session, market, "topics"))
    return Priorities(items=items, has_verdicts=has_verdicts, **found.heading)


class Complaints:
    """The reviews that complain of each topic, or that report each problem."""

    def __init__(self, session: Session, market: Market, scope: Scope, noun: Noun) -> None:
        """The period is by default the recent one. Without a brand, it is all of the market's history."""
        self._session, self._market, self._fit = session, market, live_fit(session, market, "topics")
        self.brand = None if scope.brand is None else get_brand(session, market, scope.brand)
        self.brand_ids = {self.brand.id} if self.brand else None
        self.rival_ids = rival_ids(session, market, scope.rivals) - self.brand_ids if self.brand_ids else set[int]()
        self.only, self.topics = having(session, market, scope.where), served_topics(session, market, noun)
        self._as_complaints, self._has_named_rivals = [says(-1)] if noun == "topic" else [], bool(scope.rivals)
        self._asked = recent_period(session, market, scope.since, scope.slice)
        if self._asked and not (scope.brand or scope.since or scope.slice):
            self._asked = Period(slices_with_reviews(session, market)[0], self._asked.last)
        self.period = self._asked or Period(date.max, date.max)
        whose = Review.brand_id == self.brand.id if self.brand else Review.market_id == market.id
        self.chosen = whose, Review.slice.between(*self.period), *self.only

    @property
    def heading(self) -> dict[str, Any]:
        since, last = map(self._market.calendar.label, self._asked) if self._asked else (None, None)
        return {"brand": self.brand and self.brand.name, "since": since, "slice": last, "reviews": self.ours[ALL_READ]}

    @cached_property
    def ours(self) -> Counter[int]:
        return self._count(self.brand_ids, self.period)

    @cached_property
    def theirs(self) -> Counter[int]:
        if self.rival_ids and not (self._has_named_rivals or self.only):  # this spares the database a test of each row
            return self._count(None, self.period) - self.ours
        return self._count(self.rival_ids, self.period) if self.rival_ids else Counter()

    def rate(self, topic: Topic) -> float:
        return round(self.ours[topic.id] / max(self.ours[ALL_READ], 1), 4)

    def weigh(self, topics: Sequence[Topic]) -> list[dict[str, Any]]:
        """Return the fields of `Weighed` for each."""
        if not topics:
            return []
        baseline = _before(self._market, self.period) if self._asked else self.period
        earlier = self._count(self.brand_ids, baseline) if self._asked else Counter[int]()
        heard = [topic for topic in topics if self.ours[topic.id]]
        most = _CANDIDATES[self.ours[ALL_READ] + self.theirs[ALL_READ] > _FEW_TEXTS]
        among = *([Review.brand_id == self.brand.id] if self.brand else ()), *self.only, *self._as_complaints
        quotes, weighed = typical_quotes(self._session, self._market, heard, self.period, most, *among), []
        for topic in topics:
            (cost, error), before = self.costs[topic.id], _rate(earlier, topic)
            if topic.life.first > baseline.first and topic.earlier_share >= SHARE_OF_A_NEW_ONE:
                before = None  # it was spoken of before its birth, and those reviews are not counted
            weighed.append(
                {
                    "rivals_rate": _rate(self.theirs, topic),
                    "cost": round(cost, 4),
                    "cost_low": round(cost - _Z * error, 4),
                    "cost_high": round(cost + _Z * error, 4),
                    "trend": None if before is None else round(self.rate(topic) - before, 4),
                    "quotes": list(map(QuoteOut.of, quotes.get(topic.id, ()))),
                }
            )
        return weighed

    def clear_cost(self, topic: Topic) -> float:
        """Return 0 where its interval reaches that."""
        cost, error = self.costs[topic.id]
        return cost if round(cost - _Z * error, 4) > 0 else 0

    def likely_cost(self, topic: Topic) -> float:
        """An unclear cost is taken to be the usual one for so many reviews, as far as its interval allows."""
        cost, error = self.costs[topic.id]
        return self.clear_cost(topic) or max(min(self._usual_cost * self.ours[topic.id], cost + _Z * error), 0)

    @cached_property
    def _usual_cost(self) -> float:
        return sum(cost for cost, _ in self.costs.values()) / max(self.ours.total() - self.ours[ALL_READ], 1)

    @cached_property
    def costs(self) -> dict[int, tuple[float, float]]:
        """Return each cost and its standard error, on the market's own scale."""
        session, market, costs = self._session, self._market, {topic.id: (0.0, 0.0) for topic in self.topics}
        value = review_value(market.rating_scale, live_fit(session, market, "reader"))
        query = select(Review.id, value, Review.text_length).where(*self._sample(), ~Review.is_copy)
        rated = [row for row in session.connection().execute(query).all() if row[1] is not None]
        texts = dict(sorted((at, figure) for at, figure, length in rated if length))
        if not (texts and (ids := [topic.id for topic in self.topics if self.ours[topic.id]])):
            return costs
        # With "+ 0", the database goes from the sample to its mentions, and not the other way.
        said = Mention.fit_id == (self._fit and self._fit.id), (Mention.topic_id + 0).in_(ids), *self._as_complaints
        mentions = select(Mention.review_id, Mention.topic_id).where(*said)
        found = (
            session.connection().execute(mentions.where(Mention.review_id.in_(some))).all()
            for some in in_chunks([*texts])
        )
        pairs = np.fromiter(chain.from_iterable(chain.from_iterable(found)), np.int64).reshape(-1, 2)
        rows, values = np.searchsorted(list(texts), pairs[:, 0]), np.array(list(texts.values()))
        complains = count_matrix(rows, np.searchsorted(ids, pairs[:, 1]), (len(texts), len(ids))).astype(float)
        unit = shown_scale(session, market).radius * len(texts) / len(rated)  # ratings without a text stay as they are
        figures = zip(*((unit * each).tolist() for each in estimate_costs(complains, values)), strict=True)
        return costs | dict(zip(ids, figures, strict=True))

    def _sample(self) -> Sequence[ColumnElement[bool]]:
        """Ids alone decide. An index can test them, but where most are chosen, it is quicker to look the drawn up."""
        below = _PRIME * _SAMPLED_REVIEWS // max(self.ours[ALL_READ], 1)
        last = self._session.scalar(select(func.max(Review.id))) or 0
        if self.brand or last * below > 2 * _SAMPLED_REVIEWS * _PRIME:
            return *self.chosen, Review.id * _STRIDE % _PRIME < below
        drawn = np.flatnonzero(np.arange(last + 1) * _STRIDE % _PRIME < below).tolist()
        return Review.id.in_(drawn), Review.market_id + 0 == self._market.id, *self.chosen[1:]

    def _count(self, brand_ids: set[int] | None, period: Period) -> Counter[int]:
        ids, complaints = [topic.id for topic in self.topics], bool(self._as_complaints)
        return count_mentions(self._session, self._market, ids, brand_ids, period, self.only, complaints=complaints)


def _rate(counts: Counter[int], topic: Topic) -> float | None:
    return round(counts[topic.id] / counts[ALL_READ], 4) if counts[ALL_READ] >= LEAST_REVIEWS else None


def _before(market: Market, period: Period) -> Period:
    """Return the period of the same length that ends where this one begins."""
    calendar, days = market.calendar, market.calendar.last_day(period.last).toordinal() - period.first.toordinal()
    last = calendar.before(period.first)
    slack = 0 if market.slice == "day" else 3  # days, since months and years differ in length
    first = period.first - timedelta(min(days + 1 - slack, (period.first - date(2, 1, 1)).days))
    return Period(calendar.slice_on(first), last)
