"""Find the topics of each text that has been read, and let the topic model learn from the same slices as the reader."""

from datetime import datetime

from sqlalchemy import ColumnElement, and_, exists
from sqlalchemy.orm import aliased

from service.base.work import Work, due
from worker.jobs import Job, Step

_OTHER = aliased(Work)
_READER_IS_BEHIND = exists().where(
    _OTHER.step == "read", _OTHER.subject == Work.subject, _OTHER.waiting_since <= Work.waiting_since
)


def _is_due(now: datetime) -> ColumnElement[bool]:
    """Wait until the reader has done what was wanted by then. Under a stream, it never quite catches up."""
    return and_(due(now), ~_READER_IS_BEHIND)


def _run(job: Job) -> None:
    from worker.learning.topics import TopicRound

    TopicRound.run(job)


STEP = Step("fit", "fit", _run, _is_due)
