"""Neighbours: the products or brands that are talked about alike."""

import hashlib
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import JSON, Text, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import Table, owned_by
from service.base.errors import Invalid
from service.base.paging import Paging
from service.records.brands import Brand, Names, get_brand
from service.records.markets import Market
from service.records.reviews import Review
from service.results.analyses.state import Findings, Subject, analyses_of, brands_with_product, findings, is_stale

Kind = Literal["brand", "product"]


class Neighbourhood(Table):
    __tablename__ = "neighbourhoods"

    analysis_id: Mapped[int] = owned_by("analyses", primary_key=True)
    kind: Mapped[Kind] = mapped_column(Text, primary_key=True)
    key: Mapped[bytes] = mapped_column(primary_key=True)  # a hash, since a name may be too long for an index
    nearest: Mapped[list[dict[str, Any]]] = mapped_column(JSON)  # of NeighbourOut


def _is_none(value: object) -> bool:
    return value is None


class NeighbourOut(BaseModel):
    product: str | None = Field(default=None, exclude_if=_is_none)
    brand: str
    distance: float = Field(
        description="0 where the same words and themes set both apart, and about 1.4 where none do."
    )
    themes: list[list[str]] = Field(description="The words of up to three that both are talked about for.")
    score_gap: float | None = Field(
        description="Its reviews' mean value minus ours, over all time, on the score's scale."
    )
    reviews: int = Field(description="Its own, with text.")


LEAST_REVIEWS = 3


def key_of(brand: str, product: str | None = None) -> bytes:
    return hashlib.blake2b(joined(brand, product).encode(), digest_size=16).digest()


def joined(brand: str, product: str | None) -> str:
    """Two brands' products of one name are two products. No name holds a NUL."""
    return brand if product is None else f"{brand}\0{product}"


def list_neighbours(session: Session, market: Market, subject: Subject, paging: Paging) -> Findings[NeighbourOut]:
    """Return the nearest first. A product without a brand is that of the brand with the most reviews of it."""
    if subject.product is not None:
        brand, *namesakes = brands_with_product(session, market, subject.product, subject.brand)
    elif subject.brand is not None:
        brand, namesakes = get_brand(session, market, subject.brand).name, []
    else:
        raise Invalid("Give a product, a brand or both.")
    kind: Kind = "brand" if subject.product is None else "product"
    analysis = analyses_of(session, market).get("neighbours")
    found = analysis and session.get(Neighbourhood, (analysis.id, kind, key_of(brand, subject.product)))
    nearest = [NeighbourOut(**each) for each in found.nearest] if found else []
    if analysis and is_stale(session, analysis):
        nearest = _still_there(session, market, kind, nearest)
    page = findings(session, nearest, analysis, paging)
    if not found and page.state == "up_to_date":
        page.detail = f"Neighbours need this {kind} and another to have {LEAST_REVIEWS} reviews of a few words each."
    elif namesakes and not page.detail:
        page.detail = (
            f"Several brands have a product of this name, and this is {brand}'s. Give the brand for another's."
        )
    return page


def _still_there(session: Session, market: Market, kind: Kind, nearest: list[NeighbourOut]) -> list[NeighbourOut]:
    """Some may have been deleted since the analysis ran, and their brands merged or renamed."""
    if kind == "brand":
        remaining = remaining_names(session, market, kind)
        return [each for each in nearest if each.brand in remaining]
    query = select(Review.brand_id, Review.product).distinct()
    query = query.where(Review.market_id == market.id, Review.product.in_([each.product for each in nearest]))
    names, products = Names(session, market), {(brand_id, product) for brand_id, product in session.execute(query)}
    return [
        each.model_copy(update={"brand": names.by_id[brand.main_id].name})
        for each in nearest
        if (brand := names.find(each.brand)) and (brand.main_id, each.product) in products
    ]


def remaining_names(session: Session, market: Market, kind: Kind) -> set[str | None]:
    if kind == "brand":
        return set(session.scalars(select(Brand.name).where(Brand.market_id == market.id, Brand.alias_of.is_(None))))
    products = select(Review.product).where(Review.market_id == market.id)
    return set(session.scalars(products.distinct()))
