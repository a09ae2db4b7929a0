"""Give each text its polarity, and let the reader learn from each slice that has closed."""

from service.base.work import want
from worker.jobs import Job, Step, due_and_settled
from worker.parsing import wait_for_parse


def _run(job: Job) -> None:
    from worker.learning.reader import ReaderRound

    wait_for_parse(job)
    ReaderRound.run(job)
    with job.writing(progress=1) as (session, market):
        want(session, "fit", market.id, job.now)


STEP = Step("read", "fit", _run, due_and_settled)
