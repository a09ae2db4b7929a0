from datetime import datetime

from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from service.alerts.settings import change_alert_settings
from service.analyses.store import choose_analyses
from service.errors import Conflict, NotFound
from service.markets.schemas import NewMarket
from service.markets.tables import Market


def create_market(session: Session, new: NewMarket) -> Market:
    market = new.as_row()
    session.add(market)
    flush_name(session, new.name)
    change_alert_settings(session, market, new.alerts)
    choose_analyses(session, market, new.analyses)
    return market


def flush_name(session: Session, name: str) -> None:
    try:
        session.flush()
    except IntegrityError:
        raise Conflict(f"There is already a market named {name!r}.") from None


def find_market(session: Session, name: str) -> Market | None:
    return session.scalar(select(Market).where(Market.name == name))


def all_markets(session: Session) -> list[Market]:
    return list(session.scalars(select(Market).order_by(Market.name)))


def get_market(session: Session, name: str) -> Market:
    return _found(find_market(session, name), name)


def lock_market(session: Session, name: str) -> Market:
    """Begin every write with this: a market's writes take turns."""
    return _found(session.scalar(select(Market).where(Market.name == name).with_for_update()), name)


def delete_market(session: Session, market: Market) -> None:
    session.execute(delete(Market).where(Market.id == market.id))


def request_rebuild(market: Market, now: datetime) -> None:
    """Have the model fitted afresh. Its present results are served until then."""
    market.generation += 1
    market.failures, market.retry_at = 0, None
    note_text_write(market, now)


def note_text_write(market: Market, now: datetime) -> None:
    market.text_revision += 1
    market.text_written_at = now
    market.text_waiting_since = market.text_waiting_since or now
    market.unfitted_since = market.unfitted_since or now
    market.behind_since = market.behind_since or now


def _found(market: Market | None, name: str) -> Market:
    if market is None:
        raise NotFound(f"There is no market named {name[:80]!r}.")
    return market
