from typing import Annotated

from fastapi import APIRouter, Depends

from service.analyses.schemas import Findings, Subject
from service.http.dependencies import READ, Db, Paged
from service.markets.store import get_market
from service.neighbours import store
from service.neighbours.schemas import NeighbourOut

router = APIRouter(prefix="/markets/{market}/neighbours", tags=["analyses"])


@router.get("", dependencies=READ)
def list_neighbours(
    market: str, subject: Annotated[Subject, Depends()], paging: Paged, db: Db
) -> Findings[NeighbourOut]:
    """List the ten products or brands that are talked about most as this one is, the nearest first."""
    with db.read() as session:
        return store.list_neighbours(session, get_market(session, market), subject, paging)
