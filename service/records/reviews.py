"""Stored reviews, and their deletion."""

from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import JSON, ColumnElement, Index, UniqueConstraint, delete, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import NEVER_REUSE_IDS, Table, owned_by
from service.base.errors import Conflict, NotFound
from service.base.work import retry_now
from service.records.brands import Brand, find_name
from service.records.calendar import Calendar
from service.records.markets import Market
from service.records.slices import SliceChanges


class Review(Table):
    """A row's text and slice never change: such an edit makes a new row, so nothing read from the old one stays."""

    __tablename__ = "reviews"
    __table_args__ = (
        UniqueConstraint("name_id", "external_id", "source"),
        Index(None, "market_id", "slice", "posted_at", "id"),
        Index(None, "brand_id", "slice", "posted_at", "id"),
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
    rating: Mapped[float | None]
    text_length: Mapped[int]  # of title and text together
    text_digest: Mapped[bytes]
    product: Mapped[str | None]
    category: Mapped[str | None]
    url: Mapped[str | None]
    metrics: Mapped[dict[str, float] | None] = mapped_column(JSON(none_as_null=True))
    title: Mapped[str | None]
    text: Mapped[str | None]


def whole_text(title: str | None, text: str | None) -> str:
    """Return what the model reads. A title that only repeats the text's opening would count it twice."""
    if title and text and not text.startswith(title.rstrip(".\N{HORIZONTAL ELLIPSIS} ")):
        return f"{title}\n\n{text}"
    return text or title or ""


def delete_review(
    session: Session, market: Market, external_id: str, brand: str | None, source: str | None, now: datetime
) -> None:
    names = select(Brand.id).where(Brand.market_id == market.id)
    query = select(Review.id, Review.name_id, Review.brand_id, Review.source)
    found = session.execute(query.where(Review.name_id.in_(names), Review.external_id == external_id)).all()
    if source is not None:
        found = [row for row in found if row.source == source]
    if brand is not None:
        name = find_name(session, market, brand)
        found = [row for row in found if row.name_id == name.id] or [
            row for row in found if row.brand_id == name.main_id
        ]
    if not found:
        raise NotFound(f"There is no such review with the id {external_id[:80]!r}.")
    if len(found) > 1:
        raise Conflict(f"{len(found)} reviews have this id. Add `brand` and `source` (empty for none) to say which.")
    delete_reviews(session, market, Review.id == found[0].id, now)


def delete_reviews(session: Session, market: Market, chosen: ColumnElement[bool], now: datetime) -> None:
    changes = SliceChanges()
    counts = select(Review.slice, Review.brand_id, func.count(), func.count().filter(Review.text_length > 0))
    for start, brand_id, reviews, texts in session.execute(
        counts.where(chosen).group_by(Review.slice, Review.brand_id)
    ):
        changes.note(start, brand_id, reviews=-reviews, texts=texts)
    session.execute(delete(Review).where(chosen))
    retry_now(session, market.id, "read", "fit", "score")  # one of them may be what a step kept failing on
    changes.commit_to(session, market, now)


def time_columns(given: datetime, calendar: Calendar) -> dict[str, Any]:
    """Return a review's columns that follow from its time as it came."""
    moment, zoneless = calendar.moment(given).astimezone(UTC), given.tzinfo is None
    is_skipped = zoneless and moment.astimezone(calendar.zone).replace(tzinfo=None) != given
    skipped = given.isoformat() if is_skipped else None
    return {"posted_at": moment, "slice": calendar.slice_at(moment), "zoneless": zoneless, "skipped_time": skipped}
