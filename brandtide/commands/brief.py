from argparse import Namespace

from brandtide.ranking_view import tell_state
from brandtide.runtime import from_options, now, open_database
from brandtide.terminal import show, show_json
from service.base.settings import Settings
from service.records.markets import get_market
from service.results.brief.schemas import BriefChoice
from service.results.brief.writing import write_brief


def run(arguments: Namespace, settings: Settings) -> None:
    choice = from_options(BriefChoice, **{name: getattr(arguments, name) for name in BriefChoice.model_fields})
    with open_database(settings) as db, db.read() as session:
        brief = write_brief(session, market := get_market(session, arguments.market), choice, now())
        if arguments.json:
            show_json(brief)
        else:
            show(brief.headline)
            for section in brief.sections:
                show(f"\n{section.title}")
                for line in section.lines:
                    show(f"- {line.text}" + f"\n  “{line.quote}”" * bool(line.quote))
        tell_state(session, market)
