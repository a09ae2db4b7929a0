"""Stored reviews."""

import hashlib
from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import JSON, ColumnElement, Index, UniqueConstraint, and_, literal_column, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from model.text.cleaning import whole_text
from model.text.detection import detect_language
from service.base.bulk import Row, as_dicts
from service.base.columns import NEVER_REUSE_IDS, Table, owned_by
from service.records.calendar import Calendar
from service.records.markets import Market

OF_THE_LANGUAGE = ("language", "language_is_sure")
# Nearly only made-up ids have a dash there. SQLite uses a partial index only where a query spells it alike.
MAY_LACK_AN_ID = literal_column("substr(external_id, 25, 1)") == literal_column("'-'")


class Review(Table):
    """A new text or slice makes a new row, and so does becoming a copy. So nothing read from the old one stays."""

    __tablename__ = "reviews"
    __table_args__ = (
        UniqueConstraint("name_id", "external_id", "source"),
        Index(None, "market_id", "slice", "posted_at", "id"),
        Index(None, "brand_id", "slice", "posted_at", "id"),
        Index(None, "copy_key", "is_copy"),
        Index(None, "brand_id", "day", sqlite_where=MAY_LACK_AN_ID, postgresql_where=MAY_LACK_AN_ID),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets")
    brand_id: Mapped[int] = owned_by("brands")
    name_id: Mapped[int] = owned_by("brands")  # the name that it came under, which may be an alias
    source: Mapped[str]  # empty for none, so that it takes part in the unique key
    external_id: Mapped[str]
    posted_at: Mapped[datetime]
    zoneless: Mapped[bool]  # the time came without a zone
    skipped_time: Mapped[str | None]  # such a time as it came, if the market's clocks jumped over it
    slice: Mapped[date]
    day: Mapped[date]  # in the market's zone
    rating: Mapped[float | None]
    text_length: Mapped[int]  # of title and text together
    text_digest: Mapped[bytes]
    copy_key: Mapped[bytes | None]  # equal for a review and its copies; null until `backfill` has been there
    is_copy: Mapped[bool]
    language: Mapped[str | None]  # as posted, or the detector's best guess
    language_is_sure: Mapped[bool | None]  # null until the detector has seen it
    product: Mapped[str | None]
    category: Mapped[str | None]
    url: Mapped[str | None]
    metrics: Mapped[dict[str, float] | None] = mapped_column(JSON(none_as_null=True))
    attributes: Mapped[dict[str, str] | None] = mapped_column(JSON(none_as_null=True))
    title: Mapped[str | None]
    text: Mapped[str | None]


def time_columns(given: datetime, calendar: Calendar) -> dict[str, Any]:
    """Return a review's columns that follow from its time as it came."""
    moment = calendar.moment(given).astimezone(UTC)
    local, zoneless = moment.astimezone(calendar.zone), given.tzinfo is None
    day = local.date()
    return {
        "posted_at": moment,
        "slice": calendar.slice_on(day),
        "day": day,
        "zoneless": zoneless,
        "skipped_time": given.isoformat()
        if zoneless and (local.time() != given.time() or day != given.date())
        else None,
    }


def text_columns(title: str | None, text: str | None) -> dict[str, Any]:
    digest = hashlib.blake2b(f"{title or ''}\0{text or ''}".encode(), digest_size=12).digest()
    return {"title": title, "text": text, "text_digest": digest, "text_length": len(whole_text(title, text))}


def language_columns(title: str | None, text: str | None) -> dict[str, Any]:
    code, is_sure = detect_language(whole_text(title, text))
    return {"language": code, "language_is_sure": is_sure}


def stored_rows(session: Session, *chosen: ColumnElement[bool]) -> list[Row]:
    return as_dicts(session.connection().execute(select(Review.__table__).where(*chosen)))


def time_as_it_came(row: Row, calendar: Calendar) -> datetime:
    """A time that came without a zone is in the market's, whichever that is."""
    if row["skipped_time"]:
        return datetime.fromisoformat(row["skipped_time"])
    moment: datetime = row["posted_at"]
    return moment.astimezone(calendar.zone).replace(tzinfo=None) if row["zoneless"] else moment


def in_days(table: Any, market: Market, first: date, last: date) -> ColumnElement[bool]:
    """For reviews or their day tallies. Naming the slices lets an index find them."""
    return and_(table.slice.between(market.calendar.slice_on(first), last), table.day.between(first, last))
