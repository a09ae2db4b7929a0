from argparse import Namespace

from brandtide.runtime import from_options, open_database
from brandtide.terminal import show, show_json, show_table
from service.base.paging import Page
from service.base.settings import Settings
from service.base.words import counted
from service.records.markets import get_market
from service.results.attributes import AttributeQuery, list_attributes


def run(arguments: Namespace, settings: Settings) -> None:
    wanted = from_options(AttributeQuery, arguments)
    with open_database(settings) as db, db.read() as session:
        found = list_attributes(session, get_market(session, arguments.market), wanted)
    if arguments.json:
        show_json(Page(items=found))
        return
    if not found:
        show("No review has an attribute.")
    for each in found:
        rows = [[value.value, f"{value.reviews:,}"] for value in each.values]
        title = f"{each.name}: {counted(each.distinct, 'value')} in {counted(each.reviews)}"
        show_table(title, ["Value", "Reviews>"], rows)
