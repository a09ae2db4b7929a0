"""Delete a brand, and every trace of it. Count what a deletion would take."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, exists, func, select
from sqlalchemy.orm import Session

from service.base.errors import Conflict
from service.outbound.webhooks.events import event_of
from service.outbound.webhooks.outbox import queue_for_all
from service.outbound.webhooks.store import webhooks_of
from service.records.alerts import Alert
from service.records.brands import Brand, brand_key, names_of
from service.records.feeds import Feed, delete_feeds, feeds_of, feeds_of_brand
from service.records.imports import Import
from service.records.markets import Market, want_erasure
from service.records.mentions import without_names
from service.records.reviews import Review
from service.records.slices import SliceChanges
from service.results.alerts.listing import describe_alert

_DELETED, _ERASED = "A deleted brand", "(deleted)"


class MarketContents(NamedTuple):
    reviews: int  # with copies
    brands: int
    alerts: int
    webhooks: int
    feeds: int


class BrandContents(NamedTuple):
    reviews: int  # with copies
    copies: int
    alerts: int
    aliases: list[str]
    feeds: int


def count_market(session: Session, market: Market) -> MarketContents:
    return MarketContents(
        reviews=_count(session, Review.market_id == market.id),
        brands=_count(session, Brand.market_id == market.id, Brand.alias_of.is_(None)),
        alerts=_count(session, Alert.market_id == market.id),
        webhooks=len(webhooks_of(session, market)),
        feeds=_count(session, Feed.market_id == market.id),
    )


def count_brand(session: Session, brand: Brand) -> BrandContents:
    counts = select(func.count(), func.count().filter(Review.is_copy)).where(Review.brand_id == brand.id)
    reviews, copies = session.execute(counts).one()
    aliases = session.scalars(select(Brand.name).where(Brand.alias_of == brand.id).order_by(Brand.key))
    alerts = _count(session, Alert.brand_id == brand.id)
    return BrandContents(reviews, copies, alerts, list(aliases), len(feeds_of_brand(session, brand.id)))


def is_unused(session: Session, name_ids: Collection[int]) -> bool:
    """Say whether no review and no feed comes under these names."""
    return not session.scalar(
        select(exists().where(Review.name_id.in_(name_ids)) | exists().where(Feed.name_id.in_(name_ids)))
    )


def _count(session: Session, *chosen: ColumnElement[bool]) -> int:
    return session.scalar(select(func.count()).where(*chosen)) or 0


def delete_brand(session: Session, market: Market, brand: Brand, now: datetime) -> None:
    """Delete it with its aliases, reviews, alerts and feeds."""
    if brand.alias_of:
        main = session.get_one(Brand, brand.alias_of).name
        raise Conflict(f"{brand.name!r} is an alias of {main!r}. To delete all their reviews, delete {main!r}.")
    changes, counted = SliceChanges(), ~Review.is_copy
    counts = select(Review.slice, func.count().filter(counted), func.count().filter(counted, Review.text_length > 0))
    for start, reviews, texts in session.execute(counts.where(Review.brand_id == brand.id).group_by(Review.slice)):
        changes.note(start, brand.id, reviews=-reviews, texts=texts)
    if changes.brands:
        want_erasure(session, market, now)
    changes.commit_to(session, market, now)
    _end_alerts(session, market, brand, now)
    if market.watched_brands:
        keys = {name.key for name in names_of(session, brand.id)}
        market.watched_brands = [name for name in market.watched_brands if brand_key(name) not in keys]
    delete_feeds(session, feeds_of_brand(session, brand.id))
    session.execute(delete(Review).where(Review.brand_id == brand.id))
    session.execute(delete(Brand).where(Brand.id == brand.id))


def erase_brand(session: Session, market: Market, brand: Brand, now: datetime) -> None:
    """Delete a brand on purpose, which also takes its names out of the record of imports, and of what feeds bring."""
    names = [name.name for name in names_of(session, brand.id)]
    delete_brand(session, market, brand, now)
    for feed in feeds_of(session, market):
        if feed.name_id is None:  # its file names the brands
            feed.leave_out(names)

    def without(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: without(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(without, value))
        return without_names(value, names, _ERASED) if isinstance(value, str) else value

    for record in session.scalars(select(Import).where(Import.market_id == market.id)):
        record.files, record.options = without(record.files), without(record.options)
        record.detail = without(record.detail) if record.state == "failed" else record.detail


def _end_alerts(session: Session, market: Market, brand: Brand, now: datetime) -> None:
    """Those who were told of an alert hear of its end, though not whose it was, nor any word from its reviews."""
    for alert in session.scalars(select(Alert).where(Alert.brand_id == brand.id, Alert.told == "open")).all():
        last_seen = describe_alert(session, market, alert, now).model_dump(mode="json")
        last_seen.update(brand=_DELETED, status="withdrawn", ended=None, drivers=[], problems=[], concentration=None)
        last_seen |= {name: _ERASED for name in ("topic_name", "problem_name") if last_seen[name]}
        for delivery in queue_for_all(session, alert, event_of(alert, "withdrawn"), now):
            delivery.alert_id, delivery.deleted_alert = None, last_seen
    session.flush()
