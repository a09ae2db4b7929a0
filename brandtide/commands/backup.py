from argparse import Namespace
from pathlib import Path

from brandtide.runtime import open_database
from brandtide.terminal import progress_bar, tell
from service.admin.backup import back_up
from service.base.errors import NotFound
from service.base.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    if not settings.database_url and not Path(str(settings.database.database)).exists():
        raise NotFound(f"There is no database in {settings.home}, and BRANDTIDE_DATABASE_URL is not set.")
    with open_database(settings) as db, progress_bar("Backing up", total=None) as (bar, task):
        summary = back_up(db, arguments.file, lambda rows: bar.advance(task, rows))
    tell(f"Wrote {summary} to {arguments.file}.")
