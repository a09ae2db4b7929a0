"""Remove a feed. Its reviews stay."""

from datetime import datetime

from sqlalchemy.orm import Session

from service.admin.deletion import delete_brand, is_unused
from service.records.brands import Names
from service.records.feeds import Feed, delete_feeds
from service.records.markets import Market


def remove_feed(session: Session, market: Market, feed: Feed, now: datetime) -> None:
    """A wrong link must not leave its empty brand behind."""
    delete_feeds(session, [feed])
    names = Names(session, market)
    if feed.name_id and names.of_brand(feed.name_id) == [feed.name_id] and is_unused(session, [feed.name_id]):
        delete_brand(session, market, names.by_id[feed.name_id], now)
