from typing import Annotated, Any

from fastapi import Depends, Response
from pydantic import ValidationError

from service.admin.undoing import count_undoing, get_import, undo_import
from service.api.imports import uploaded_files
from service.base.errors import Refusal
from service.base.paging import Paging
from service.dashboard.errors import reason_of
from service.dashboard.import_form import column_controls, in_page_words, name_choices
from service.dashboard.market_view import market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Ingester, Reader, Visit
from service.intake.imports import importing
from service.intake.imports.files import File
from service.intake.imports.listing import list_imports
from service.intake.imports.options import ImportOptions
from service.intake.imports.recalling import recall_choices
from service.records.markets import get_market

router = page_router("/markets/{market}/imports")

_LISTED = 20


@router.get("")
def show_imports(market: str, visit: Reader, cursor: str | None = None) -> Response:
    return _list("imports", visit, market, cursor)


@router.get("/latest")
def show_uploads(market: str, visit: Reader) -> Response:
    return _list("uploads", visit, market, None)


@router.post("")
def import_files(
    market: str, visit: Ingester, files: Annotated[list[File], Depends(uploaded_files, scope="function")]
) -> Response:
    """A refusal is answered as a report is, with the form that may settle it. `recall` asks for a file's first try."""
    query, outcome = (
        visit.request.query_params,
        dict[str, Any](report=None, refusal=None, headers=[], columns={}, tables=[]),
    )
    asked: dict[str, Any] = {**query, "column": query.getlist("column")}
    with visit.db.read() as session:
        found = get_market(session, market)
    recalled = recall_choices(visit.db, found, files[0], query.get("table")) if asked.pop("recall", None) else None
    if recalled:
        asked |= recalled.options | {"dry_run": True}
    try:
        options = ImportOptions.model_validate(asked)
        report = importing.import_files(visit.db, found, files, options, visit.request.app.state.clock)
        outcome |= report.files[0].model_dump(include={"headers", "columns"}) | {
            "report": report,
            "tables": report.tables,
        }
    except ValidationError as error:
        outcome["refusal"] = reason_of(error)
    except Refusal as error:
        outcome |= error.details | {"refusal": in_page_words(reason_of(error))}
    controls = column_controls(outcome["headers"], outcome["columns"], asked["column"])
    with viewing(visit, market) as view:
        form = {"asked": asked, "recalled": recalled, "controls": controls, "name_choices": name_choices}
        return view.render("import_report", in_page_words=in_page_words, **form | outcome)


@router.get("/undo")
def ask_to_undo(market: str, visit: Admin, id: int | None = None) -> Response:
    if id is None:
        return _list("imports", visit, market, None)
    with viewing(visit, market) as view:
        record = get_import(view.session, view.market, id)
        return view.render("import_undoing", record=record, counts=count_undoing(view.session, record))


@router.post("/{id}/undo")
def undo(market: str, id: int, visit: Admin) -> Response:
    undo_import(visit.db, market, id, visit.request.app.state.clock)
    return see_other(market_url(market, "imports"))


def _list(template: str, visit: Visit, market: str, cursor: str | None) -> Response:
    with viewing(visit, market) as view:
        uploads = list_imports(view.session, view.market, Paging(_LISTED, cursor), view.now)
        return view.render(template, uploads=uploads, in_page_words=in_page_words)
