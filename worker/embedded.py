"""The embedded runner: child processes of `serve` that loop over the steps. Analyses have one of their own."""

import threading
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import partial
from importlib import import_module

from service.base.database import Database, connect
from service.base.settings import Settings
from worker.processes import supervised
from worker.steps import DUE, Step, Steps, give_way, keep_beating, repeat

_POLL_SECONDS = 0.3


def embedded_worker(settings: Settings) -> AbstractContextManager[None]:
    return supervised([partial(_work, settings), partial(_analyse, settings)], grace_seconds=2)


def _work(settings: Settings) -> None:
    db = connect(settings.database)
    loop = partial(_loop, db, Steps(db, settings))
    keep_beating(db, "scheduler", "fit", "light")
    for step in ("score", "deliver"):
        threading.Thread(target=loop, args=(step,), daemon=True).start()
    import_module("worker.fitting")  # takes seconds, which the first fit should not wait for
    loop("fit")


def _analyse(settings: Settings) -> None:
    give_way()
    db = connect(settings.database)
    _loop(db, Steps(db, settings), "analyse")


def _loop(db: Database, steps: Steps, step: Step) -> None:
    def take_all() -> None:
        for row_id in DUE[step](db, datetime.now(UTC)):
            steps.take(step, row_id)

    repeat("Looking for work", take_all, _POLL_SECONDS)
