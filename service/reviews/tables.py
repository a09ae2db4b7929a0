from datetime import date, datetime

from sqlalchemy import JSON, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from service.columns import NEVER_REUSE_IDS, Table, owned_by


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
