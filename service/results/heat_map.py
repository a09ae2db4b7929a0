"""How each brand is rated in the reviews that raise each topic."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Row, func, select
from sqlalchemy.orm import Session

from service.base.paging import Page
from service.readings.fits import Mention, live_fit, mentioned_in
from service.readings.topics import served_topics
from service.readings.values import review_value
from service.records.brands import brands_by_key
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import Slice, slices_with_reviews

LEAST_REVIEWS = 10
_RECENT_DAYS, _RECENT_REVIEWS = 365, 20_000


class HeatCell(BaseModel):
    brand: str
    topic: int
    name: str
    reviews: int = Field(description="That have the topic among their main ones.")
    share: float = Field(description="Of what the brand's reviews talk about.")
    sentiment: float | None = Field(description="Those reviews' mean value, -1 to 1, each by the topic's share of it.")
    lead: float | None = Field(description="Over the same for all other brands together, unless that is thin.")
    thin: bool = Field(description="It has under 10 reviews.")


class HeatMap(Page[HeatCell]):
    since: str | None = None
    slice: str | None = None


def recent_slices(session: Session, market: Market) -> int:
    """Count the latest slices with reviews that make up a year, or fewer that hold 20,000 reviews."""
    query = select(Slice.start, Slice.reviews).where(Slice.market_id == market.id, Slice.reviews > 0)
    rows = session.execute(query.order_by(Slice.start.desc())).all()
    newer = accumulate((row.reviews for row in rows), initial=0)
    return sum(
        (rows[0].start - row.start).days < _RECENT_DAYS and held < _RECENT_REVIEWS
        for row, held in zip(rows, newer, strict=False)
    )


def heat_map(session: Session, market: Market, since: str | None, last: str | None) -> HeatMap:
    calendar, starts = market.calendar, slices_with_reviews(session, market)
    if not starts:
        return HeatMap(items=[])
    first, end = calendar.period(
        since or last or calendar.label(starts[-recent_slices(session, market)]), last or calendar.label(starts[-1])
    )
    reader, topics = live_fit(session, market, "reader"), {topic.id: topic for topic in served_topics(session, market)}
    value = review_value(market.rating_scale, reader)
    sums = (
        func.count().label("reviews"),
        func.sum(Mention.share).label("share"),
        func.coalesce(func.sum(Mention.share).filter(value.is_not(None)), 0).label("weight"),
        func.coalesce(func.sum(Mention.share * value), 0).label("total"),
    )
    query = (
        select(Review.brand_id, Mention.topic_id, *sums)
        .select_from(Review)
        .join(Mention, mentioned_in(live_fit(session, market, "topics")))
        .where(Review.market_id == market.id, Review.slice.between(first, end))
    )
    rows = session.execute(query.group_by(Review.brand_id, Mention.topic_id)).all()
    names = {brand.id: brand.name for brand in brands_by_key(session, market).values()}
    by_brand, by_topic = _totals(rows, "brand_id"), _totals(rows, "topic_id")

    def cell(row: Row[*tuple[Any, ...]]) -> HeatCell:
        reviews, weight, total = (
            by_topic[row.topic_id][name] - getattr(row, name) for name in ("reviews", "weight", "total")
        )
        has_rivals = reviews >= LEAST_REVIEWS and weight > 1e-6
        return HeatCell(
            brand=names[row.brand_id],
            topic=row.topic_id,
            name=topics[row.topic_id].name,
            reviews=row.reviews,
            share=round(row.share / by_brand[row.brand_id]["share"], 4),
            sentiment=round(row.total / row.weight, 4) if row.weight else None,
            lead=round(row.total / row.weight - total / weight, 4) if row.weight and has_rivals else None,
            thin=row.reviews < LEAST_REVIEWS,
        )

    cells = sorted(map(cell, rows), key=lambda each: (each.topic, each.brand))
    return HeatMap(items=cells, since=calendar.label(first), slice=calendar.label(end))


def _totals(rows: Sequence[Row[*tuple[Any, ...]]], key: str) -> dict[int, dict[str, float]]:
    totals: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for row in rows:
        for name in ("reviews", "share", "weight", "total"):
            totals[getattr(row, key)][name] += getattr(row, name)
    return totals
