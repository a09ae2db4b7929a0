"""Queue the digests whose week or month has ended, in the transaction that moves their webhooks on to the next."""

from service.outbound.webhooks.digests import queue_due_digests
from worker.jobs import Job, Step


def _run(job: Job) -> None:
    with job.writing() as (session, market):
        job.due_at = queue_due_digests(session, market, job.now)


STEP = Step("digest", "light", _run)
