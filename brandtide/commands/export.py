import sys
from argparse import Namespace

from brandtide.ranking_view import tell_state
from brandtide.runtime import from_options, now, open_database
from service.base.settings import Settings
from service.outbound.exports.schemas import ExportFilter, Format
from service.outbound.exports.writing import export
from service.records.markets import get_market


def run(arguments: Namespace, settings: Settings) -> None:
    wanted = from_options(ExportFilter, arguments, rival=arguments.rivals)
    form: Format = "json" if arguments.json else "csv"
    with open_database(settings) as db:
        sys.stdout.buffer.writelines(
            map(str.encode, export(db, arguments.market, arguments.subject, form, wanted, now()))
        )
        sys.stdout.buffer.flush()
        with db.read() as session:
            tell_state(session, get_market(session, arguments.market))
