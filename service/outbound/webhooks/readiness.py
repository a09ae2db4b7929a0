"""Half-loaded data must not be sent."""

from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from service.base.work import work_of
from service.records.imports import is_importing
from service.records.markets import MODEL_STEPS, Market

PAUSE_IN_LOADING = timedelta(seconds=20)
_LONGEST_HOLD = timedelta(hours=6)


def holds_digest(session: Session, market: Market, queued_at: datetime, now: datetime) -> bool:
    """Only an import can hold it for long, so that neither a steady stream nor a broken step keeps it for ever."""
    if is_importing(session, market, now):
        return True
    if now - queued_at >= _LONGEST_HOLD:
        return False
    if market.backfilled_at and now - market.backfilled_at < PAUSE_IN_LOADING:
        return True
    works = [work for work in work_of(session, market.id) if not work.failures]
    written_at = max(queued_at, market.backfilled_at or queued_at)
    is_unread = any(
        work.step in MODEL_STEPS and work.waiting_since and work.waiting_since <= written_at for work in works
    )
    return is_unread or any(work.step in ("backfill", "score") and work.is_due(now) for work in works)
