"""Give each text its polarity, and let the reader learn from each slice that has closed."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, and_, or_

from service.base.work import Work, due, want
from worker.jobs import Job, Step

SETTLING_TIME = timedelta(seconds=2)
LONGEST_WAIT = timedelta(seconds=20)


def _is_due(now: datetime) -> ColumnElement[bool]:
    """Let a burst of writes settle, but never starve under a steady stream."""
    has_waited = Work.wanted_at <= now - SETTLING_TIME, Work.waiting_since <= now - LONGEST_WAIT
    return and_(due(now), or_(Work.waiting_since.is_(None), *has_waited))


def _run(job: Job) -> None:
    from worker.learning.reader import ReaderRound

    ReaderRound.run(job)
    with job.writing(progress=1) as (session, market):
        want(session, "fit", market.id, job.now)


STEP = Step("read", "fit", _run, _is_due)
