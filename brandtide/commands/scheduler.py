from argparse import Namespace

from brandtide.runtime import open_database
from service.base.logs import configure_logging
from service.base.settings import Settings
from worker.runners.broker import Broker
from worker.runners.processes import exit_on_sigterm
from worker.runners.scheduler import run_scheduler


def run(_: Namespace, settings: Settings) -> None:
    broker = Broker(settings.broker_url)
    exit_on_sigterm()
    configure_logging()
    with open_database(settings) as db:
        run_scheduler(db, broker)
