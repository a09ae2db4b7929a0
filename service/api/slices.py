from fastapi import APIRouter

from service.api.dependencies import READ, Db, Now, Paged
from service.base.paging import Page
from service.records.markets import get_market
from service.results import slices
from service.results.slices import SliceOut

router = APIRouter(prefix="/markets/{market}/slices", tags=["slices"])


@router.get("", dependencies=READ)
def list_slices(market: str, paging: Paged, db: Db, now: Now) -> Page[SliceOut]:
    """List the slices that have reviews, oldest first."""
    with db.read() as session:
        return slices.list_slices(session, get_market(session, market), paging, now)
