from typing import Annotated
from urllib.parse import quote

from fastapi import Query, Response

from service.api.exports import export
from service.dashboard.market_view import viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.outbound.exports.schemas import ExportFilter, Subject

router = page_router("/markets/{market}")

_LONGEST_NAME = 120


@router.get("/{subject}.csv")
def download(market: str, subject: Subject, wanted: Annotated[ExportFilter, Query()], visit: Reader) -> Response:
    """The file's name says whose figures it holds, and of when."""
    with viewing(visit, market) as view:
        since, last = (label and view.label(label) for label in (wanted.since, wanted.slice))
        period = view.period(since or last, last) if last else since and f"from {view.period(since)}"
        name = " - ".join(filter(None, (view.market.name, subject, wanted.brand, period)))[:_LONGEST_NAME]
    response = export(market, subject, "csv", wanted, visit.db, visit.now)
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name, safe='')}.csv"
    return response
