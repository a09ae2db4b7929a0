from argparse import Namespace

from brandtide.ranking_view import viewing
from brandtide.runtime import from_options, now
from brandtide.terminal import show, show_json
from service.base.settings import Settings
from service.results.brief.schemas import BriefChoice
from service.results.brief.writing import write_brief


def run(arguments: Namespace, settings: Settings) -> None:
    choice = from_options(BriefChoice, arguments)
    with viewing(arguments, settings) as (session, market):
        brief = write_brief(session, market, choice, now())
        if arguments.json:
            show_json(brief)
        else:
            show(brief.headline)
            for section in brief.sections:
                show(f"\n{section.title}")
                for line in section.lines:
                    show(f"- {line.text}" + f"\n  “{line.quote}”" * bool(line.quote))
