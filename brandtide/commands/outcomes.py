from argparse import Namespace
from itertools import groupby

from brandtide.analysing import analysed, show_findings
from service.base.paging import EVERYTHING
from service.base.settings import Settings
from service.results.analyses.outcomes import ThemeOut, list_outcomes


def run(arguments: Namespace, settings: Settings) -> None:
    with analysed("outcomes", arguments, settings) as (session, market):
        found = list_outcomes(session, market, arguments.response, EVERYTHING)
    show_findings(
        found, arguments, (_table(list(themes)) for _, themes in groupby(found.items, lambda each: each.response))
    )


def _table(themes: list[ThemeOut]) -> tuple[str, list[str], list[list[str]]]:
    first = themes[0]
    level, change = f",.{first.decimals}f", f"+,.{first.decimals}f"
    title = (
        f"Themes and {first.response}, whose mean is {first.mean:{level}}. This is association, not cause.\n"
        f"Typical error in {first.held_out_reviews:,} held-out reviews: {first.held_out_error**0.5:{level}}, "
        f"against {first.error_of_the_mean**0.5:{level}} for the mean."
        f"{' So the texts say next to nothing about it.' * first.says_nothing}"
    )
    rows = [
        [
            ", ".join(each.words),
            f"{each.share:.0%}",
            *(f"{size:{change}}" for size in (each.coefficient, each.low, each.high)),
        ]
        for each in themes
    ]
    return title, ["Theme", "Share>", "Coefficient>", "95% from>", "To>"], rows
