from argparse import Namespace

from brandtide.catching_up import catch_up
from brandtide.runtime import now, open_database
from brandtide.terminal import show_json, show_table, tell
from service.admin.undoing import undo_import
from service.base.paging import EVERYTHING
from service.base.settings import Settings
from service.intake.imports.listing import list_imports
from service.records.markets import get_market


def run(arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db:
        if arguments.undo is not None:
            undone = undo_import(db, arguments.market, arguments.undo, now)
            tell(f"Import {undone.id} ({', '.join(undone.files)}). {undone.detail}")
            catch_up(db, settings, arguments.market)
        with db.read() as session:
            page = list_imports(session, get_market(session, arguments.market), EVERYTHING, now())
    if arguments.json:
        show_json(page)
    else:
        rows = [
            [
                str(each.id),
                f"{each.started_at:%F %R}",
                ", ".join(each.files),
                each.brand or "",
                each.state,
                each.detail or "",
            ]
            for each in page.items
        ]
        show_table(f"Imports into {arguments.market}", ["Id>", "Began (UTC)", "Files", "Brand", "State", "Rows"], rows)
