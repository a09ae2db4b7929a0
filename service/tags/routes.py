from typing import Annotated

from fastapi import APIRouter, Depends

from service.analyses.schemas import Findings, Subject
from service.http.dependencies import ADMIN, READ, Db, Paged
from service.markets.store import get_market, lock_market
from service.paging import Page, cut_page
from service.tags import store
from service.tags.schemas import MarkedPhrase, TagOut

router = APIRouter(prefix="/markets/{market}/tags", tags=["analyses"])


@router.get("", dependencies=READ)
def list_tags(market: str, subject: Annotated[Subject, Depends()], paging: Paged, db: Db) -> Findings[TagOut]:
    """List a product's or a brand's commonest phrase on each of its category's own topics."""
    with db.read() as session:
        return store.list_tags(session, get_market(session, market), subject, paging)


@router.get("/marks", dependencies=READ)
def list_marks(market: str, paging: Paged, db: Db) -> Page[MarkedPhrase]:
    with db.read() as session:
        return cut_page(store.list_marks(session, get_market(session, market)), paging)


@router.post("/marks", dependencies=ADMIN)
def mark_phrase(market: str, marked: MarkedPhrase, db: Db) -> MarkedPhrase:
    """Keep a phrase out of tags, at once. A generic one's words also join the market's generic words."""
    with db.write() as session:
        store.mark_phrase(session, lock_market(session, market), marked)
    return marked
