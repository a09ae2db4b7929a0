"""Bring the reviews that an earlier release stored under today's rules. Each function is for one transaction."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from service.base import limits
from service.base.bulk import in_chunks
from service.records.copies import twins_of
from service.records.identity import around, find_by_id, sketches, under, without
from service.records.imports import ImportRow
from service.records.markets import Market
from service.records.pairing import pair_up
from service.records.reviews import MAY_LACK_AN_ID, Review, language_columns, stored_rows, text_columns
from service.records.stock import LONGEST, is_stock
from service.records.writing import ReviewWriter


def key_older_reviews(session: Session, market: Market, now: datetime) -> bool:
    """Find the copies among some of them. Say whether there were any to look at."""
    # With "+ 0", the database uses the index on the key.
    unkeyed = select(Review.id).where(Review.copy_key.is_(None), Review.market_id + 0 == market.id)
    if ids := session.scalars(unkeyed.limit(limits.BATCH_REVIEWS)).all():
        writer = ReviewWriter(session, market, now)
        writer.rekey(ids)
        writer.finish()
    return bool(ids)


def find_stock_texts(session: Session, market: Market) -> list[int]:
    rated = select(Review.id, Review.text).where(Review.market_id == market.id, Review.rating.is_not(None))
    texts = session.execute(rated.where(Review.text_length.between(1, 2 * LONGEST)).execution_options(yield_per=5000))
    return [review_id for review_id, text in texts if text and is_stock(text)]


def clear_texts(session: Session, market: Market, ids: Sequence[int], now: datetime) -> None:
    writer = ReviewWriter(session, market, now)
    rows = stored_rows(session, Review.id.in_(ids))
    writer.write(
        [(row, {**row, **text_columns(row["title"], None), **language_columns(row["title"], None)}) for row in rows]
    )
    writer.finish()


def remove_doubles(session: Session, market: Market, brand_id: int, now: datetime) -> None:
    """Of a review that is certainly stored both without an id and with one, keep the one with the id."""
    writer, own = ReviewWriter(session, market, now), Review.brand_id == brand_id
    names = writer.names
    if not (lacking := [each for each in sketches(session, market, names, own, MAY_LACK_AN_ID) if not each.has_id]):
        return
    period = around(market, {each.day for each in lacking})
    having = [each for each in sketches(session, market, names, own, period) if each.has_id]
    for pairs in in_chunks(pair_up(without(having), without(lacking), only_certain=True)):
        sought = [under(each.identity, {"brand_id": brand_id}, names) for pair in pairs for each in pair]
        found = list(filter(None, find_by_id(session, sought, names)))
        kept, doubles = found[::2], found[1::2]
        _hand_over(session, {double["id"]: row["id"] for row, double in zip(kept, doubles, strict=True)})
        writer.remove([*doubles, *(twin for twins in twins_of(session, names, doubles).values() for twin in twins)])
    writer.finish()


def _hand_over(session: Session, successors: dict[int, int]) -> None:
    """The file goes on holding the review, so that its row is known again. Undoing it removes nothing."""
    history = session.execute(select(ImportRow.id, ImportRow.review_id).where(ImportRow.review_id.in_(successors)))
    moved = [{"id": at, "review_id": successors[old], "created": False, "before": None} for at, old in history]
    session.execute(update(ImportRow), moved)
