from typing import Annotated

from fastapi import APIRouter, Depends

from service.api.dependencies import READ, Db, Paged
from service.records.markets import get_market
from service.results.analyses import neighbours
from service.results.analyses.neighbours import NeighbourOut
from service.results.analyses.state import Findings, Subject

router = APIRouter(prefix="/markets/{market}/neighbours", tags=["analyses"])


@router.get("", dependencies=READ)
def list_neighbours(
    market: str, subject: Annotated[Subject, Depends()], paging: Paged, db: Db
) -> Findings[NeighbourOut]:
    """List the ten products or brands that are talked about most as this one is, the nearest first."""
    with db.read() as session:
        return neighbours.list_neighbours(session, get_market(session, market), subject, paging)
