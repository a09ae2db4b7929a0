"""Run one optional analysis. Its failure shows on that analysis alone."""

from datetime import datetime, timedelta
from importlib import import_module

from sqlalchemy import ColumnElement, and_, exists, or_
from sqlalchemy.orm import aliased

from service.base.work import Work, due
from service.records.markets import MODEL_STEPS
from service.results.analyses.state import Analysis
from worker.analyses.texts import Source
from worker.jobs import Job, Step, Superseded

_REST = 4  # times as long as it ran: under a steady stream, an analysis takes a fifth of a core at most
_A_STREAM_LASTS = timedelta(minutes=5)
_OTHER = aliased(Work)


def _is_due(now: datetime) -> ColumnElement[bool]:
    """Wait for the reader, whose language and polarities it uses, unless a stream leaves no pause to wait for."""
    is_busy = exists().where(_OTHER.market_id == Work.market_id, _OTHER.step.in_(MODEL_STEPS), due(now, _OTHER))
    return and_(due(now), or_(~is_busy, Work.waiting_since <= now - _A_STREAM_LASTS))


def _run(job: Job) -> None:
    with job.reading() as (session, _):
        if (analysis := session.get(Analysis, job.work.subject)) is None:
            raise Superseded
    job.shortfall = import_module(f"worker.analyses.{analysis.name}").run(Source(job), analysis.id)
    job.not_before = job.now + timedelta(seconds=(1 + _REST) * job.seconds)


STEP = Step("analyse", "analysis", _run, _is_due, subject="analysis")
