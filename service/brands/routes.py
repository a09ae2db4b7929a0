from fastapi import APIRouter

from service.brands import store
from service.brands.names import find_name, get_brand
from service.brands.schemas import BrandOut, NewAlias
from service.http.dependencies import ADMIN, READ, Db, Now, Paged
from service.markets.store import get_market, lock_market
from service.paging import Page

router = APIRouter(prefix="/markets/{market}/brands", tags=["brands"])


@router.get("", dependencies=READ)
def list_brands(market: str, paging: Paged, db: Db) -> Page[BrandOut]:
    with db.read() as session:
        return store.list_brands(session, get_market(session, market), paging)


@router.post("/{brand:path}/aliases", dependencies=ADMIN)
def add_alias(market: str, brand: str, new: NewAlias, db: Db) -> BrandOut:
    """Merge another name into this brand. No review is lost, even where both names use the same id."""
    with db.write() as session:
        found = lock_market(session, market)
        main = get_brand(session, found, brand)
        store.add_alias(session, found, main, new.alias)
        return store.describe_brands(session, [main])[0]


@router.delete("/{brand:path}", status_code=204, dependencies=ADMIN)
def delete_brand(market: str, brand: str, db: Db, now: Now) -> None:
    """Delete a brand, with its aliases and all its reviews."""
    with db.write() as session:
        found = lock_market(session, market)
        store.delete_brand(session, found, find_name(session, found, brand), now)
