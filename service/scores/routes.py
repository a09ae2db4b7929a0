from typing import Annotated

from fastapi import APIRouter, Depends, Query

from service.errors import Invalid
from service.http.dependencies import READ, Db, Now, Paged
from service.markets.store import get_market
from service.paging import Page
from service.scores import store
from service.scores.schemas import RankingOut, ScoreOut

router = APIRouter(prefix="/markets/{market}", tags=["scores"])


async def _period(
    first: Annotated[str | None, Query(alias="from", description="The first slice, or a day in it.")] = None,
    last: Annotated[str | None, Query(alias="to", description="The last slice, or a day in it.")] = None,
) -> store.Period:
    return first, last


Period = Annotated[store.Period, Depends(_period)]


@router.get("/scores", dependencies=READ)
def list_scores(
    market: str, period: Period, paging: Paged, db: Db, now: Now, brand: str | None = None
) -> Page[ScoreOut]:
    """List a score for each brand and slice that has reviews, oldest first."""
    with db.read() as session:
        return store.list_scores(session, get_market(session, market), brand, period, paging, now)


@router.get("/rankings", dependencies=READ)
def list_rankings(
    market: str, period: Period, paging: Paged, db: Db, now: Now, slice: str | None = None
) -> Page[RankingOut]:
    """Rank brands, best first, in one slice (by default the last closed one) or in each slice of a period."""
    if slice is not None and period != (None, None):
        raise Invalid("Give either `slice`, or `from` and `to`.")
    with db.read() as session:
        chosen = period if slice is None else (slice, slice)
        return store.list_rankings(session, get_market(session, market), chosen, paging, now)
