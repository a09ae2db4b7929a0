"""List, merge and delete brands."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, func, or_, select, update
from sqlalchemy.orm import Session

from service.base.errors import Conflict
from service.base.fields import Name
from service.base.paging import Page, Paging, fetch_page
from service.base.work import want
from service.records.brands import Brand, add_name, brand_key, brands_by_key, check_room_for_a_name
from service.records.markets import Market
from service.records.reviews import Review, delete_reviews
from service.records.slices import mark_stale


class BrandOut(BaseModel):
    name: str
    aliases: list[str]
    reviews: int


class NewAlias(BaseModel):
    model_config = ConfigDict(extra="forbid")

    alias: Name = Field(description="Another name of this brand. If it has reviews, they become this brand's.")


def list_brands(session: Session, market: Market, paging: Paging) -> Page[BrandOut]:
    query = select(Brand).where(Brand.market_id == market.id, Brand.alias_of.is_(None))
    rows, cursor = fetch_page(session, query, [Brand.key], paging)
    return Page(items=describe_brands(session, [row.Brand for row in rows]), next=cursor)


def describe_brands(session: Session, brands: Sequence[Brand]) -> list[BrandOut]:
    aliases: dict[int | None, list[str]] = {brand.id: [] for brand in brands}
    for alias in session.scalars(select(Brand).where(Brand.alias_of.in_(aliases)).order_by(Brand.key)):
        aliases[alias.alias_of].append(alias.name)
    counts = select(Review.brand_id, func.count()).where(Review.brand_id.in_(aliases)).group_by(Review.brand_id)
    reviews = dict(session.execute(counts).all())
    return [BrandOut(name=brand.name, aliases=aliases[brand.id], reviews=reviews.get(brand.id, 0)) for brand in brands]


def add_alias(session: Session, market: Market, brand: Brand, alias: str, now: datetime) -> None:
    """Merge `alias` into `brand`. Its reviews keep the name that they came under, so equal ids cannot collide."""
    names = brands_by_key(session, market)
    other = names.get(brand_key(alias))
    if other is None:
        check_room_for_a_name(len(names))
        other = add_name(session, market, alias)
    if other.main_id == brand.id:
        return
    if other.alias_of:
        raise Conflict(f"{other.name!r} is already an alias of {session.get_one(Brand, other.alias_of).name!r}.")
    starts = session.scalars(select(Review.slice).where(Review.brand_id == other.id).distinct())
    mark_stale(session, market, dict.fromkeys(starts, (brand.id, other.id)), now)
    want(session, "score", market.id, now)  # a watch list may name the alias
    session.execute(update(Review).where(Review.brand_id == other.id).values(brand_id=brand.id))
    session.execute(
        update(Brand).where(or_(Brand.id == other.id, Brand.alias_of == other.id)).values(alias_of=brand.id)
    )


def delete_brand(session: Session, market: Market, name: Brand, now: datetime) -> None:
    if name.alias_of:
        main = session.get_one(Brand, name.alias_of).name
        raise Conflict(f"{name.name!r} is an alias of {main!r}. To delete all their reviews, delete {main!r}.")
    delete_reviews(session, market, Review.brand_id == name.id, now)
    session.execute(delete(Brand).where(Brand.id == name.id))
