from typing import Annotated

from fastapi import APIRouter, Query

from service.api.dependencies import READ, Db, Paged
from service.base.paging import Page, cut_page
from service.records.markets import get_market
from service.results import attributes
from service.results.attributes import AttributeOut, AttributeQuery

router = APIRouter(prefix="/markets/{market}/attributes", tags=["reviews"])


@router.get("", dependencies=READ)
def list_attributes(
    market: str, wanted: Annotated[AttributeQuery, Query()], paging: Paged, db: Db
) -> Page[AttributeOut]:
    """List the names and values that `where` can take, with their numbers of reviews."""
    with db.read() as session:
        return cut_page(attributes.list_attributes(session, get_market(session, market), wanted), paging)
