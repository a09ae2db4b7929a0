import hashlib

from sqlalchemy.orm import Session

from service.analyses.schemas import Findings, Subject
from service.analyses.store import analyses_of, findings
from service.brands.names import get_brand
from service.errors import Invalid
from service.markets.tables import Market
from service.neighbours.schemas import NeighbourOut
from service.neighbours.tables import Neighbourhood
from service.paging import Paging

LEAST_REVIEWS = 3


def key_of(name: str) -> bytes:
    return hashlib.blake2b(name.encode(), digest_size=16).digest()


def list_neighbours(session: Session, market: Market, subject: Subject, paging: Paging) -> Findings[NeighbourOut]:
    """Return the nearest first."""
    if (subject.product is None) == (subject.brand is None):
        raise Invalid("Give either `product` or `brand`.")
    kind = "brand" if subject.product is None else "product"
    name = subject.product if subject.product is not None else get_brand(session, market, subject.brand or "").name
    analysis = analyses_of(session, market).get("neighbours")
    found = analysis and session.get(Neighbourhood, (analysis.id, kind, key_of(name)))
    page = findings([NeighbourOut(**each) for each in found.nearest] if found else [], analysis, market, paging)
    if not found and page.state == "up_to_date":
        page.detail = f"Neighbours need this {kind} and another to have {LEAST_REVIEWS} reviews of a few words each."
    return page
