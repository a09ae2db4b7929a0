from typing import Annotated

from fastapi import Query, Response

from service.api.exports import export
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.outbound.exports.schemas import ExportFilter, Subject

router = page_router("/markets/{market}")


@router.get("/{subject}.csv")
def download(market: str, subject: Subject, wanted: Annotated[ExportFilter, Query()], visit: Reader) -> Response:
    return export(market, subject, "csv", wanted, visit.db, visit.now)
