"""The index of reviews' attributes. A review's own row holds them too, and is what counts."""

from collections.abc import Sequence

from sqlalchemy import Connection, Index, delete, select
from sqlalchemy.orm import Mapped, mapped_column

from service.base.bulk import in_chunks, insert_rows
from service.base.columns import Table, owned_by
from service.records.reviews import Review


class AttributeEntry(Table):
    __tablename__ = "attribute_entries"
    __table_args__ = (Index(None, "market_id", "name", "value", "is_copy", "review_id"), {"sqlite_with_rowid": False})

    review_id: Mapped[int] = owned_by("reviews", primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]
    market_id: Mapped[int]
    is_copy: Mapped[bool]  # so that counting needs the index alone


def index_attributes(connection: Connection, review_ids: Sequence[int]) -> None:
    """Bring these reviews' entries in line with their rows."""
    stored = select(Review.id, Review.market_id, Review.is_copy, Review.attributes)
    for some in in_chunks(review_ids):
        connection.execute(delete(AttributeEntry).where(AttributeEntry.review_id.in_(some)))
        entries = [
            {"review_id": review_id, "name": name, "value": value, "market_id": market_id, "is_copy": is_copy}
            for review_id, market_id, is_copy, attributes in connection.execute(stored.where(Review.id.in_(some)))
            for name, value in (attributes or {}).items()
        ]
        insert_rows(connection, AttributeEntry.__table__, entries)
