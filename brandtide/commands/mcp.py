from argparse import Namespace

import anyio

from brandtide.runtime import now, open_database
from service.assistant.inquiry import Caller
from service.assistant.protocol import serve_stdio
from service.base.keys import FULL_ACCESS, Access
from service.base.logs import configure_logging
from service.base.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    configure_logging()
    access = FULL_ACCESS if arguments.edits else Access(("read",), market_ids=None)
    with open_database(settings) as db:

        def after_an_edit(market: str) -> None:
            from brandtide.catching_up import catch_up  # no worker may be running

            catch_up(db, settings, market)

        anyio.run(serve_stdio, Caller(db, access, now, settings.url, after_an_edit))
