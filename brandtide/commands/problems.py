from argparse import Namespace

from brandtide.editing import chosen_edit, edit_and_list, show_preview
from brandtide.ranking_view import viewing
from brandtide.runtime import from_options, topic_id
from brandtide.terminal import figure, show, show_json, show_table
from brandtide.views import show_problems
from service.admin.defining import ProblemToTry
from service.base.paging import EVERYTHING
from service.base.settings import Settings
from service.results.problems.detail import ProblemDetail, get_problem
from service.results.problems.listing import ProblemQuery, list_problems
from service.results.splits import Count

_SLICES = 12


def run(arguments: Namespace, settings: Settings) -> None:
    if arguments.preview:
        show_preview(from_options(ProblemToTry, sentence=arguments.preview, kind=arguments.kind), arguments, settings)
        return
    if chosen_edit(arguments) or arguments.settings:
        edit_and_list("problem", arguments, settings)
        return
    wanted = from_options(ProblemQuery, arguments)
    with viewing(arguments, settings) as (session, market):
        if arguments.problem:
            one = get_problem(session, market, topic_id(session, market, arguments.problem, "problem"), wanted)
            (show_json if arguments.json else _show_one)(one)
        elif arguments.json:
            show_json(list_problems(session, market, wanted, EVERYTHING))
        else:
            show_problems(session, market, wanted)


def _show_one(problem: ProblemDetail) -> None:
    show("\n".join([f"{problem.name}: {problem.summary}.", *(f'  "{quote.text}"' for quote in problem.quotes), ""]))
    if problem.before_fix and problem.since_fix:
        before, since = (figure(each.rate, ".1%") for each in (problem.before_fix, problem.since_fix))
        show(f"Fixed on {problem.fixed_on}: its rate was {before} before, and is {since} since.\n")
    rows = [[each.slice, *_cells(each), figure(each.rivals_rate, ".1%")] for each in problem.slices[-_SLICES:]]
    show_table("Of late", ["Slice", "Reviews>", "Rate>", "Rivals>"], rows)
    if rows := [[name, each.value, *_cells(each)] for name, values in problem.by_name for each in values]:
        show_table("Where it sits", ["", "", "Reviews>", "Rate>"], rows)
    if problem.stands_out:
        show(problem.stands_out.text)


def _cells(count: Count) -> list[str]:
    return [f"{count.reviews:,}", figure(count.rate, ".1%")]
