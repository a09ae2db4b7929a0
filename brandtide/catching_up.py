"""Bring a market's results up to date within a command."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from rich.progress import Progress, TaskID

from brandtide.runtime import now, open_database
from brandtide.terminal import progress_bar, tell
from service.base.database import Database
from service.base.settings import Settings
from service.records.indexing import is_far_behind
from service.records.markets import get_market
from worker.cores import usable_cores
from worker.jobs import Worker
from worker.runners.processes import beside
from worker.steps import STEPS

_LABELS = {
    "copies": "Finding copies",
    "read": "Reading the texts",
    "fit": "Finding topics",
    "erase": "Erasing",
    "score": "Scoring",
    "index": "Indexing for search",
}
_GRACE_SECONDS = 5


def catch_up(db: Database, settings: Settings, name: str) -> None:
    """Run the steps that a market's results need, here and once. If a server's worker is at them, wait for it first."""
    with db.read() as session:
        market = get_market(session, name)
        has_help = usable_cores() > 1 and is_far_behind(session, market)
    worker = Worker.of(db, settings)
    with beside(partial(_index, settings, market.id), _GRACE_SECONDS) if has_help else nullcontext():
        for step, label in _LABELS.items():
            with progress_bar(label, total=1) as (bar, task):
                replace(worker, on_progress=partial(_show_progress, bar, task)).finish(STEPS[step], market.id, now())


def _index(settings: Settings, market_id: int) -> None:
    with open_database(settings) as db:
        Worker.of(db, settings).finish(STEPS["index"], market_id, now())


def _show_progress(bar: Progress, task: TaskID, done: float, doing: str | None) -> None:
    """What takes long is said in words too, since a log has no bar."""
    if doing and doing != bar.tasks[task].fields.get("doing"):
        tell(doing)
    bar.update(task, completed=done, doing=doing or bar.tasks[task].fields.get("doing"))
