from fastapi import APIRouter

from service.api.dependencies import READ, Db, Paged
from service.records.markets import get_market
from service.results.analyses import outcomes
from service.results.analyses.outcomes import ThemeOut
from service.results.analyses.state import Findings

router = APIRouter(prefix="/markets/{market}/outcomes", tags=["analyses"])


@router.get("", dependencies=READ)
def list_outcomes(market: str, paging: Paged, db: Db, response: str | None = None) -> Findings[ThemeOut]:
    """List the themes that go with higher or lower ratings, and with each metric. It is association, not cause."""
    with db.read() as session:
        return outcomes.list_outcomes(session, get_market(session, market), response, paging)
