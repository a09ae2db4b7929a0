"""Undo an import: leave the market as if it had never run."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session, aliased

from service.admin.deletion import delete_brand, is_unused
from service.base import limits
from service.base.bulk import Row
from service.base.database import Database
from service.base.errors import Conflict, NotFound
from service.intake.imports.importing import PRESUMED_DEAD_AFTER, Clock, lock_same_market
from service.intake.imports.listing import describe_import
from service.intake.imports.schemas import ImportOut
from service.records.brands import Names
from service.records.feeds import Feed
from service.records.imports import AS_A_TWIN, Import, ImportRow, brands_held, with_version
from service.records.markets import Market, lock_market
from service.records.reviews import Review, stored_rows
from service.records.writing import ReviewWriter

_NAMED = 5


class Undoing(NamedTuple):
    removed: int
    restored: int
    kept: int  # of the reviews in its rows, those that stay because other imports hold them too
    holders: list[int]  # those imports
    repeats: list[int]  # later imports of the same files that changed nothing, and are undone with it

    def __str__(self) -> str:
        done = f"Undone: {self.removed:,} removed" + f", {self.restored:,} restored" * bool(self.restored)
        holders = f"import{'s' * (len(self.holders) > 1)} {', '.join(map(str, self.holders[:_NAMED]))}"
        return done + f", {self.kept:,} kept (also in {holders})" * bool(self.kept) + "."


def get_import(session: Session, market: Market, import_id: int) -> Import:
    """Return one that kept the record which undoing needs."""
    record = session.get(Import, import_id) if 0 < import_id < 2**63 else None
    if record is None or record.market_id != market.id:
        raise NotFound(f"This market has no import {import_id}.")
    if record.options is None:
        raise Conflict("An earlier version of brandtide ran this import, and kept no record of its rows.")
    return record


def count_undoing(session: Session, record: Import) -> Undoing:
    repeats = _repeats(session, record)
    return count_together(session, [record.id, *repeats])._replace(repeats=repeats)


def count_together(session: Session, import_ids: Sequence[int]) -> Undoing:
    """Count the reviews that `_undo_some` would remove and restore, without loading them."""
    other, is_own = aliased(ImportRow), ImportRow.import_id.in_(import_ids)
    is_foreign = (other.import_id + 0).not_in(import_ids)
    of_review = exists().where(other.review_id == ImportRow.review_id)
    later = of_review.where(other.id > ImportRow.id, is_foreign)
    added = of_review.where(~is_foreign, other.created)
    own = select(func.count(ImportRow.review_id.distinct())).where(is_own)
    is_removed = ImportRow.created & ~later.where(other.number != AS_A_TWIN)
    is_restored = ImportRow.before.is_not(None) & ~later & ~added
    holders = select(other.import_id).join(ImportRow, other.review_id == ImportRow.review_id).distinct()
    holders = holders.where(is_own, is_foreign)
    return Undoing(
        removed=session.scalar(own.where(is_removed)) or 0,
        restored=session.scalar(own.where(is_restored)) or 0,
        kept=session.scalar(own.where(~is_removed, ~is_restored, of_review.where(is_foreign))) or 0,
        holders=sorted(session.scalars(holders)),
        repeats=[],
    )


def _repeats(session: Session, record: Import) -> list[int]:
    """A file that was dropped twice is one import to its user."""
    later = select(Import).where(Import.market_id == record.market_id, Import.id > record.id, Import.state == "done")
    return [
        each.id
        for each in session.scalars(later.order_by(Import.id))
        if each.tables == record.tables
        and not any((each.counts or {}).get(outcome) for outcome in ("created", "updated"))
        and set(brands_held(session, each.id)) == set(brands_held(session, record.id))
    ]


def undo_import(db: Database, name: str, import_id: int, clock: Clock) -> ImportOut:
    """A batch to a transaction. If it is cut short, it can be asked for again."""
    with db.write() as session:
        market = lock_market(session, name)
        record = get_import(session, market, import_id)
        if record.state == "undone":
            return describe_import(record, clock())
        outcome = count_undoing(session, record)
        if record.state != "undoing":
            record.state, record.detail = "undoing", str(outcome)
        feeds = select(Import.feed_id).where(Import.id.in_([import_id, *outcome.repeats]))
        for feed in session.scalars(select(Feed).where(Feed.id.in_(feeds))):
            feed.restart(clock())
    for each in (*reversed(outcome.repeats), import_id):
        detail = None if each == import_id else f"Undone with import {import_id}."
        undone = undo_in_batches(db, market, each, clock, detail)
    return undone


def undo_in_batches(db: Database, market: Market, import_id: int, clock: Clock, detail: str | None) -> ImportOut:
    while True:
        with db.write() as session:
            market, record = lock_same_market(session, market), session.get_one(Import, import_id)
            record.detail = detail or record.detail
            if not undo_a_batch(session, market, record, clock()):
                return describe_import(record, clock())


def undo_a_batch(session: Session, market: Market, record: Import, now: datetime) -> bool:
    """Say whether there may be more."""
    record.holds_alerts_until = now + PRESUMED_DEAD_AFTER
    if _undo_some(session, market, record.id, now):
        return True
    record.state, record.holds_alerts_until, market.backfilled_at = "undone", None, now
    _remove_empty_brands(session, market, now)
    return False


def _undo_some(session: Session, market: Market, import_id: int, now: datetime) -> bool:
    own = select(ImportRow.review_id).where(ImportRow.import_id == import_id)
    if not (ids := set(session.scalars(own.limit(limits.BATCH_REVIEWS)))):
        return False
    stored = {row["id"]: row for row in stored_rows(session, Review.id.in_(ids))}
    query = select(ImportRow).where(ImportRow.review_id.in_(ids)).order_by(ImportRow.review_id, ImportRow.id)
    removed, restored = list[Row](), list[tuple[Row | None, Row]]()
    for review_id, history in groupby(session.scalars(query).all(), lambda row: row.review_id):
        created, before = False, None  # what is left to undo
        for row in history:
            if row.import_id == import_id:
                created, before = created or row.created, before or row.before
            elif created and row.number == AS_A_TWIN:  # that is no reason for the review to stay
                row.before = None
            elif created or before:  # a later import holds the review too, and takes this one's place
                row.created, row.before, created, before = created, None if created else before, False, None
        if created:
            removed.append(stored[review_id])
        elif before:
            restored.append((stored[review_id], with_version(stored[review_id], before, market)))
    # With "+ 0", the database uses the index on the review.
    session.execute(delete(ImportRow).where(ImportRow.review_id.in_(ids), ImportRow.import_id + 0 == import_id))
    writer = ReviewWriter(session, market, now)
    writer.remove(removed)
    writer.write(restored)
    writer.finish()
    return True


def _remove_empty_brands(session: Session, market: Market, now: datetime) -> None:
    """Of the brands that imports have brought, remove those that undoing has left with nothing."""
    undone = select(Import.new_brands).where(Import.market_id == market.id, Import.state.in_(("undoing", "undone")))
    names = Names(session, market)
    for brand_id in {brand_id for brands in session.scalars(undone) for brand_id in brands or ()} & names.by_id.keys():
        is_alone = {names.by_id[each].name_id for each in names.of_brand(brand_id)} == {brand_id}  # but for old names
        if is_alone and is_unused(session, names.of_brand(brand_id)):
            delete_brand(session, market, names.by_id[brand_id], now)
