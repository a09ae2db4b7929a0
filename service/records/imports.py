"""The record of each import, and of what each of its rows did."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, Index, Text, exists, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.bulk import Row
from service.base.columns import NEVER_REUSE_IDS, Table, owned_by
from service.records.markets import Market
from service.records.reviews import (
    OF_THE_LANGUAGE,
    Review,
    language_columns,
    text_columns,
    time_as_it_came,
    time_columns,
)
from service.records.scale import Scale, convert

ImportState = Literal["checking", "storing", "done", "failed", "undoing", "undone"]

AS_A_TWIN = -1  # the row number of a review that an import does not hold, but kept in step with one that it does

_EDITABLE = ("source", "external_id", "rating", "title", "text", "product", "category", "url", "metrics", "attributes")


class Import(Table):
    __tablename__ = "imports"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets", index=True)
    feed_id: Mapped[int | None]  # that ran it
    files: Mapped[list[str]] = mapped_column(JSON)
    options: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # null if it cannot be undone
    tables: Mapped[list[int] | None] = mapped_column(JSON(none_as_null=True))  # the digest of each that it read
    headers_digest: Mapped[bytes | None]  # by which its options are recalled for a later file
    new_brands: Mapped[list[int] | None] = mapped_column(JSON(none_as_null=True))
    counts: Mapped[dict[str, int] | None] = mapped_column(JSON(none_as_null=True))
    started_at: Mapped[datetime]
    heard_at: Mapped[datetime]
    holds_alerts_until: Mapped[datetime | None]  # while half of it is stored
    state: Mapped[ImportState] = mapped_column(Text)
    progress: Mapped[float]
    detail: Mapped[str | None]


class ImportRow(Table):
    """A review's rows, in the order of their ids, are its history since it was last posted."""

    __tablename__ = "import_rows"
    __table_args__ = (Index(None, "import_id", "number"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    import_id: Mapped[int] = owned_by("imports")
    table_digest: Mapped[int]
    number: Mapped[int]  # in that table
    review_id: Mapped[int] = owned_by("reviews", index=True)
    created: Mapped[bool]
    before: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # the review, if the row changed it


def is_importing(session: Session, market: Market, now: datetime) -> bool:
    return bool(session.scalar(select(exists().where(Import.market_id == market.id, Import.holds_alerts_until > now))))


def brands_held(session: Session, import_id: int) -> list[int]:
    """Return the brands that an import's reviews have now, after any renaming or merge."""
    held = select(Review.brand_id).join(ImportRow, ImportRow.review_id == Review.id)
    return list(session.scalars(held.where(ImportRow.import_id == import_id).distinct()))


def as_version(row: Row, market: Market) -> dict[str, Any]:
    """Return what an edit can change in a review, in a form that outlives a change of scale or time zone."""
    given = {"posted_at": time_as_it_came(row, market.calendar).isoformat(), "scale": market.rating_scale}
    return {name: row[name] for name in (*_EDITABLE, *OF_THE_LANGUAGE)} | given


def with_version(row: Row, version: Mapping[str, Any], market: Market) -> Row:
    rating = version["rating"]
    return (
        {**row, **{name: version[name] for name in _EDITABLE}}
        | {"rating": None if rating is None else convert(rating, Scale(*version["scale"]), market.rating_scale)}
        | time_columns(datetime.fromisoformat(version["posted_at"]), market.calendar)
        | text_columns(version["title"], version["text"])
        | (
            {name: version[name] for name in OF_THE_LANGUAGE}
            if version.get("language_is_sure")
            else language_columns(version["title"], version["text"])
        )
    )
