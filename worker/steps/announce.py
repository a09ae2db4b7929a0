"""Decide which alerts are news, and when it is safe to send them."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.base.work import Work, work_of
from service.outbound.webhooks.events import event_of
from service.outbound.webhooks.outbox import queue_for_all
from service.outbound.webhooks.readiness import PAUSE_IN_LOADING
from service.records.alerts import Alert
from service.records.brands import brand_key, brands_by_key
from service.records.calendar import Calendar
from service.records.feeds import Feed, feeds_bringing
from service.records.imports import is_importing
from service.records.markets import MODEL_STEPS, Market
from worker.jobs import Job, Step

LONGEST_HOLD = timedelta(hours=1)
_FIRST_HOLD = timedelta(seconds=5)
_WAIT_FOR_DRIVERS = timedelta(seconds=60)
_WAIT_FOR_A_POLL = timedelta(minutes=5)
_LOOK_AGAIN = timedelta(seconds=2)
_RECENT, _RECENT_SURGE = timedelta(days=35), timedelta(days=3)


def _run(job: Job) -> None:
    with job.writing() as (session, market):
        job.due_at = min(_announce(session, market, job.now), default=None)


def _announce(session: Session, market: Market, now: datetime) -> list[datetime]:
    """Queue the news that may go out, and return when to look again at the rest."""
    works, holds = {work.step: work for work in work_of(session, market.id)}, []
    importing_until = now + _LOOK_AGAIN * is_importing(session, market, now)
    untold = Alert.market_id == market.id, Alert.told.is_distinct_from(Alert.status)
    candidates = select(Alert).where(*untold, (Alert.status == "open") | (Alert.told == "open"))
    if market.watched_brands is not None:  # an alert is not untrue just because its brand is no longer watched
        names = brands_by_key(session, market)
        watched = (names.get(brand_key(name)) for name in market.watched_brands)
        candidates = candidates.where(Alert.brand_id.in_(brand.main_id for brand in watched if brand))
    for alert in session.scalars(candidates.order_by(Alert.slice, Alert.id)).all():
        if not _is_news(alert, market.calendar, now):
            continue
        for_feeds = _held_for_feeds(alert, feeds_bringing(session, market, alert.brand_id), now)
        if (until := max(_held_until(alert, market, works, now), importing_until, for_feeds)) > now:
            holds.append(until)
        else:
            queue_for_all(session, alert, event_of(alert, alert.status), now)
            alert.told = alert.status
    return holds


def _is_news(alert: Alert, calendar: Calendar, now: datetime) -> bool:
    """An alert is told once, and so is its ending. If later reviews undo that ending, it is told again."""
    if alert.status != "open":
        return alert.told == "open"
    if alert.is_history and alert.told is None:
        return False
    if alert.kind == "surge":
        return alert.told is not None or calendar.day_at(now) - (alert.until or alert.since) <= _RECENT_SURGE
    oldest = calendar.before(calendar.before(calendar.slice_at(now)))
    return alert.told is not None or (alert.slice >= oldest and now - calendar.ends_at(alert.slice) <= _RECENT)


def _held_until(alert: Alert, market: Market, works: Mapping[str, Work], now: datetime) -> datetime:
    """Half-loaded data must not alert."""
    holds = [alert.status_at + _FIRST_HOLD, alert.held_until or now]
    if market.backfilled_at:
        holds.append(min(market.backfilled_at + PAUSE_IN_LOADING, alert.status_at + LONGEST_HOLD))
    models = [works[step] for step in MODEL_STEPS if step in works]
    is_unread = any(work.waiting_since and work.waiting_since <= alert.status_at for work in models)
    if (is_unread and not any(work.failures for work in models)) or works["score"].is_due(now):
        # A message is better with its cause in it. And an alert from text is not gone just because its model is.
        patience = LONGEST_HOLD if alert.status == "withdrawn" else _WAIT_FOR_DRIVERS
        holds.append(min(now + _LOOK_AGAIN, alert.status_at + patience))
    return max(holds)


def _held_for_feeds(alert: Alert, feeds: Sequence[Feed], now: datetime) -> datetime:
    """A feed that is catching up has only a part of the story. And one that fails makes any surge seem over."""
    is_failing = any(feed.failures and not feed.paused for feed in feeds)
    if is_failing and (alert.kind, alert.status) == ("surge", "recovered"):
        return now + _WAIT_FOR_DRIVERS
    is_halfway = any(feed.poll and feed.poll["created"] for feed in feeds)  # one that only hangs holds up nothing
    return now + _LOOK_AGAIN * (is_halfway and now < alert.status_at + _WAIT_FOR_A_POLL)


STEP = Step("announce", "light", _run)
