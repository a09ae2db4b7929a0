from collections import defaultdict
from datetime import datetime

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from service.brands.names import find_name
from service.brands.tables import Brand
from service.errors import Conflict, NotFound
from service.fits.store import live_fit, read_by
from service.fits.tables import Mention, Reading
from service.markets.tables import Market
from service.paging import Page, Paging, fetch_page
from service.reviews.filters import selection
from service.reviews.schemas import ReviewFilter, ReviewOut
from service.reviews.tables import Review
from service.slices.staleness import SliceChanges
from service.topics.identity import served_topics

_AS_STORED = ("rating", "title", "text", "product", "category", "url", "metrics")


def list_reviews(session: Session, market: Market, wanted: ReviewFilter, paging: Paging) -> Page[ReviewOut]:
    fit, calendar = live_fit(session, market), market.calendar
    query = (
        select(Review, Brand.name, Reading.polarity)
        .join(Brand, Brand.id == Review.brand_id)
        .outerjoin(Reading, read_by(fit))
        .where(*selection(session, market, wanted).conditions)
    )
    rows, cursor = fetch_page(session, query, [Review.slice, Review.posted_at, Review.id], paging, descending=True)

    topic_ids, topics = {topic.position: topic.id for topic in served_topics(session, market)}, defaultdict(list)
    listed = Mention.review_id.in_([row.Review.id for row in rows]), Mention.fit_id == (fit and fit.id)
    mentions = select(Mention.review_id, Mention.position).where(*listed).order_by(Mention.share.desc())
    for review_id, position in session.execute(mentions):
        topics[review_id].append(topic_ids[position])
    items = [
        ReviewOut(
            id=review.external_id,
            brand=brand,
            posted_at=review.posted_at.astimezone(calendar.zone),
            slice=calendar.label(review.slice),
            source=review.source or None,
            polarity=polarity,
            topics=topics[review.id],
            **{name: getattr(review, name) for name in _AS_STORED},
        )
        for review, brand, polarity, *_ in rows
    ]
    return Page(items=items, next=cursor)


def commonest_products(session: Session, market: Market, most: int) -> list[str | None]:
    query = select(Review.product).where(Review.market_id == market.id, Review.product.is_not(None))
    return list(session.scalars(query.group_by(Review.product).order_by(func.count().desc()).limit(most)))


def delete_review(
    session: Session, market: Market, external_id: str, brand: str | None, source: str | None, now: datetime
) -> None:
    names = select(Brand.id).where(Brand.market_id == market.id)
    query = select(Review.id, Review.name_id, Review.brand_id, Review.source)
    found = session.execute(query.where(Review.name_id.in_(names), Review.external_id == external_id)).all()
    if source is not None:
        found = [row for row in found if row.source == source]
    if brand is not None:
        name = find_name(session, market, brand)
        found = [row for row in found if row.name_id == name.id] or [
            row for row in found if row.brand_id == name.main_id
        ]
    if not found:
        raise NotFound(f"There is no such review with the id {external_id[:80]!r}.")
    if len(found) > 1:
        raise Conflict(f"{len(found)} reviews have this id. Add `brand` and `source` (empty for none) to say which.")
    delete_reviews(session, market, Review.id == found[0].id, now)


def delete_reviews(session: Session, market: Market, chosen: ColumnElement[bool], now: datetime) -> None:
    changes = SliceChanges()
    counts = select(Review.slice, func.count(), func.count().filter(Review.text_length > 0))
    for start, reviews, texts in session.execute(counts.where(chosen).group_by(Review.slice)):
        changes.note(start, reviews=-reviews, texts=texts)
    session.execute(delete(Review).where(chosen))
    market.retry_at = None  # one of them may be what a fit kept failing on
    changes.commit_to(session, market, now)
