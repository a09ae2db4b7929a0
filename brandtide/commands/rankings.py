from argparse import Namespace

from brandtide.ranking_view import show_ranking, viewing
from brandtide.runtime import now
from brandtide.terminal import show_json
from service.base.settings import Settings
from service.results.ranking import ranking_in


def run(arguments: Namespace, settings: Settings) -> None:
    with viewing(arguments, settings) as (session, market):
        if arguments.json:
            show_json(ranking_in(session, market, arguments.slice, now()))
        else:
            show_ranking(session, market, arguments.slice)
