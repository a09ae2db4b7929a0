"""Find the copies among the reviews that an earlier release stored. A new review is checked as it is stored."""

from service.records.writing import key_older_reviews
from worker.jobs import Job, Step


def _run(job: Job) -> None:
    while True:
        with job.writing() as (session, market):
            if not key_older_reviews(session, market, job.now):
                return


STEP = Step("copies", "light", _run)
