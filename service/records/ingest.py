"""Store reviews, and mark their slices stale, in one transaction."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from service.base.bulk import insert_rows
from service.base.errors import Invalid
from service.records.brands import Brand, add_name, brand_key, brands_by_key
from service.records.identity import Content, Identity, find_stored
from service.records.markets import Market
from service.records.reviews import Review, time_columns
from service.records.slices import SliceChanges, slices_with_reviews
from service.records.validation import NewReview, ReviewChecker

_MOST_FIELDS_NAMED = 20


class Rejection(BaseModel):
    index: int
    reason: str


class Receipt(BaseModel):
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    rejected: list[Rejection] = []
    ignored_fields: list[str] = Field(
        default=[],
        exclude_if=lambda names: not names,
        description="Present when reviews had fields that are not stored.",
    )


def ingest(session: Session, market: Market, given: Sequence[object], now: datetime) -> Receipt:
    """Store the acceptable reviews, and say why each other one is not."""
    names = brands_by_key(session, market)
    checker = ReviewChecker(market.calendar, market.rating_scale, now, names, slices_with_reviews(session, market))
    accepted, rejected = [], []
    for index, review in enumerate(given):
        try:
            accepted.append(checker.accept(review))
        except Invalid as reason:
            rejected.append(Rejection(index=index, reason=str(reason)))
    receipt = store_reviews(session, market, names, accepted, now)
    receipt.rejected = rejected
    ignored = {name for review in given if isinstance(review, dict) for name in review} - NewReview.model_fields.keys()
    receipt.ignored_fields = sorted(name[:50] for name in ignored if name.isprintable())[:_MOST_FIELDS_NAMED]
    return receipt


def store_reviews(
    session: Session, market: Market, names: dict[str, Brand], reviews: Sequence[NewReview], now: datetime
) -> Receipt:
    """Store checked reviews, as if one after the other. The caller read `names` under the market's lock."""
    calendar, incoming = market.calendar, []
    for review in reviews:
        if (key := brand_key(review.brand)) not in names:
            names[key] = add_name(session, market, review.brand)
        incoming.append((Identity.of(review, names[key]), Content.of(review, calendar)))
    stored = find_stored(session, incoming, list(names.values()))

    receipt, latest = Receipt(), {identity: row.content for identity, row in stored.items()}
    for identity, content in incoming:
        receipt.created += identity not in latest
        receipt.unchanged += latest.get(identity) == content
        latest[identity] = content
    receipt.updated = len(incoming) - receipt.created - receipt.unchanged

    changes, inserts, updates, replaced = SliceChanges(), [], [], []
    for identity, review in {identity: review for (identity, _), review in zip(incoming, reviews, strict=True)}.items():
        new, old = latest[identity], stored.get(identity)
        if old and old.content == new:
            continue
        row, brand_id = new._asdict() | time_columns(review.posted_at, calendar), names[brand_key(review.brand)].main_id
        if old and (old.content.slice, old.content.text_digest) == (new.slice, new.text_digest):
            updates.append(row | {"id": old.id})
            changes.note(new.slice, brand_id, reviews=0, texts=new.text_length > 0 and new.rating != old.content.rating)
            continue
        if old:
            replaced.append(old.id)
            counted_below = old.content.slice == new.slice and new.text_length > 0
            changes.note(
                old.content.slice, brand_id, reviews=-1, texts=old.content.text_length > 0 and not counted_below
            )
        owners = {"market_id": market.id, "brand_id": brand_id}
        inserts.append(row | owners | identity._asdict() | {"title": review.title, "text": review.text})
        changes.note(new.slice, brand_id, reviews=1, texts=new.text_length > 0)

    session.execute(delete(Review).where(Review.id.in_(replaced)))
    session.execute(update(Review), updates)
    insert_rows(session.connection(), Review.__table__, inserts)
    market.reviews_written += receipt.created + receipt.updated
    changes.commit_to(session, market, now)
    return receipt
