from argparse import Namespace

from brandtide.runtime import now, open_database
from brandtide.terminal import show_json
from brandtide.views import show_ranking, tell_state
from service.markets.store import get_market
from service.paging import EVERYTHING
from service.scores.store import list_rankings
from service.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db, db.read() as session:
        market, label = get_market(session, arguments.market), arguments.slice
        if arguments.json:
            show_json(list_rankings(session, market, (label, label), EVERYTHING, now()))
        else:
            show_ranking(session, market, label)
        tell_state(session, market)
