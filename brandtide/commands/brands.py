from argparse import Namespace

from sqlalchemy.orm import Session

from brandtide.catching_up import catch_up
from brandtide.runtime import from_options, now, open_database
from brandtide.terminal import show_json, show_table
from service.admin.brands import BrandChange, NewAlias, add_alias, list_brands, remove_alias, rename_brand
from service.base.paging import EVERYTHING
from service.base.settings import Settings
from service.records.brands import get_brand
from service.records.markets import Market, get_market, lock_market


def run(arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db:
        if arguments.rename or arguments.merge or arguments.split:
            with db.write() as session:
                _change(session, lock_market(session, arguments.market), arguments)
            catch_up(db, settings, arguments.market)
        with db.read() as session:
            page = list_brands(session, get_market(session, arguments.market), EVERYTHING)
    if arguments.json:
        show_json(page)
    else:
        rows = [
            [each.name, f"{each.reviews:,}", ", ".join(each.aliases), ", ".join(each.similar)] for each in page.items
        ]
        show_table(f"Brands of {arguments.market}", ["Brand", "Reviews>", "Aliases", "Perhaps the same as"], rows)


def _change(session: Session, market: Market, arguments: Namespace) -> None:
    if arguments.rename:
        old, new = arguments.rename
        rename_brand(session, market, get_brand(session, market, old), from_options(BrandChange, name=new).name, now())
    elif arguments.merge:
        alias, brand = arguments.merge
        add_alias(session, market, get_brand(session, market, brand), from_options(NewAlias, alias=alias).alias, now())
    else:
        remove_alias(session, market, get_brand(session, market, arguments.split), arguments.split, now())
