"""Uploads: imports whose progress and outcome can be asked for."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import JSON, Text, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import NEVER_REUSE_IDS, Table, owned_by
from service.base.database import Database
from service.base.errors import Refusal
from service.base.paging import Page, Paging, fetch_page
from service.intake.imports.files import File
from service.intake.imports.importing import Clock, Import
from service.intake.imports.options import ImportOptions
from service.intake.imports.schemas import ImportOut, ImportReport, ImportState
from service.records.markets import Market, get_market, lock_market


class Upload(Table):
    """How an uploaded import is getting on. It holds nothing of the reviews."""

    __tablename__ = "uploads"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets", index=True)
    files: Mapped[list[str]] = mapped_column(JSON)
    started_at: Mapped[datetime]
    heard_at: Mapped[datetime]
    state: Mapped[ImportState] = mapped_column(Text)
    progress: Mapped[float]
    detail: Mapped[str | None]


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
