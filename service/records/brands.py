"""Brands, found by name whatever its case, spacing, accents and punctuation."""

import html
import unicodedata
from collections.abc import Sequence
from datetime import date
from functools import lru_cache

import regex
from sqlalchemy import ColumnElement, UniqueConstraint, bindparam, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base import limits
from service.base.columns import NEVER_REUSE_IDS, Table, owned_by
from service.base.errors import Invalid, NotFound
from service.records.markets import Market

_MARKS = regex.compile(r"[®™©℠]|\((?:r|tm)\)", regex.IGNORECASE)
_ENTITY = regex.compile(r"&(?:amp;)*(#?\w{1,30};)")  # html.unescape alone would also change "Cut&copy"
_DECORATION = regex.compile(r"(?V1)(?<=[\p{Latin}\p{Greek}]\p{Mn}*)\p{Mn}|(?!(?<=\d)[.,]\d)[[\p{P}\p{Sk}]--#]")


class Brand(Table):
    """A name that reviews come under: a brand's own, or an alias of it."""

    __tablename__ = "brands"
    __table_args__ = (UniqueConstraint("market_id", "key"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets")
    key: Mapped[str]  # the name without case or spacing
    name: Mapped[str]
    alias_of: Mapped[int | None] = owned_by("brands", index=True)
    merged_into: Mapped[int | None]  # the brand that it joined, which may since have joined `alias_of`
    is_former_name: Mapped[bool] = mapped_column(default=False)  # of that brand, so its reviews are that brand's own
    # Of the history that feeds have brought under this name: its last day, and the last review stored by then.
    history_until: Mapped[date | None]
    history_up_to_id: Mapped[int | None]

    @property
    def main_id(self) -> int:
        return self.alias_of or self.id

    @property
    def name_id(self) -> int:
        """The row that reviews which come under this name are stored under."""
        return self.merged_into if self.is_former_name and self.merged_into else self.id


_OF_A_MARKET = select(Brand).where(Brand.market_id == bindparam("market"))  # built once: every write runs it


@lru_cache(maxsize=4096)
def brand_key(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    visible = "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")
    return visible[: 2 * limits.NAME_CHARACTERS]  # normalising can multiply a name's length


@lru_cache(maxsize=4096)
def plain_key(name: str) -> str:
    """Return the key without accents, punctuation or marks such as ®. "C++", "C#" and "1.5" stay whole."""
    plain = _DECORATION.sub("", unicodedata.normalize("NFD", brand_key(_MARKS.sub("", name))))
    return plain or brand_key(name)


def unescaped(name: str) -> str:
    """Scrapers leave a page's AT&amp;T as it is."""
    return " ".join(_ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), name).split()) or name


@lru_cache(maxsize=4096)
def loose_key(name: str) -> str:
    """Return what all the spellings of one name share."""
    return plain_key(unescaped(name))


def is_a_name_of(brand_id: int) -> ColumnElement[bool]:
    return (Brand.id == brand_id) | (Brand.alias_of == brand_id)


def names_of(session: Session, brand_id: int) -> Sequence[Brand]:
    return session.scalars(select(Brand).where(is_a_name_of(brand_id))).all()


def brands_by_key(session: Session, market: Market) -> dict[str, Brand]:
    return {brand.key: brand for brand in session.scalars(_OF_A_MARKET, {"market": market.id})}


def brand_names(session: Session, market: Market) -> dict[str, int]:
    """Return the names to mask in texts, aliases too, each with its brand's id."""
    brands = session.scalars(select(Brand).where(Brand.market_id == market.id))
    return dict(sorted((brand.name, brand.main_id) for brand in brands))


def find_name(session: Session, market: Market, name: str) -> Brand:
    """Return the row of this very name, which may be an alias."""
    exact = session.scalar(select(Brand).where(Brand.market_id == market.id, Brand.key == brand_key(name)))
    if (brand := exact or Names(session, market).find(name)) is None:
        raise NotFound(f"This market has no brand named {name[: limits.NAME_CHARACTERS]!r}.")
    return brand


def get_brand(session: Session, market: Market, name: str) -> Brand:
    return session.get_one(Brand, find_name(session, market, name).main_id)


def check_room_for_a_name(names: int) -> None:
    if names >= limits.BRANDS:
        raise Invalid(f"The market already has {limits.BRANDS:,} brands and aliases, which is the limit.")


class Names:
    """A market's brands and aliases, as of one transaction."""

    def __init__(self, session: Session, market: Market) -> None:
        self._session, self._market, self._by_key = session, market, brands_by_key(session, market)
        self.by_id = {brand.id: brand for brand in sorted(self._by_key.values(), key=lambda brand: brand.id)}
        self._by_loose_key = {loose_key(each.name): each for each in reversed(self.by_id.values())}  # the oldest wins

    def find(self, name: str) -> Brand | None:
        """Stored brands whose names differ only in accents or punctuation stay apart, each under its own spelling."""
        return self._by_key.get(brand_key(name)) or self._by_loose_key.get(loose_key(name))

    def listed_as(self, name: str) -> str:
        """Return the name of the brand that reviews under this one count for."""
        return self.by_id[found.main_id].name if (found := self.find(name)) else unescaped(name)

    def add(self, name: str) -> Brand:
        check_room_for_a_name(len(self.by_id))
        name = unescaped(name)
        self._session.add(brand := Brand(market_id=self._market.id, key=brand_key(name), name=name))
        self._session.flush()
        self._by_key[brand.key] = self.by_id[brand.id] = brand
        self._by_loose_key.setdefault(loose_key(name), brand)
        return brand

    def of_brand(self, brand_id: int) -> list[int]:
        """Return the ids of all of a brand's names."""
        return [name.id for name in self.by_id.values() if name.main_id == brand_id]
