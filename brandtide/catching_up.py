"""Bring a market's results up to date within a command."""

import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from importlib import import_module

from rich.progress import Progress, TaskID

from brandtide.runtime import now
from brandtide.terminal import progress_bar, tell
from model.text.languages import language
from model.text.words import analyse
from service.base.database import Database, connect
from service.base.settings import Settings
from service.records.markets import find_market, get_market
from worker.cores import usable_cores
from worker.jobs import Worker
from worker.runners.processes import beside
from worker.steps import STEPS, ready_work

_LABELS = {
    "backfill": "Upgrading",
    "parse": "Parsing the texts",
    "read": "Reading the texts",
    "fit": "Finding topics",
    "erase": "Erasing",
    "score": "Scoring",
    "index": "Indexing for search",
}
_GRACE_SECONDS = 30  # for the batches in hand. A parser that had to be killed would count as a failure.
_POLL_SECONDS = 0.05


def score_from_stars(db: Database, settings: Settings, name: str) -> None:
    """Rank the brands, without waiting for any model."""
    _finish(db, settings, name, ["backfill", "score"])


def catch_up(db: Database, settings: Settings, name: str) -> None:
    """Run the steps that a market's results need, here and once. If a server's worker is at them, wait for it first."""
    _finish(db, settings, name, _LABELS)


def parsing_meanwhile(settings: Settings, name: str, code: str) -> AbstractContextManager[None]:
    """Have another core parse and index the market's texts as they are stored. `code` is their likely language."""
    return beside(partial(_keep_parsing, settings, name, code), _GRACE_SECONDS) if usable_cores() > 1 else nullcontext()


def load_models() -> None:
    """It takes a second, which is better spent while another process parses."""
    import_module("worker.learning.topics")


def _finish(db: Database, settings: Settings, name: str, steps: Iterable[str]) -> None:
    with db.read() as session:
        market = get_market(session, name)
    worker = Worker.of(db, settings)
    for step in steps:
        with progress_bar(_LABELS[step], total=1) as (bar, task):
            replace(worker, on_progress=partial(_show_progress, bar, task)).finish(STEPS[step], market.id, now())


def _keep_parsing(settings: Settings, name: str, code: str) -> None:
    worker = Worker.of(db := connect(settings.database), settings)
    analyse("warm", language(code))  # loads its dictionary
    while True:
        with db.read() as session:
            market, works = find_market(session, name), ready_work(session, ["light"], now())
        ready = {work.step for work in works if market and work.subject == market.id}
        if market and ready & {"parse", "index"}:
            worker.finish(STEPS["parse" if "parse" in ready else "index"], market.id, now())
        else:
            time.sleep(_POLL_SECONDS)


def _show_progress(bar: Progress, task: TaskID, done: float, doing: str | None) -> None:
    """What takes long is said in words too, since a log has no bar."""
    if doing and doing != bar.tasks[task].fields.get("doing"):
        tell(doing)
    bar.update(task, completed=done, doing=doing or bar.tasks[task].fields.get("doing"))
