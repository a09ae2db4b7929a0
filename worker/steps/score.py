"""Bring scores and alerts up to date, in one commit. No model holds it up."""

from service.records.slices import stale_since
from service.results.updating import work_out
from worker.jobs import Job, Step


def _run(job: Job) -> None:
    with job.reading() as (session, market):
        update = work_out(session, market, stale_since(session, market, job.work.done), job.now)
    with job.writing() as (session, market):
        update.store(session, market, job.now)
    job.due_at = update.good_until


STEP = Step("score", "light", _run)
