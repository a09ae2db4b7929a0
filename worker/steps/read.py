"""Give each text its polarity, and let the reader learn from each slice that has closed."""

from service.base.work import want
from service.readings.fits import language_of
from service.records.indexing import follow_language
from worker.jobs import Job, Step, due_and_settled


def _run(job: Job) -> None:
    from worker.learning.reader import ReaderRound

    ReaderRound.run(job)
    with job.writing(progress=1) as (session, market):
        want(session, "fit", market.id, job.now)
        follow_language(session, market, language_of(session, market), job.now)


STEP = Step("read", "fit", _run, due_and_settled)
