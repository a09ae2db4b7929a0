import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from starlette.datastructures import UploadFile

from service.admin.undoing import undo_import
from service.api.dependencies import INGEST, READ, Db, Now, Paged
from service.base import limits
from service.base.errors import Invalid
from service.base.paging import Page
from service.intake.imports import importing, listing
from service.intake.imports.files import File
from service.intake.imports.options import ImportOptions
from service.intake.imports.schemas import ImportOut, ImportReport
from service.records.markets import get_market

router = APIRouter(prefix="/markets/{market}/imports", tags=["imports"])

_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_FORM = {"type": "object", "required": ["file"], "properties": {"file": _FILES}}
_BODY = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}
# An upload that waits for its market's turn holds one of the API's 40 threads. Further ones wait here, holding none.
_UPLOADS_AT_ONCE = asyncio.Semaphore(16)


async def uploaded_files(request: Request) -> AsyncIterator[list[File]]:
    """FastAPI would take in the whole form before the key is checked."""
    async with request.form(max_files=limits.FILES) as form:
        parts = form.multi_items()
        files = [File.of(part.filename or "", part.file) for _, part in parts if isinstance(part, UploadFile)]
        if not files or len(files) < len(parts):
            raise Invalid("Send one file or more as multipart/form-data, and any options in the query.")
        if not all(file.name.isprintable() and len(file.name) <= limits.TITLE_CHARACTERS for file in files):
            raise Invalid("A file's name must be printable text.")
        async with _UPLOADS_AT_ONCE:
            yield files


@router.post("", dependencies=INGEST, openapi_extra=_BODY)
def import_files(
    market: str,
    options: Annotated[ImportOptions, Query()],
    files: Annotated[list[File], Depends(uploaded_files, scope="function")],
    request: Request,
    db: Db,
) -> ImportReport:
    """Import files as `brandtide import` does. The answer comes when all is stored, and the list shows the progress."""
    with db.read() as session:
        found = get_market(session, market)
    return importing.import_files(db, found, files, options, request.app.state.clock)


@router.get("", dependencies=READ)
def list_imports(market: str, paging: Paged, db: Db, now: Now) -> Page[ImportOut]:
    """List imports, the command's too, newest first, with their progress or their outcome. Dry runs are not listed."""
    with db.read() as session:
        return listing.list_imports(session, get_market(session, market), paging, now)


@router.delete("/{id}", status_code=204, dependencies=INGEST)
def undo(market: str, id: int, request: Request, db: Db) -> None:
    """Remove what an import added, and restore what it changed. What another import or a post also holds stays."""
    undo_import(db, market, id, request.app.state.clock)
