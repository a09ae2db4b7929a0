import re
from typing import Annotated, Any

from fastapi import Depends, Response
from pydantic import ValidationError

from service.api.imports import uploaded_files
from service.base.errors import Refusal, explain
from service.base.paging import Paging
from service.dashboard.market_view import viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Ingester, Reader
from service.intake.imports import importing
from service.intake.imports.files import File
from service.intake.imports.listing import list_imports
from service.intake.imports.options import ImportOptions
from service.records.markets import get_market

router = page_router("/markets/{market}/imports")

_LATEST = Paging(limit=5)
_LABELS = {
    "brand": "Brand of every row",
    "source": "Source",
    "scale": "Rating scale",
    "date-order": "Dates",
    "date-zone": "Time zone",
    "decimal-mark": "Decimal mark",
    "encoding": "Encoding",
}
_OPTION = re.compile(rf"--({'|'.join(_LABELS)})(?: (NAME|ZONE|dmy|mdy|point|comma|cp\d+|gb18030|big5|-?\d+-\d+)\b)?")
_COLUMN_OPTION = re.compile(r"--column (?:'(\w+)=([^']*)'|(\w+)=(\w*))")
_VALUES = {"NAME": None, "ZONE": None, "dmy": "day first", "mdy": "month first"}
FIELD_NAMES = {
    "posted_at": "Date",
    "brand": "Brand",
    "rating": "Rating",
    "text": "Text",
    "title": "Title",
    "product": "Product",
    "category": "Category",
    "source": "Source",
    "url": "Link",
    "id": "Review id",
}


@router.get("")
def show_imports(market: str, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        return view.render("imports", uploads=list_imports(view.session, view.market, _LATEST, view.now).items)


@router.get("/latest")
def show_uploads(market: str, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        return view.render("uploads", uploads=list_imports(view.session, view.market, _LATEST, view.now).items)


@router.post("")
def import_files(
    market: str, visit: Ingester, files: Annotated[list[File], Depends(uploaded_files, scope="function")]
) -> Response:
    """A refusal is answered as a report is, with the form that may settle it."""
    asked, outcome = visit.request.query_params, dict[str, Any](report=None, refusal=None, headers=[], columns={})
    try:
        options = ImportOptions.model_validate({**asked, "column": asked.getlist("column")})
        with visit.db.read() as session:
            found = get_market(session, market)
        report = importing.import_files(visit.db, found, files, options, visit.request.app.state.clock)
        outcome |= {"report": report, "headers": report.files[0].headers, "columns": report.files[0].columns}
    except ValidationError as error:
        outcome["refusal"] = explain(error.errors())
    except Refusal as error:
        outcome |= error.details | {"refusal": _in_the_forms_words(str(error))}
    with viewing(visit, market) as view:
        return view.render("import_report", asked=asked, fields=FIELD_NAMES, **outcome)


def _in_the_forms_words(message: str) -> str:
    """The importer's advice names the command's options."""

    def option(match: re.Match[str]) -> str:
        value = _VALUES.get(match[2], match[2])
        return f"“{_LABELS[match[1]]}{f': {value}' if value else ''}”"

    def column(match: re.Match[str]) -> str:
        field, header = match[1] or match[3], match[2] or match[4] or "none"
        return f"“{FIELD_NAMES.get(field, field)}{' column' if header == 'HEADER' else f': {header}'}”"

    return _COLUMN_OPTION.sub(column, _OPTION.sub(option, message))
