"""The database says what is due. There is no job table."""

from datetime import datetime, timedelta

from sqlalchemy import Select, exists, func, or_, select, true
from sqlalchemy.orm import aliased

from service.base.database import Database
from service.outbound.webhooks.tables import Delivery, Webhook
from service.records.markets import Market
from service.results.analyses.state import Analysis

SETTLING_TIME = timedelta(seconds=2)
LONGEST_WAIT = timedelta(seconds=20)
_A_STREAM_LASTS = timedelta(minutes=5)


def markets_to_score(db: Database, now: datetime) -> list[int]:
    due = or_(Market.revision != Market.scored_revision, Market.scores_good_until <= now, Market.announce_at <= now)
    with db.read() as session:
        return list(session.scalars(select(Market.id).where(due)))


def webhooks_to_call(db: Database, now: datetime) -> list[int]:
    with db.read() as session:
        return list(session.scalars(due_deliveries(now).with_only_columns(Delivery.webhook_id).distinct()))


def due_deliveries(now: datetime) -> Select[Delivery]:
    """A receiver gets one call at a time, and an alert's ending never overtakes the alert."""
    earlier = aliased(Delivery)
    is_behind = exists().where(
        earlier.alert_id == Delivery.alert_id,
        earlier.webhook_id == Delivery.webhook_id,
        earlier.id < Delivery.id,
        earlier.status == "pending",
    )
    is_free = or_(Webhook.busy_until.is_(None), Webhook.busy_until <= now)
    return select(Delivery).join(Webhook).where(Delivery.next_attempt_at <= now, is_free, ~is_behind)


def markets_to_fit(db: Database, now: datetime) -> list[int]:
    with db.read() as session:
        markets = session.scalars(select(Market).order_by(Market.failures, Market.id))
        return [market.id for market in markets if market.fit_is_due(now) and _may_start(market, now)]


def analyses_to_run(db: Database, now: datetime) -> list[int]:
    """They wait for the model, of which they use the language and the polarities."""
    stale = Analysis.revision.is_distinct_from(Market.revision), func.coalesce(Analysis.not_before <= now, true())
    with db.read() as session:
        rows = session.execute(select(Analysis.id, Market).join(Market).where(*stale).order_by(Analysis.not_before))
        return [row_id for row_id, market in rows if not market.fit_is_due(now) or _follows_a_stream(market)]


def _follows_a_stream(market: Market) -> bool:
    """Fit after fit has ended with more to read, so there may never be a pause to wait for."""
    if market.unfitted_since is None or market.behind_since is None:
        return False
    return market.unfitted_since - market.behind_since >= _A_STREAM_LASTS


def _may_start(market: Market, now: datetime) -> bool:
    """Let a burst of writes settle, but never starve under a steady stream."""
    if market.retry_at and now < market.retry_at:
        return False
    if market.text_written_at is None or market.text_waiting_since is None:
        return True
    return now - market.text_written_at >= SETTLING_TIME or now - market.text_waiting_since >= LONGEST_WAIT
