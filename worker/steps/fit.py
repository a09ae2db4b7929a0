"""Find the topics of each text that has been read, and let the topic model learn from the same slices as the reader."""

from datetime import datetime

from sqlalchemy import ColumnElement, and_, exists
from sqlalchemy.orm import aliased

from service.base.work import Work, due
from worker.jobs import Job, Step


def _is_due(now: datetime) -> ColumnElement[bool]:
    """Wait until the reader has done what was wanted by then. Under a stream, it never quite catches up."""
    reading = aliased(Work)
    is_behind = exists().where(
        reading.step == "read", reading.subject == Work.subject, reading.waiting_since <= Work.waiting_since
    )
    return and_(due(now), ~is_behind)


def _run(job: Job) -> None:
    from worker.learning.topics import TopicRound

    TopicRound.run(job)


STEP = Step("fit", "fit", _run, _is_due)
