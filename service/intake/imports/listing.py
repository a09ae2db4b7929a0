"""A market's imports, with their progress or their outcome."""

from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.base.paging import Page, Paging, fetch_page
from service.intake.imports.importing import BROKE_OFF
from service.intake.imports.schemas import ImportOut
from service.records.imports import Import
from service.records.markets import Market

_SILENT_FOR = timedelta(minutes=15)


def list_imports(session: Session, market: Market, paging: Paging, now: datetime) -> Page[ImportOut]:
    rows, cursor = fetch_page(
        session, select(Import).where(Import.market_id == market.id), [Import.id], paging, descending=True
    )
    return Page(items=[describe_import(row.Import, now) for row in rows], next=cursor)


def describe_import(record: Import, now: datetime) -> ImportOut:
    is_dead = record.state in ("checking", "storing") and record.heard_at < now - _SILENT_FOR
    return ImportOut(
        id=record.id,
        files=record.files,
        brand=(record.options or {}).get("brand"),
        options=record.options or {},
        counts=record.counts or {},
        started_at=record.started_at,
        state="failed" if is_dead else record.state,
        progress=record.progress,
        detail=BROKE_OFF if is_dead else record.detail,
    )
