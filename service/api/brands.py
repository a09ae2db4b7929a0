from fastapi import APIRouter

from service.admin import brands
from service.admin.brands import BrandChange, BrandOut, NewAlias
from service.admin.deletion import erase_brand
from service.api.dependencies import ADMIN, READ, Db, Now, Paged
from service.base.paging import Page
from service.records.brands import find_name, get_brand
from service.records.markets import get_market, lock_market

router = APIRouter(prefix="/markets/{market}/brands", tags=["brands"])


@router.get("", dependencies=READ)
def list_brands(market: str, paging: Paged, db: Db) -> Page[BrandOut]:
    with db.read() as session:
        return brands.list_brands(session, get_market(session, market), paging)


@router.post("/{brand:path}/aliases", dependencies=ADMIN)
def add_alias(market: str, brand: str, new: NewAlias, db: Db, now: Now) -> BrandOut:
    """Merge another name into this brand. No review is lost, and one that both names have counts once."""
    with db.write() as session:
        found = lock_market(session, market)
        main = get_brand(session, found, brand)
        brands.add_alias(session, found, main, new.alias, now)
        return brands.describe_brands(session, found, [main])[0]


@router.delete("/{brand:path}/aliases/{alias:path}", status_code=204, dependencies=ADMIN)
def remove_alias(market: str, brand: str, alias: str, db: Db, now: Now) -> None:
    """Undo a merge: the reviews that came under this name are a brand of their own again."""
    with db.write() as session:
        found = lock_market(session, market)
        brands.remove_alias(session, found, get_brand(session, found, brand), alias, now)


@router.patch("/{brand:path}", dependencies=ADMIN)
def rename_brand(market: str, brand: str, change: BrandChange, db: Db, now: Now) -> BrandOut:
    with db.write() as session:
        found = lock_market(session, market)
        renamed = brands.rename_brand(session, found, get_brand(session, found, brand), change.name, now)
        return brands.describe_brands(session, found, [renamed])[0]


@router.delete("/{brand:path}", status_code=204, dependencies=ADMIN)
def delete_brand(market: str, brand: str, db: Db, now: Now) -> None:
    """Delete a brand, with its aliases and all its reviews."""
    with db.write() as session:
        found = lock_market(session, market)
        erase_brand(session, found, find_name(session, found, brand), now)
