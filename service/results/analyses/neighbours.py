"""Neighbours: the products or brands that are talked about alike."""

import hashlib
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import JSON, Text, select, true
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import Table, owned_by
from service.base.errors import Invalid
from service.base.paging import Paging
from service.records.brands import Brand, get_brand
from service.records.markets import Market
from service.records.reviews import Review
from service.results.analyses.state import Findings, Subject, analyses_of, check_product, findings, is_stale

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
    brand: str | None = Field(default=None, exclude_if=_is_none)
    distance: float = Field(description="Euclidean, between the two's mean topic proportions.")
    themes: list[list[str]] = Field(description="The words of up to three that both are talked about for.")
    score_gap: float | None = Field(
        description="Its reviews' mean value minus ours, over all time, on the score's scale."
    )
    reviews: int = Field(description="Its own, with text.")


LEAST_REVIEWS = 3


def key_of(name: str) -> bytes:
    return hashlib.blake2b(name.encode(), digest_size=16).digest()


def list_neighbours(session: Session, market: Market, subject: Subject, paging: Paging) -> Findings[NeighbourOut]:
    """Return the nearest first."""
    if (subject.product is None) == (subject.brand is None):
        raise Invalid("Give either `product` or `brand`.")
    kind: Kind = "brand" if subject.product is None else "product"
    name = subject.product if subject.product is not None else get_brand(session, market, subject.brand or "").name
    analysis = analyses_of(session, market).get("neighbours")
    found = analysis and session.get(Neighbourhood, (analysis.id, kind, key_of(name)))
    nearest = found.nearest if found else []
    if analysis and is_stale(session, analysis):  # some may have been deleted or merged since
        remaining = remaining_names(session, market, kind, [each[kind] for each in nearest])
        nearest = [each for each in nearest if each[kind] in remaining]
    if not found and kind == "product":
        check_product(session, market, name)
    page = findings(session, [NeighbourOut(**each) for each in nearest], analysis, paging)
    if not found and page.state == "up_to_date":
        page.detail = f"Neighbours need this {kind} and another to have {LEAST_REVIEWS} reviews of a few words each."
    return page


def remaining_names(session: Session, market: Market, kind: Kind, among: list[str] | None = None) -> set[str | None]:
    if kind == "brand":
        return set(session.scalars(select(Brand.name).where(Brand.market_id == market.id, Brand.alias_of.is_(None))))
    products = select(Review.product).where(
        Review.market_id == market.id, true() if among is None else Review.product.in_(among)
    )
    return set(session.scalars(products.distinct()))
