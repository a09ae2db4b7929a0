from typing import Annotated

from fastapi import APIRouter, Query

from service.api.dependencies import READ, Db, Now, Paged
from service.base.errors import Invalid
from service.base.paging import Page
from service.records.markets import get_market
from service.results.ranking import Ranking, ranking_in
from service.results.scores import listing
from service.results.scores.listing import ScoreOut

router = APIRouter(prefix="/markets/{market}", tags=["scores"])

From = Annotated[str | None, Query(alias="from", description="The first slice, or a day in it.")]
To = Annotated[str | None, Query(alias="to", description="The last slice, or a day in it.")]


@router.get("/scores", dependencies=READ)
def list_scores(
    market: str, paging: Paged, db: Db, now: Now, brand: str | None = None, first: From = None, last: To = None
) -> Page[ScoreOut]:
    """List a score for each brand and slice that has reviews, oldest first."""
    with db.read() as session:
        found = get_market(session, market)
        return listing.list_scores(session, found, brand, found.calendar.period(first, last), paging, now)


@router.get("/rankings", dependencies=READ)
def list_rankings(
    market: str, paging: Paged, db: Db, now: Now, slice: str | None = None, first: From = None, last: To = None
) -> Ranking:
    """Rank brands, best first, in one slice (by default the last closed one) or in each slice of a period."""
    if slice is not None and (first, last) != (None, None):
        raise Invalid("Give either `slice`, or `from` and `to`.")
    with db.read() as session:
        found = get_market(session, market)
        if (first, last) == (None, None):
            return ranking_in(session, found, slice, now, paging)
        return Ranking(**dict(listing.list_rankings(session, found, found.calendar.period(first, last), paging, now)))
