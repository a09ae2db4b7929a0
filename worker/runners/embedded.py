"""The embedded runner: a child process of `serve` for each queue, which asks the database what is due."""

from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import partial
from importlib import import_module

from service.base.database import connect
from service.base.settings import Settings
from worker.jobs import Queue, Worker
from worker.runners.compacting import keep_compacting
from worker.runners.pool import Pool
from worker.runners.processes import give_way, keep_beating, repeat, supervised
from worker.steps import STEPS, ready_work

_AT_ONCE: dict[Queue, int] = {"light": 8, "fit": 2, "analysis": 2}
_POLL_SECONDS: dict[Queue, float] = {"light": 0.1, "fit": 0.1, "analysis": 1}


def embedded_worker(settings: Settings) -> AbstractContextManager[None]:
    return supervised([partial(_work, settings, queue) for queue in _AT_ONCE], grace_seconds=2)


def _work(settings: Settings, queue: Queue) -> None:
    db = connect(settings.database)
    if queue == "analysis":
        give_way()
    elif queue == "light":
        keep_beating(db, "scheduler", "light")
        keep_compacting(db)
    else:
        keep_beating(db, "fit")
        import_module("worker.learning.rounds")  # takes seconds, which the first job should not wait for

    def start_all() -> None:
        with db.read() as session:
            ready = ready_work(session, [queue], datetime.now(UTC))
        for work in ready:
            pool.start(STEPS[work.step], work.subject)

    with Pool(Worker.of(db, settings), queue, _AT_ONCE[queue]) as pool:
        repeat("Looking for work", start_all, _POLL_SECONDS[queue])
