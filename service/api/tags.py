from typing import Annotated

from fastapi import APIRouter, Depends

from service.api.dependencies import ADMIN, READ, Db, Paged
from service.base.paging import Page, cut_page
from service.records.markets import get_market, lock_market
from service.results.analyses import tags
from service.results.analyses.state import Findings, Subject
from service.results.analyses.tags import MarkedPhrase, TagOut

router = APIRouter(prefix="/markets/{market}/tags", tags=["analyses"])


@router.get("", dependencies=READ)
def list_tags(market: str, subject: Annotated[Subject, Depends()], paging: Paged, db: Db) -> Findings[TagOut]:
    """List the phrases that most set a product or a brand apart, one on each of its category's own topics."""
    with db.read() as session:
        return tags.list_tags(session, get_market(session, market), subject, paging)


@router.get("/marks", dependencies=READ)
def list_marks(market: str, paging: Paged, db: Db) -> Page[MarkedPhrase]:
    with db.read() as session:
        return cut_page(tags.list_marks(session, get_market(session, market)), paging)


@router.post("/marks", dependencies=ADMIN)
def mark_phrase(market: str, marked: MarkedPhrase, db: Db) -> MarkedPhrase:
    """Keep a phrase out of tags, at once. A generic one's words also join the market's generic words."""
    with db.write() as session:
        tags.mark_phrase(session, lock_market(session, market), marked)
    return marked
