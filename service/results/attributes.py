"""The attributes that a market's reviews have, with their commonest values."""

from collections import Counter
from itertools import groupby

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service.base import limits
from service.records.attributes import OWN_FIELDS, AttributeEntry, has_attributes
from service.records.markets import Market
from service.records.reviews import Review
from service.results.filters import ReviewFilter, selection


class AttributeQuery(BaseModel):
    brand: str | None = None
    since: str | None = Field(default=None, description="Take the slices from this one, to `slice` if that is given.")
    slice: str | None = None
    values: int = Field(default=100, ge=1, le=limits.PAGE_ITEMS, description="The most to list for each name.")


class ValueOut(BaseModel):
    value: str
    reviews: int


class AttributeOut(BaseModel):
    name: str
    reviews: int = Field(description="That have it, without copies.")
    distinct: int = Field(description="How many values it has, listed or not.")
    values: list[ValueOut] = Field(description="The commonest first.")


def list_attributes(session: Session, market: Market, wanted: AttributeQuery) -> list[AttributeOut]:
    """Return the commonest first."""
    narrowed = wanted.model_dump(exclude={"values"}, exclude_none=True)
    chosen, entry, count = selection(session, market, ReviewFilter(**narrowed)), AttributeEntry, func.count()
    if not has_attributes(session, market):
        return []
    counts = select(
        entry.name,
        entry.value,
        count.label("reviews"),
        func.sum(count).over(partition_by=entry.name).label("total"),
        func.count().over(partition_by=entry.name).label("kinds"),
        func.row_number().over(partition_by=entry.name, order_by=(count.desc(), entry.value)).label("place"),
    ).where(~entry.is_copy)
    among = (entry.review_id == Review.id, *chosen) if narrowed else (entry.market_id == market.id,)
    ranked = counts.where(*among).group_by(entry.name, entry.value).subquery()
    rows = session.execute(
        select(ranked).where(ranked.c.place <= wanted.values).order_by(ranked.c.name, ranked.c.place)
    )
    found = [
        AttributeOut(
            name=name,
            reviews=total,
            distinct=kinds,
            values=[ValueOut(value=row.value, reviews=row.reviews) for row in its_rows],
        )
        for (name, total, kinds), its_rows in groupby(rows, lambda row: (row.name, row.total, row.kinds))
    ]
    return sorted(found, key=lambda each: (-each.reviews, each.name))


def products_and_sources(session: Session, market: Market, wanted: AttributeQuery) -> dict[str, list[str]]:
    """Return the commonest of each, where there are several. No index has them, so this reads the reviews."""
    chosen = selection(session, market, ReviewFilter(**wanted.model_dump(exclude={"values"})))
    counts = {name: Counter[str]() for name in OWN_FIELDS}
    query = select(func.count(), *OWN_FIELDS.values()).where(*chosen).group_by(*OWN_FIELDS.values())
    for reviews, *values in session.execute(query):
        for counter, value in zip(counts.values(), values, strict=True):
            counter[value or ""] += reviews
    return {
        name: [value for value, _ in counter.most_common(wanted.values) if value]
        for name, counter in counts.items()
        if len(counter) > 1
    }
