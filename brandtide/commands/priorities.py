from argparse import Namespace

from brandtide.ranking_view import viewing
from brandtide.runtime import from_options
from brandtide.terminal import show_json
from brandtide.views import show_problems
from service.base.settings import Settings
from service.results.priorities import PriorityQuery, list_priorities
from service.results.problems.listing import ProblemQuery


def run(arguments: Namespace, settings: Settings) -> None:
    wanted = from_options(PriorityQuery, arguments)
    with viewing(arguments, settings) as (session, market):
        if arguments.json:
            show_json(list_priorities(session, market, wanted))
        else:
            show_problems(session, market, ProblemQuery(**dict(wanted), kind="complaint"), most=10)
