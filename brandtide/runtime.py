"""What several commands need: the time, an open database, and a market brought up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from brandtide.terminal import progress_bar
from service.base.database import Database, connect
from service.base.errors import Invalid, explain
from service.base.settings import Settings
from service.records.markets import get_market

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


def catch_up(db: Database, settings: Settings, name: str) -> None:
    """Run the worker's steps here, once. If a server's worker is at them, wait for it first."""
    from worker.scoring import update_scores

    with db.read() as session:
        market = get_market(session, name)
    if market.fit_is_due(now()):
        with progress_bar("Fitting the model", total=1) as (bar, task):
            from worker.devices import pick_device  # torch takes seconds to load
            from worker.fitting import advance_market

            device = pick_device(settings.device)
            advance_market(
                db, market.id, device, now(), wait=True, report=lambda done: bar.update(task, completed=done)
            )
    update_scores(db, market.id, now(), wait=True)
