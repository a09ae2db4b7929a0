"""Find reviews by their attributes. A review's own row holds those, and the entries here are an index of them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, Index, Select, delete, exists, func, or_, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base import limits
from service.base.bulk import in_chunks, insert_rows
from service.base.columns import Table, owned_by
from service.base.errors import Invalid
from service.base.words import attribute
from service.records.markets import Market
from service.records.reviews import Review

_FEW = 30_000  # reviews, which are quicker to fetch and sort than to find by walking through all
OWN_FIELDS = {"product": Review.product, "source": Review.source}  # which narrow results as an attribute does

Where = Annotated[
    list[Annotated[str, Field(max_length=limits.TITLE_CHARACTERS)]],
    Field(
        max_length=limits.FILTER_VALUES,
        description="NAME:VALUE of an attribute, `product` or `source`. Repeat it: a review needs every name, with any "
        "of that name's values.",
    ),
]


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


def has_attributes(session: Session, market: Market) -> bool:
    return bool(session.scalar(select(exists().where(AttributeEntry.market_id == market.id))))


def usual_spelling(name: str, value: str) -> str:
    """Feeds give a country's code in capitals, and many exports do not."""
    return value.upper() if name == "country" and len(value) == 2 and value.isascii() else value


def values_by_name(where: Sequence[str]) -> dict[str, list[str]]:
    values = defaultdict(list)
    for pair in where:
        name, _, value = (" ".join(part.split()) for part in pair.partition(":"))
        if not (name and value):
            raise Invalid(f"must be NAME:VALUE, such as version:5.2, and not {pair[:80]!r}", field="where")
        values[name].append(value)
    return values


def in_words(where: Sequence[str]) -> str:
    """Return what follows "reviews" to say which are meant, with a space before it."""
    return " and".join(f" {attribute(name, ' or '.join(values))}" for name, values in values_by_name(where).items())


def ids_having(market: Market, name: str, values: Sequence[str]) -> Select[int]:
    spellings = {*values, *(usual_spelling(name, value) for value in values)}
    return select(AttributeEntry.review_id).where(
        AttributeEntry.market_id == market.id, AttributeEntry.name == name, AttributeEntry.value.in_(spellings)
    )


def having(session: Session, market: Market, where: Sequence[str], among: int = _FEW) -> list[ColumnElement[bool]]:
    """`among` is how many reviews the query would go through, if that is known."""
    return [_has(session, market, name, values, among) for name, values in values_by_name(where).items()]


def _has(session: Session, market: Market, name: str, values: Sequence[str], among: int) -> ColumnElement[bool]:
    """SQLite does not weigh the two ways to join, so the rare values lead, and the common ones are looked up."""
    ids = ids_having(market, name, values)
    is_rare = session.scalar(select(func.count()).select_from(ids.limit(among).subquery())) != among
    found = (
        Review.id.in_(ids) if is_rare else ids.where(AttributeEntry.review_id == Review.id).correlate(Review).exists()
    )
    if name == "source":  # an attribute may have either name too
        return or_(func.lower(Review.source).in_(map(func.lower, values)), found)
    return or_(Review.product.in_(values), found) if name == "product" else found
