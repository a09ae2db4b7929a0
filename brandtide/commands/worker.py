import signal
from argparse import Namespace

from brandtide.runtime import open_database
from service.operations.logs import configure_logging
from service.settings import Settings
from worker.celery_runner import celery_workers
from worker.processes import exit_on_sigterm


def run(arguments: Namespace, settings: Settings) -> None:
    workers = celery_workers(settings, arguments.queue or ("fit", "light"), arguments.fits)
    exit_on_sigterm()
    configure_logging()
    with open_database(settings), workers:
        while True:
            signal.pause()
