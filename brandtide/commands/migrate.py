from argparse import Namespace

from brandtide.runtime import open_database
from brandtide.terminal import tell
from service.base.settings import Settings


def run(_: Namespace, settings: Settings) -> None:
    with open_database(settings):
        tell("The database's schema is up to date.")
