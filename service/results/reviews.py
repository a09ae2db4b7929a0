"""Reviews as they are listed, with what was read in them."""

from collections import defaultdict
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service.base.paging import Page, Paging, fetch_page
from service.readings.fits import Mention, Reading, live_fit, mentioned_in, read_by
from service.records.brands import Brand
from service.records.copies import originals_of
from service.records.markets import Market
from service.records.reviews import Review
from service.results.filters import ReviewFilter, selection

_AS_STORED = ("rating", "title", "text", "product", "category", "url", "metrics")


class ReviewOut(BaseModel):
    id: str
    brand: str
    posted_at: datetime
    slice: str
    rating: float | None
    title: str | None
    text: str | None
    source: str | None
    product: str | None
    category: str | None
    url: str | None
    metrics: dict[str, float] | None
    polarity: float | None = Field(description="From the text alone, -1 to 1. Null if unread or unreadable.")
    topics: list[int] = Field(description="The ids of its main topics, the largest first.")
    copy_of: str | None = Field(description="The id of the review that it repeats. A copy counts in nothing.")


def list_reviews(session: Session, market: Market, wanted: ReviewFilter, paging: Paging) -> Page[ReviewOut]:
    reader, calendar = live_fit(session, market, "reader"), market.calendar
    query = (
        select(Review, Brand.name, Reading.polarity)
        .join(Brand, Brand.id == Review.brand_id)
        .outerjoin(Reading, read_by(reader))
        .where(*selection(session, market, wanted).conditions)
    )
    rows, cursor = fetch_page(session, query, [Review.slice, Review.posted_at, Review.id], paging, descending=True)

    topics, mentioned = defaultdict(list), mentioned_in(live_fit(session, market, "topics"))
    mentions = select(Review.id, Mention.topic_id).where(Review.id.in_([row.Review.id for row in rows]), mentioned)
    for review_id, topic_id in session.execute(mentions.order_by(Mention.share.desc())):
        topics[review_id].append(topic_id)
    originals = originals_of(session, [row.Review for row in rows if row.Review.is_copy])
    items = [
        ReviewOut(
            id=review.external_id,
            brand=brand,
            posted_at=review.posted_at.astimezone(calendar.zone),
            slice=calendar.label(review.slice),
            source=review.source or None,
            polarity=polarity,
            topics=topics[review.id],
            copy_of=originals.get(review.id),
            **{name: getattr(review, name) for name in _AS_STORED},
        )
        for review, brand, polarity, *_ in rows
    ]
    return Page(items=items, next=cursor)


def commonest_products(session: Session, market: Market, most: int) -> list[str | None]:
    query = select(Review.product).where(Review.market_id == market.id, Review.product.is_not(None))
    return list(session.scalars(query.group_by(Review.product).order_by(func.count().desc()).limit(most)))
