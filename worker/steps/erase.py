"""Take the words that only deleted texts held out of the lexicon, the models and the results, without a rebuild."""

from service.base.compaction import want_compaction
from worker.jobs import Job, Step, due_and_settled
from worker.parsing import wait_for_parse


def _run(job: Job) -> None:
    from worker.erasing import erase

    wait_for_parse(job)
    erase(job)
    with job.db.write() as session:
        want_compaction(session)


STEP = Step("erase", "fit", _run, due_and_settled)
