"""What several commands need: the time, an open database, and a market brought up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from rich.progress import Progress, TaskID
from sqlalchemy.orm import Session

from brandtide.terminal import progress_bar, tell
from service.base.database import Database, connect
from service.base.errors import Invalid, NotFound, explain
from service.base.settings import Settings
from service.readings.topics import current_topics
from service.records.markets import Market, get_market

_Shape = TypeVar("_Shape", bound=BaseModel)


def now() -> datetime:
    return datetime.now(UTC)


@contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    db = connect(settings.database)
    try:
        db.migrate()
        yield db
    finally:
        db.engine.dispose()


def from_options(shape: type[_Shape], **options: Any) -> _Shape:
    """Validate options as the API would. Those that were not given take their defaults."""
    try:
        return shape(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise Invalid(explain(error.errors())) from None


def topic_id(session: Session, market: Market, given: str) -> int:
    """Take a topic's id or its name."""
    if given.isdecimal():
        return int(given)
    for topic in current_topics(session, market):
        if topic.name.casefold() == given.casefold():
            return topic.id
    raise NotFound(f"There is no topic named {given!r}. `brandtide topics --settings` lists them.")


def catch_up(db: Database, settings: Settings, name: str) -> None:
    """Run the steps that a market's results need, here and once. If a server's worker is at them, wait for it first."""
    from worker.jobs import Worker
    from worker.steps import STEPS

    with db.read() as session:
        market = get_market(session, name)
    worker = Worker.of(db, settings)
    labels = {"copies": "Finding copies", "read": "Reading the texts", "fit": "Finding topics", "erase": "Erasing"}
    for step, label in (labels | {"score": "Scoring", "index": "Indexing for search"}).items():
        with progress_bar(label, total=1) as (bar, task):
            replace(worker, on_progress=partial(_show_progress, bar, task)).finish(STEPS[step], market.id, now())


def _show_progress(bar: Progress, task: TaskID, done: float, doing: str | None) -> None:
    """What takes long is said in words too, since a log has no bar."""
    if doing and doing != bar.tasks[task].fields.get("doing"):
        tell(doing)
    bar.update(task, completed=done, doing=doing or bar.tasks[task].fields.get("doing"))
