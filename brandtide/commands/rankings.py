from argparse import Namespace

from brandtide.ranking_view import show_ranking, tell_state
from brandtide.runtime import now, open_database
from brandtide.terminal import show_json
from service.base.settings import Settings
from service.records.markets import get_market
from service.results.ranking import ranking_in


def run(arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db, db.read() as session:
        market, label = get_market(session, arguments.market), arguments.slice
        if arguments.json:
            show_json(ranking_in(session, market, label, now()))
        else:
            show_ranking(session, market, label)
        tell_state(session, market)
