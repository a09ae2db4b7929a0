from typing import Annotated

from fastapi import APIRouter, Query

from service.api.dependencies import READ, Db, Paged
from service.base.paging import Page, cut_page
from service.records.markets import get_market
from service.results.drivers import listing
from service.results.drivers.schemas import Comparison, DriversOut, TermOut

router = APIRouter(prefix="/markets/{market}", tags=["drivers"])

Wanted = Annotated[Comparison, Query()]


@router.get("/drivers", dependencies=READ)
def explain_change(market: str, wanted: Wanted, db: Db) -> DriversOut:
    """Split a brand's change since its baseline by topic or problem. What pushes furthest its way comes first."""
    with db.read() as session:
        return listing.explain_change(session, get_market(session, market), wanted)


@router.get("/terms", dependencies=READ)
def list_rising_terms(market: str, wanted: Wanted, paging: Paged, db: Db) -> Page[TermOut]:
    """List the terms that clearly more of a brand's reviews use than in its baseline, the surest first."""
    with db.read() as session:
        return cut_page(listing.list_rising_terms(session, get_market(session, market), wanted), paging)
