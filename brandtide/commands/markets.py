from argparse import Namespace

from brandtide.runtime import from_options, now, open_database
from brandtide.terminal import show_table
from service.admin.changes import change_market
from service.admin.markets import MarketChange
from service.admin.status import describe_market
from service.base.settings import Settings
from service.records.markets import all_markets, lock_market


def run(arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db:
        if arguments.rename:
            old, new = arguments.rename
            with db.write() as session:
                change_market(session, lock_market(session, old), from_options(MarketChange, name=new), now())
        with db.read() as session:
            markets = [describe_market(session, market, now()) for market in all_markets(session)]
    show_table("Markets", ["Market", "Reviews>", "By"], [[m.name, f"{m.reviews:,}", m.slice] for m in markets])
