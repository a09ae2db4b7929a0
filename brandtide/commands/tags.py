from argparse import Namespace

from brandtide.analysing import analysed, show_findings
from brandtide.runtime import from_options, open_database
from brandtide.terminal import figure
from service.base.paging import EVERYTHING
from service.base.settings import Settings
from service.records.markets import lock_market
from service.results.analyses.state import Subject
from service.results.analyses.tags import MarkedPhrase, list_tags, mark_phrase


def run(arguments: Namespace, settings: Settings) -> None:
    marks = {"generic": arguments.generic, "incoherent": arguments.incoherent, None: arguments.unmark}
    with open_database(settings) as db, db.write() as session:
        for mark, phrases in marks.items():
            for phrase in phrases:
                marked = from_options(MarkedPhrase, phrase=phrase, mark=mark)
                mark_phrase(session, lock_market(session, arguments.market), marked)
    with analysed("tags", arguments, settings) as (session, market):
        found = list_tags(session, market, from_options(Subject, arguments), EVERYTHING)
    rows = [[tag.phrase, f"{tag.reviews:,}", figure(tag.sentiment)] for tag in found.items]
    title = f"Tags of {arguments.product or arguments.brand or market.name}, with sentiment from -1 to 1"
    show_findings(found, arguments, [(title, ["Tag", "Reviews>", "Sentiment>"], rows)])
