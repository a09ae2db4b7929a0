"""One attempt at a market's fit: its lock, and the back-off when it keeps failing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from sqlalchemy import update
from sqlalchemy.orm import Session

from service.base.database import Database
from service.records.markets import Market

_FIRST_RETRY = timedelta(seconds=5)
_LONGEST_RETRY = timedelta(hours=1)
_DIED = "The worker died during the fit, most often for lack of memory."


class Superseded(Exception):
    """The market was deleted, or is to be rebuilt, so the work in hand is of no use."""


def lock_generation(session: Session, market_id: int, generation: int) -> Market:
    market = _locked(session, market_id)
    if market is None or market.generation != generation:
        raise Superseded
    return market


@contextmanager
def attempt(db: Database, market_id: int, now: datetime, *, wait: bool) -> Iterator[None]:
    """Be the one who fits this market. Raises Busy if another is at it and `wait` is off."""
    with db.lock(f"fit-{market_id}", wait=wait):
        with db.write() as session:
            if market := _locked(session, market_id):
                if market.fitting:  # we hold the lock, so whoever set this is gone
                    _note_failure(market, _DIED, now)
                market.fitting, market.progress, market.text_waiting_since = True, 0, None
        failure, began = None, time.monotonic()
        try:
            yield
        except Superseded:
            pass
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in a Rust library is no Exception
            failure = describe_failure(error)
            raise
        finally:
            with db.write() as session:
                if market := _locked(session, market_id):
                    market.fitting = False
                    market.fit_runs += 1
                    market.fit_seconds += (seconds := time.monotonic() - began)
                    if failure:
                        _note_failure(market, failure, now + timedelta(seconds=int(seconds)))


def forgive_interruptions(db: Database) -> None:
    """Call when the service starts: a fit that a restart cut short has not failed."""
    with db.write() as session:
        session.execute(update(Market).where(Market.fitting).values(fitting=False))


def describe_failure(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0][:300]


def retry_after(failures: int) -> timedelta:
    return min(_FIRST_RETRY * (1 << min(failures, 20)), _LONGEST_RETRY)


def _locked(session: Session, market_id: int) -> Market | None:
    return session.get(Market, market_id, with_for_update=True)


def _note_failure(market: Market, reason: str, now: datetime) -> None:
    market.retry_at = now + retry_after(market.failures)
    market.failures += 1
    market.last_error = reason
