import hashlib

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.analyses.schemas import Findings, Subject
from service.analyses.store import analyses_of, check_product, findings
from service.brands.names import get_brand
from service.brands.tables import Brand
from service.errors import Invalid
from service.markets.tables import Market
from service.neighbours.schemas import NeighbourOut
from service.neighbours.tables import Kind, Neighbourhood
from service.paging import Paging
from service.reviews.tables import Review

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
    if analysis and analysis.revision != market.revision:  # some may have been deleted or merged since
        remaining = _remaining(session, market, kind, [each[kind] for each in nearest])
        nearest = [each for each in nearest if each[kind] in remaining]
    if not found and kind == "product":
        check_product(session, market, name)
    page = findings([NeighbourOut(**each) for each in nearest], analysis, market, paging)
    if not found and page.state == "up_to_date":
        page.detail = f"Neighbours need this {kind} and another to have {LEAST_REVIEWS} reviews of a few words each."
    return page


def _remaining(session: Session, market: Market, kind: Kind, names: list[str]) -> set[str | None]:
    if kind == "brand":
        query = select(Brand.name).where(Brand.market_id == market.id, Brand.alias_of.is_(None), Brand.name.in_(names))
        return set(session.scalars(query))
    products = select(Review.product).where(Review.market_id == market.id, Review.product.in_(names))
    return set(session.scalars(products.distinct()))
