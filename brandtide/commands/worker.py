import signal
from argparse import Namespace

from brandtide.runtime import open_database
from service.base.logs import configure_logging
from service.base.settings import Settings
from worker.runners.broker import Broker
from worker.runners.celery import celery_workers
from worker.runners.processes import exit_on_sigterm


def run(arguments: Namespace, settings: Settings) -> None:
    Broker(settings.broker_url)  # refuse now, rather than in every child
    exit_on_sigterm()
    configure_logging()
    with open_database(settings), celery_workers(settings, arguments.queue or ("fit", "light"), arguments.fits):
        while True:
            signal.pause()
