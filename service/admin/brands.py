"""List, rename, merge and split brands."""

from collections.abc import Collection, Sequence
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from service.admin.deletion import delete_brand, is_unused
from service.base.errors import Conflict, Invalid, NotFound
from service.base.fields import Input, Name
from service.base.paging import Page, Paging, fetch_page
from service.base.work import want, want_again
from service.records.brands import Brand, Names, brand_key, brands_by_key, find_name, loose_key, names_of
from service.records.deleting import carry_tombstones_over
from service.records.markets import Market
from service.records.reviews import Review
from service.records.similar_names import similar_names
from service.records.writing import ReviewWriter
from service.results.counting import reviews_by_brand


class BrandOut(BaseModel):
    name: str
    aliases: list[str]
    reviews: int = Field(description="Without copies.")
    similar: list[str] = Field(
        description="Other brands whose names are close to this one's. They may be worth merging."
    )


class NewAlias(Input):
    alias: Name = Field(description="Another name of this brand. If it has reviews, they become this brand's.")


class BrandChange(Input):
    name: Name = Field(description="The old name becomes an alias, so reviews may still come under it.")


def list_brands(session: Session, market: Market, paging: Paging) -> Page[BrandOut]:
    query = select(Brand).where(Brand.market_id == market.id, Brand.alias_of.is_(None))
    rows, cursor = fetch_page(session, query, [Brand.key], paging)
    return Page(items=describe_brands(session, market, [row.Brand for row in rows]), next=cursor)


def describe_brands(session: Session, market: Market, brands: Sequence[Brand]) -> list[BrandOut]:
    names = [name for _, name in sorted(brands_by_key(session, market).items())]
    similar = similar_names([name.name for name in names if not name.alias_of])
    reviews = reviews_by_brand(session, market)
    return [
        BrandOut(
            name=brand.name,
            aliases=[name.name for name in names if name.alias_of == brand.id],
            reviews=reviews[brand.id],
            similar=similar[brand.name],
        )
        for brand in brands
    ]


def rename_brand(session: Session, market: Market, brand: Brand, name: str, now: datetime) -> Brand:
    if not brand_key(name):
        raise Invalid("is blank", field="name")
    names, old = Names(session, market), brand.name
    other = names.find(name)
    if other and other.main_id != brand.id and (other.key == brand_key(name) or loose_key(name) != loose_key(old)):
        raise Conflict(f"The market already has {other.name!r}. If they are one brand, merge them instead.")
    if other and other.alias_of == brand.id and other.name_id != brand.id:  # one that was merged in takes the lead
        leader = names.by_id[other.name_id]
        _split(session, market, leader, now)
        _merge(session, market, leader, brand, now)
        return rename_brand(session, market, leader, name, now)
    if other and other.alias_of == brand.id:
        session.delete(other)
        session.flush()
    brand.name, brand.key = name, brand_key(name)
    carry_tombstones_over(session, market, old, name)
    if not (names := Names(session, market)).find(old):
        former = names.add(old)
        former.alias_of, former.merged_into, former.is_former_name = brand.id, brand.id, True
    if market.watched_brands:
        market.watched_brands = sorted({name if each == old else each for each in market.watched_brands})
    want_again(session, "analyse", market.id, now)  # neighbours are stored by name
    return brand


def add_alias(session: Session, market: Market, brand: Brand, alias: str, now: datetime) -> None:
    """Merge `alias` into `brand`. Its reviews keep the name that they came under, so that it can be split off again."""
    if not brand_key(alias):
        raise Invalid("is blank", field="alias")
    names = Names(session, market)
    other = names.find(alias) or names.add(alias)
    if other.main_id == brand.id:
        return
    if other.alias_of:
        raise Conflict(f"{other.name!r} is already an alias of {names.by_id[other.alias_of].name!r}.")
    _merge(session, market, brand, other, now)


def remove_alias(session: Session, market: Market, brand: Brand, alias: str, now: datetime) -> bool:
    """Undo a merge, and say whether that gave a brand. A name that has no reviews or feeds of its own is forgotten."""
    if (name := find_name(session, market, alias)).alias_of != brand.id:
        raise NotFound(f"{brand.name!r} has no alias {name.name!r}.")
    if not is_unused(session, _split(session, market, name, now)):
        return True
    if market.watched_brands and name.name in market.watched_brands:
        market.watched_brands = sorted({*market.watched_brands, brand.name})
    delete_brand(session, market, name, now)
    return False


def bare_aliases(session: Session, market: Market) -> set[str]:
    """Return the aliases that have nothing to split off, such as a brand's former name."""
    names = brands_by_key(session, market).values()
    aliases = (name for name in names if name.alias_of)
    return {alias.name for alias in aliases if is_unused(session, [each.id for each in _family(alias, names)])}


def _family(alias: Brand, names: Collection[Brand]) -> list[Brand]:
    """Return the alias, and the names that it had brought along."""
    family = [alias]
    for member in family:
        family += [name for name in names if name.merged_into == member.id]
    return family


def _merge(session: Session, market: Market, brand: Brand, other: Brand, now: datetime) -> None:
    family = names_of(session, other.id)
    other.merged_into = brand.id
    for name in family:
        name.alias_of = brand.id
    _move_reviews(session, market, [name.id for name in family], other.id, brand.id, now)


def _split(session: Session, market: Market, alias: Brand, now: datetime) -> list[int]:
    """Make the alias a brand again, with the names that it had brought along. Return the ids of them all."""
    family, old_id = _family(alias, brands_by_key(session, market).values()), alias.main_id
    for name in family:
        name.alias_of = alias.id
    alias.alias_of, alias.merged_into, alias.is_former_name = None, None, False
    _move_reviews(session, market, [name.id for name in family], old_id, alias.id, now)
    return [name.id for name in family]


def _move_reviews(
    session: Session, market: Market, name_ids: Sequence[int], old_id: int, new_id: int, now: datetime
) -> None:
    writer, moved = ReviewWriter(session, market, now), Review.name_id.in_(name_ids)
    for start, key in session.execute(select(Review.slice, Review.copy_key).where(moved)):
        for brand_id in (old_id, new_id):
            writer.slices.note(start, brand_id, reviews=0, texts=0)
            writer.regroup([(brand_id, key)] if key else [])
    session.execute(update(Review).where(moved).values(brand_id=new_id))
    writer.finish()
    want(session, "score", market.id, now)  # a watch list may name the alias
    want_again(session, "analyse", market.id, now)  # they mask brands' names
