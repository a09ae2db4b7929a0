from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from service.api.dependencies import READ, Db, Now
from service.outbound.exports import writing
from service.outbound.exports.schemas import ExportFilter, Format, Subject

router = APIRouter(prefix="/markets/{market}/exports", tags=["exports"])

_MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "json": "application/json"}


@router.get("/{subject}.{format}", dependencies=READ, response_class=StreamingResponse)
def export(
    market: str, subject: Subject, format: Format, wanted: Annotated[ExportFilter, Query()], db: Db, now: Now
) -> StreamingResponse:
    """Download a whole list. In CSV, text that a spreadsheet would run as a formula has an apostrophe before it."""
    headers = {"Content-Disposition": f'attachment; filename="{subject}.{format}"', "X-Content-Type-Options": "nosniff"}
    return StreamingResponse(
        writing.export(db, market, subject, format, wanted, now), 200, headers, _MEDIA_TYPES[format]
    )
