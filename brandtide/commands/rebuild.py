from argparse import Namespace

from brandtide.catching_up import catch_up
from brandtide.ranking_view import show_ranking, tell_state
from brandtide.runtime import now, open_database
from brandtide.terminal import show_json
from service.admin.status import describe_market
from service.base.settings import Settings
from service.records.markets import get_market, lock_market, request_rebuild


def run(arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db:
        with db.write() as session:
            request_rebuild(session, lock_market(session, arguments.market), now())
        catch_up(db, settings, arguments.market)
        with db.read() as session:
            market = get_market(session, arguments.market)
            if arguments.json:
                show_json(describe_market(session, market, now()))
            else:
                show_ranking(session, market)
                tell_state(session, market)
