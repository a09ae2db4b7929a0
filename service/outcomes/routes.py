from fastapi import APIRouter

from service.analyses.schemas import Findings
from service.http.dependencies import READ, Db, Paged
from service.markets.store import get_market
from service.outcomes import store
from service.outcomes.schemas import ThemeOut

router = APIRouter(prefix="/markets/{market}/outcomes", tags=["analyses"])


@router.get("", dependencies=READ)
def list_outcomes(market: str, paging: Paged, db: Db, response: str | None = None) -> Findings[ThemeOut]:
    """List the themes that go with higher or lower ratings, and with each metric. It is association, not cause."""
    with db.read() as session:
        return store.list_outcomes(session, get_market(session, market), response, paging)
