"""Change, undo and remove a feed, with what that means for its reviews and its brand."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from service.admin.deletion import delete_brand, is_unused
from service.admin.undoing import undo_a_batch, undo_in_batches
from service.base import limits
from service.base.bulk import Row
from service.base.database import Database
from service.base.errors import Conflict, Invalid
from service.intake.feeds import store
from service.intake.feeds.links import FILE
from service.intake.feeds.pages import Clock
from service.intake.feeds.schemas import FeedChange
from service.intake.feeds.storing import store_reviews
from service.records.brands import Brand, Names, plain_key
from service.records.deleting import carry_tombstones_over
from service.records.feeds import Feed, Gap, delete_feeds
from service.records.history import note_history
from service.records.identity import find_by_id
from service.records.imports import Import, ImportRow
from service.records.markets import Market, lock_market
from service.records.reviews import Review, stored_rows, time_as_it_came

_MOVED = ("source", "rating", "title", "text", "product", "category", "url", "metrics", "attributes")


def imports_of(session: Session, feed: Feed) -> Sequence[Import]:
    """Return those that can still be undone, the latest first."""
    own = Import.market_id == feed.market_id, Import.feed_id == feed.id, Import.state != "undone"
    return session.scalars(select(Import).where(*own).order_by(Import.id.desc())).all()


def undo_feed(db: Database, name: str, feed_id: int, clock: Clock) -> None:
    """Pause the feed, and undo all that it has stored. If that is cut short, it can be asked for again."""
    with db.write() as session:
        feed = store.get_feed(session, market := lock_market(session, name), feed_id)
        feed.paused = True
        session.execute(delete(Gap).where(Gap.feed_id == feed.id))
        imports = _give_up_imports(session, feed, "Undone with its feed.", clock())
    for record in imports:
        undo_in_batches(db, market, record.id, clock, None)


def change_feed(session: Session, market: Market, feed: Feed, change: FeedChange, now: datetime) -> None:
    if "brand" in change.model_fields_set:
        _change_brand(session, market, feed, change.brand, now)
    store.change_settings(session, market, feed, change, now)


def remove_feed(session: Session, market: Market, feed: Feed, now: datetime) -> None:
    delete_feeds(session, [feed])
    _drop_if_unused(session, market, feed.name_id, now)


def _change_brand(session: Session, market: Market, feed: Feed, brand: str | None, now: datetime) -> None:
    """Its reviews are stored under the new brand and undone under the old, since not all can be fetched again."""
    if (brand or feed.kind != FILE) and not plain_key(brand or ""):
        raise Invalid("is needed", field="brand")
    names, old_id = Names(session, market), feed.name_id
    old, new = names.by_id.get(old_id or 0), (names.find(brand) or names.add(brand)) if brand else None
    if (old and old.main_id) == (new and new.main_id):
        return
    imports = _give_up_imports(session, feed, "Undone when its feed's brand was changed.", now)
    held = select(ImportRow.review_id).where(ImportRow.import_id.in_(each.id for each in imports))
    ids, feed.name_id = sorted(set(session.scalars(held))), new.name_id if new else None
    if old and new:
        carry_tombstones_over(session, market, old.name, new.name)
        session.execute(update(Gap).where(Gap.feed_id == feed.id).values(name_id=feed.name_id))
        for at in range(0, len(ids), limits.BATCH_REVIEWS):
            rows = stored_rows(session, Review.id.in_(ids[at : at + limits.BATCH_REVIEWS]))
            _copy(session, market, feed, new, rows, now)
    elif ids:
        raise Conflict("Undo this feed's reviews first, to change between one brand and those that its file names.")
    for record in imports:
        while undo_a_batch(session, market, record, now):
            pass
    _drop_if_unused(session, market, old_id, now)


def _copy(session: Session, market: Market, feed: Feed, name: Brand, rows: Sequence[Row], now: datetime) -> None:
    if feed.kind == FILE:  # two files may give out the same ids
        under = [{**row, "name_id": name.name_id, "brand_id": name.main_id} for row in rows]
        for row, holder in zip(rows, find_by_id(session, under, Names(session, market)), strict=True):
            if holder and any(holder[field] != row[field] for field in ("day", "rating", "text")):
                clash = f"{name.name!r} has another review with the id {row['external_id']!r}"
                raise Conflict(f"{clash}. Undo this feed's reviews, and give it a source of its own.")
    reviews = [
        {field: row[field] for field in _MOVED if row[field] not in (None, "")}
        | {"id": row["external_id"], "posted_at": time_as_it_came(row, market.calendar)}
        | ({"language": row["language"]} if row["language_is_sure"] else {})
        for row in rows
    ]
    if rejected := store_reviews(session, market, feed, reviews, now).rejected:
        raise Conflict(f"A review cannot be moved, so none was: {rejected[0].reason}")
    note_history(session, name, max(row["day"] for row in rows))


def _give_up_imports(session: Session, feed: Feed, detail: str, now: datetime) -> Sequence[Import]:
    feed.restart(now)
    for record in (imports := imports_of(session, feed)):
        record.state, record.detail = "undoing", detail
    return imports


def _drop_if_unused(session: Session, market: Market, name_id: int | None, now: datetime) -> None:
    """A wrong link or name must not leave its empty brand behind."""
    names = Names(session, market)
    if name_id and names.of_brand(name_id) == [name_id] and is_unused(session, [name_id]):
        delete_brand(session, market, names.by_id[name_id], now)
