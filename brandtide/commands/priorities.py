from argparse import Namespace

from brandtide.ranking_view import tell_state
from brandtide.runtime import from_options, open_database
from brandtide.terminal import show_json
from brandtide.views import show_problems
from service.base.settings import Settings
from service.records.markets import get_market
from service.results.priorities import PriorityQuery, list_priorities
from service.results.problems.listing import ProblemQuery


def run(arguments: Namespace, settings: Settings) -> None:
    wanted = from_options(PriorityQuery, **{name: getattr(arguments, name) for name in PriorityQuery.model_fields})
    with open_database(settings) as db, db.read() as session:
        market = get_market(session, arguments.market)
        if arguments.json:
            show_json(list_priorities(session, market, wanted))
        else:
            show_problems(session, market, ProblemQuery(**dict(wanted), kind="complaint"), most=10)
        tell_state(session, market)
