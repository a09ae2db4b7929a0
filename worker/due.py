"""The database says what is due. There is no job table."""

from datetime import datetime, timedelta

from sqlalchemy import select

from service.database import Database
from service.markets.tables import Market

SETTLING_TIME = timedelta(seconds=2)
LONGEST_WAIT = timedelta(seconds=20)


def markets_to_score(db: Database) -> list[int]:
    with db.read() as session:
        return list(session.scalars(select(Market.id).where(Market.revision != Market.scored_revision)))


def markets_to_fit(db: Database, now: datetime) -> list[int]:
    with db.read() as session:
        markets = session.scalars(select(Market).order_by(Market.failures, Market.id))
        return [market.id for market in markets if market.fit_is_due(now) and _may_start(market, now)]


def _may_start(market: Market, now: datetime) -> bool:
    """Let a burst of writes settle, but never starve under a steady stream."""
    if market.retry_at and now < market.retry_at:
        return False
    if market.text_written_at is None or market.text_waiting_since is None:
        return True
    return now - market.text_written_at >= SETTLING_TIME or now - market.text_waiting_since >= LONGEST_WAIT
