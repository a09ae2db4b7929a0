from argparse import Namespace

from brandtide.runtime import open_database
from brandtide.terminal import progress_bar, tell
from service.admin.backup import restore
from service.base.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db, progress_bar("Restoring", total=None) as (bar, task):
        summary = restore(db, arguments.file, lambda rows: bar.advance(task, rows))
    tell(f"Restored {summary} from {arguments.file}.")
