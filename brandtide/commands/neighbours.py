from argparse import Namespace

from brandtide.analysing import analysed, show_findings
from brandtide.runtime import from_options
from brandtide.terminal import figure
from service.base.paging import EVERYTHING
from service.base.settings import Settings
from service.results.analyses.neighbours import list_neighbours
from service.results.analyses.state import Subject


def run(arguments: Namespace, settings: Settings) -> None:
    with analysed("neighbours", arguments, settings) as (session, market):
        found = list_neighbours(session, market, from_options(Subject, arguments), EVERYTHING)
    rows = [
        [
            f"{each.product} ({each.brand})" if each.product else each.brand,
            f"{each.distance:.3f}",
            figure(each.score_gap),
            "; ".join(map(", ".join, each.themes)),
        ]
        for each in found.items
    ]
    title = f"Talked about as {arguments.product or arguments.brand} is"
    show_findings(found, arguments, [(title, ["Neighbour", "Distance>", "Score gap>", "Shared themes"], rows)])
