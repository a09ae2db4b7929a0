from typing import Annotated

from fastapi import Query, Response

from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.exports.routes import export
from service.exports.schemas import ExportFilter, Subject

router = page_router("/markets/{market}")


@router.get("/{subject}.csv")
def download(market: str, subject: Subject, wanted: Annotated[ExportFilter, Query()], visit: Reader) -> Response:
    return export(market, subject, "csv", wanted, visit.db, visit.now)
