import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brandtide.runtime import open_database
from brandtide.terminal import progress_bar, tell
from service.admin.backup import back_up
from service.base.errors import NotFound
from service.base.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    if not settings.database_url and not Path(str(settings.database.database)).exists():
        raise NotFound(f"There is no database in {settings.home}, and BRANDTIDE_DATABASE_URL is not set.")
    with (
        _unwinding_on_sigterm(),
        open_database(settings, migrate=False) as db,
        progress_bar("Backing up", total=None) as (bar, task),
    ):
        summary = back_up(db, arguments.file, lambda rows: bar.advance(task, rows))
    tell(f"Wrote {summary} to {arguments.file}.")


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """By default, SIGTERM ends the process before it can remove a partial file."""
    former = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, former)
