from typing import Annotated

from fastapi import APIRouter, Query

from service.api.dependencies import READ, Db, Now
from service.records.markets import get_market
from service.results.brief.schemas import BriefChoice, BriefOut
from service.results.brief.writing import write_brief

router = APIRouter(prefix="/markets/{market}", tags=["brief"])


@router.get("/brief", dependencies=READ)
def get_brief(market: str, choice: Annotated[BriefChoice, Query()], db: Db, now: Now) -> BriefOut:
    """Say in plain sentences where a brand stands, what is new, and what to fix first."""
    with db.read() as session:
        return write_brief(session, get_market(session, market), choice, now)
