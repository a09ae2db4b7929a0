from fastapi import APIRouter
from sqlalchemy import select

from service.admin import markets
from service.admin.changes import change_market
from service.admin.markets import MarketChange, NewMarket
from service.admin.status import MarketOut, describe_market
from service.api.dependencies import ADMIN, READ, Db, Now, Paged, ReadAccess
from service.base.paging import Page, fetch_page
from service.records import markets as records
from service.records.markets import Market

router = APIRouter(prefix="/markets", tags=["markets"])


@router.post("", status_code=201, dependencies=ADMIN)
def create_market(new: NewMarket, db: Db, now: Now) -> MarketOut:
    with db.write() as session:
        return describe_market(session, markets.create_market(session, new, now), now)


@router.get("")
def list_markets(access: ReadAccess, paging: Paged, db: Db, now: Now) -> Page[MarketOut]:
    query = select(Market) if access.market_ids is None else select(Market).where(Market.id.in_(access.market_ids))
    with db.read() as session:
        rows, cursor = fetch_page(session, query, [Market.name], paging)
        return Page(items=[describe_market(session, row.Market, now) for row in rows], next=cursor)


@router.get("/{market}", dependencies=READ)
def get_market(market: str, db: Db, now: Now) -> MarketOut:
    with db.read() as session:
        return describe_market(session, records.get_market(session, market), now)


@router.patch("/{market}", dependencies=ADMIN)
def patch_market(market: str, change: MarketChange, db: Db, now: Now) -> MarketOut:
    """Change any settings. The model is rebuilt where need be, and a new scale converts the stored ratings."""
    with db.write() as session:
        found = records.lock_market(session, market)
        change_market(session, found, change, now)
        return describe_market(session, found, now)


@router.post("/{market}/rebuild", status_code=202, dependencies=ADMIN)
def rebuild_market(market: str, db: Db, now: Now) -> MarketOut:
    """Fit the model afresh from the stored reviews. Topics keep their ids and the names that you gave them."""
    with db.write() as session:
        found = records.lock_market(session, market)
        records.request_rebuild(session, found, now)
        return describe_market(session, found, now)


@router.delete("/{market}", status_code=204, dependencies=ADMIN)
def delete_market(market: str, db: Db) -> None:
    with db.write() as session:
        records.delete_market(session, records.lock_market(session, market))
