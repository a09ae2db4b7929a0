"""Store reviews for a feed. All that come by this way are one import, so they are listed and undone as a file's are."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.intake.feeds.listing import name_of
from service.records.brands import Brand
from service.records.feeds import Feed
from service.records.imports import Import
from service.records.ingest import Receipt, ingest
from service.records.markets import Market


def store_reviews(
    session: Session, market: Market, feed: Feed, reviews: Sequence[dict[str, Any]], now: datetime
) -> Receipt:
    brand = session.get_one(Brand, feed.name_id).name
    # The feed's id stands in for the digest of a file's table.
    own = select(Import).where(Import.market_id == market.id, Import.feed_id == feed.id, Import.state == "done")
    if not (record := next((each for each in session.scalars(own) if each.tables == [feed.id]), None)):
        record = Import(market_id=market.id, feed_id=feed.id, files=[name_of(feed)], options={"brand": brand})
        record.tables, record.state, record.progress = [feed.id], "done", 1
        record.started_at = record.heard_at = now
        session.add(record)
        session.flush()
    receipt = ingest(session, market, [each | {"brand": brand} for each in reviews], now, of_feed=record)
    counts = {name: (record.counts or {}).get(name, 0) + getattr(receipt, name) for name in ("created", "updated")}
    record.counts = counts | {"unchanged": 0, "deleted": 0, "rejected": 0}
    record.heard_at, record.detail = now, "{created:,} new, {updated:,} updated.".format_map(counts)
    return receipt
