"""Uploads: imports whose progress and outcome can be asked for."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from service.database import Database
from service.errors import Refusal
from service.imports.files import File
from service.imports.importing import Clock, Import
from service.imports.options import ImportOptions
from service.imports.schemas import ImportOut, ImportReport
from service.imports.tables import Upload
from service.markets.store import get_market, lock_market
from service.markets.tables import Market
from service.paging import Page, Paging, fetch_page

_SILENT_FOR = timedelta(minutes=15)
_BROKE_OFF = "The import broke off. Upload the files again: what is already stored will not count twice."


def run_upload(db: Database, name: str, files: Sequence[File], options: ImportOptions, clock: Clock) -> ImportReport:
    with db.read() as session:
        job = Import(db, get_market(session, name), files, options, clock)
    if options.dry_run:
        return job.check(lambda _: None)
    with db.write() as session:
        upload = Upload(market_id=lock_market(session, name).id, files=[file.name for file in files], progress=0)
        upload.state, upload.started_at, upload.heard_at = "checking", clock(), clock()
        session.add(upload)

    def note(**news: Any) -> None:
        with db.write() as session:
            session.execute(update(Upload).where(Upload.id == upload.id).values(heard_at=clock(), **news))

    try:
        report = job.check(lambda done: note(progress=done))
        report = job.store(report, lambda done: note(state="storing", progress=done))
    except Exception as error:
        note(state="failed", detail=str(error) if isinstance(error, Refusal) else _BROKE_OFF)
        raise
    counts = f"{report.created:,} new, {report.updated:,} updated, {report.unchanged:,} unchanged"
    note(state="done", progress=1, detail=f"{counts}, {len(report.rejected):,} rejected.")
    return report


def list_uploads(session: Session, market: Market, paging: Paging, now: datetime) -> Page[ImportOut]:
    query = select(Upload).where(Upload.market_id == market.id)
    rows, cursor = fetch_page(session, query, [Upload.id], paging, descending=True)
    return Page(items=[_describe(row.Upload, now) for row in rows], next=cursor)


def _describe(upload: Upload, now: datetime) -> ImportOut:
    described = ImportOut.model_validate(upload, from_attributes=True)
    is_dead = upload.state in ("checking", "storing") and upload.heard_at < now - _SILENT_FOR
    return described.model_copy(update={"state": "failed", "detail": _BROKE_OFF}) if is_dead else described
