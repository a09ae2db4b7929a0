from fastapi import APIRouter

from service.http.dependencies import READ, Db, Now, Paged
from service.markets.store import get_market
from service.paging import Page
from service.slices import store
from service.slices.schemas import SliceOut

router = APIRouter(prefix="/markets/{market}/slices", tags=["slices"])


@router.get("", dependencies=READ)
def list_slices(market: str, paging: Paged, db: Db, now: Now) -> Page[SliceOut]:
    """List the slices that have reviews, oldest first."""
    with db.read() as session:
        return store.list_slices(session, get_market(session, market), paging, now)
