"""What each brand's reviews say of each topic."""

from collections import defaultdict
from collections.abc import Sequence
from math import sqrt
from operator import sub
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from model.series.means import Change, Values
from model.series.ranks import Z_95
from service.base.paging import Page
from service.readings.topics import served_topics
from service.records.attributes import having
from service.records.brands import Names, find_name
from service.records.markets import Market
from service.records.slices import reviews_by_slice
from service.results.periods import LEAST_REVIEWS, recent_period
from service.results.scores.topic_tallies import sums_by_brand

_LEAST_LEAD = 0.05  # among very many reviews, even a lead that rounds to 0.0 is beyond the noise


class HeatCell(BaseModel):
    brand: str
    topic: int
    name: str
    reviews: int = Field(description="That have a passage about the topic.")
    share: float = Field(description="Of what the brand's reviews talk about.")
    sentiment: float | None = Field(description="The polarity of those passages, -1 to 1. Each review counts once.")
    low: float | None = Field(description="With `high`, bounds a 95% interval.")
    high: float | None
    lead: float | None = Field(description="Over the same for the rivals together, unless that is thin.")
    lead_is_clear: bool = Field(description="It is beyond the noise, and over 0.05. If not, the brand is level.")
    thin: bool = Field(description="It has under 10 reviews.")

    @property
    def weight(self) -> float:
        """A clear lead matters as much as its topic is talked about. The widest ones are on the rarest topics."""
        return (self.lead or 0) * self.share * self.lead_is_clear


class HeatMap(Page[HeatCell]):
    since: str | None = None
    slice: str | None = None


def rival_ids(session: Session, market: Market, rivals: Sequence[str]) -> set[int]:
    """Take names one by one, or with commas between them. Without any, every brand is a rival."""
    names = Names(session, market)
    given = [part for name in rivals for part in ([name] if names.find(name) else name.split(",")) if part.strip()]
    return {find_name(session, market, name).main_id for name in given} or set(names.by_id)


def heat_map(
    session: Session,
    market: Market,
    since: str | None,
    last: str | None,
    rivals: Sequence[str],
    where: Sequence[str] = (),
) -> HeatMap:
    period = recent_period(session, market, since, last)
    sizes = reviews_by_slice(session, market) if where else {}
    only = having(session, market, where, sum(size for start, size in sizes.items() if period and period.holds(start)))
    if period is None:
        return HeatMap(items=[])
    topics = {topic.id: topic for topic in served_topics(session, market)}
    brands, against = Names(session, market).by_id, rival_ids(session, market, rivals)
    rows = sums_by_brand(session, market, topics, brands, period, only)
    talk, of_rivals = defaultdict[int, float](float), defaultdict[int, Values](Values)
    for brand_id, topic_id, _, share, *own in rows:
        talk[brand_id] += share
        if brand_id in against:
            of_rivals[topic_id] = Values.summed((of_rivals[topic_id], Values(*own)))
    cells = [
        HeatCell(
            brand=brands[brand_id].name,
            topic=topic_id,
            name=topics[topic_id].name,
            reviews=reviews,
            share=round(share / talk[brand_id], 4),
            thin=reviews < LEAST_REVIEWS,
            **_figures(Values(*own), Values(*map(sub, of_rivals[topic_id], own if brand_id in against else Values()))),
        )
        for brand_id, topic_id, reviews, share, *own in rows
    ]
    since, last = map(market.calendar.label, period)
    return HeatMap(items=sorted(cells, key=lambda each: (each.topic, each.brand)), since=since, slice=last)


def _figures(ours: Values, theirs: Values) -> dict[str, Any]:
    if not ours.reviews:
        return dict.fromkeys(("sentiment", "low", "high", "lead")) | {"lead_is_clear": False}
    margin, lead = Z_95 * sqrt(ours.variance), Change(theirs, ours)
    return {
        "sentiment": round(ours.mean, 4),
        "low": round(max(-1, ours.mean - margin), 4),
        "high": round(min(1, ours.mean + margin), 4),
        "lead": round(lead.size, 4) if theirs.reviews >= LEAST_REVIEWS else None,
        "lead_is_clear": lead.is_clear() and abs(lead.size) > _LEAST_LEAD,
    }
