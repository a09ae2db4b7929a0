"""Take the words that only deleted texts held out of the models and the results, without a rebuild."""

from worker.jobs import Job, Step, due_and_settled


def _run(job: Job) -> None:
    from worker.erasing import erase

    erase(job)


STEP = Step("erase", "fit", _run, due_and_settled)
