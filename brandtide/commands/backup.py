from argparse import Namespace

from brandtide.runtime import open_database
from brandtide.terminal import progress_bar, tell
from service.operations.backup import back_up
from service.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db, progress_bar("Backing up", total=None) as (bar, task):
        summary = back_up(db, arguments.file, lambda rows: bar.advance(task, rows))
    tell(f"Wrote {summary} to {arguments.file}.")
