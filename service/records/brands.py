"""Brands, found by name whatever its case and spacing."""

import unicodedata
from functools import lru_cache

from sqlalchemy import UniqueConstraint, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base import limits
from service.base.columns import NEVER_REUSE_IDS, Table, owned_by
from service.base.errors import Invalid, NotFound
from service.records.markets import Market


class Brand(Table):
    """A name that reviews come under: a brand's own, or an alias of it."""

    __tablename__ = "brands"
    __table_args__ = (UniqueConstraint("market_id", "key"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets")
    key: Mapped[str]  # the name without case or spacing
    name: Mapped[str]
    alias_of: Mapped[int | None] = owned_by("brands", index=True)

    @property
    def main_id(self) -> int:
        return self.alias_of or self.id


@lru_cache(maxsize=4096)
def brand_key(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    visible = "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")
    return visible[: 2 * limits.NAME_CHARACTERS]  # normalising can multiply a name's length


def brands_by_key(session: Session, market: Market) -> dict[str, Brand]:
    return {brand.key: brand for brand in session.scalars(select(Brand).where(Brand.market_id == market.id))}


def brand_names(session: Session, market: Market) -> list[str]:
    """Return the names to mask in texts, aliases too."""
    return sorted(session.scalars(select(Brand.name).where(Brand.market_id == market.id)))


def find_name(session: Session, market: Market, name: str) -> Brand:
    """Return the row of this very name, which may be an alias."""
    brand = session.scalar(select(Brand).where(Brand.market_id == market.id, Brand.key == brand_key(name)))
    if brand is None:
        raise NotFound(f"This market has no brand named {name[: limits.NAME_CHARACTERS]!r}.")
    return brand


def get_brand(session: Session, market: Market, name: str) -> Brand:
    return session.get_one(Brand, find_name(session, market, name).main_id)


def check_room_for_a_name(names: int) -> None:
    if names >= limits.BRANDS:
        raise Invalid(f"brand: the market already has {limits.BRANDS:,} brands and aliases, which is the limit")


def add_name(session: Session, market: Market, name: str) -> Brand:
    brand = Brand(market_id=market.id, key=brand_key(name), name=name)
    session.add(brand)
    session.flush()
    return brand
