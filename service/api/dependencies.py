"""What routes ask for: the database, the time, a page, and a key with the right scope and market."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from service.base import limits
from service.base.addresses import AddressGuard
from service.base.database import Database
from service.base.keys import Access, Scope, access_of
from service.base.paging import Paging
from service.records.markets import find_market


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


async def _now(request: Request) -> datetime:
    now: datetime = request.app.state.clock()
    return now


async def _guard(request: Request) -> AddressGuard:
    guard: AddressGuard = request.app.state.guard
    return guard


async def _paging(limit: Annotated[int, Query(ge=1, le=limits.PAGE_ITEMS)] = 100, cursor: str | None = None) -> Paging:
    return Paging(limit, cursor)


Db = Annotated[Database, Depends(_database)]
Now = Annotated[datetime, Depends(_now)]
Guard = Annotated[AddressGuard, Depends(_guard)]
Paged = Annotated[Paging, Depends(_paging)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def keep_to_markets(request: Request, db: Database, access: Access, scope: Scope) -> None:
    """Refuse a limited key any other market, without saying whether it exists. Outside a market, it may only read."""
    if not access.is_limited:
        return
    if "market" in request.path_params:
        with db.read() as session:
            market = find_market(session, request.path_params["market"])
        if market is None or not access.opens(market.id):
            raise HTTPException(403, "This key is limited to certain markets, and none of them has this name.")
    elif scope != "read":
        raise HTTPException(403, "This needs a key that is not limited to certain markets.")


@dataclass(frozen=True)
class _Needs:
    scope: Scope

    def __call__(self, request: Request, db: Db, bearer: _Bearer) -> Access:
        with db.read() as session:
            access = access_of(session, bearer.credentials, request.app.state.admin_key) if bearer else None
        if access is None:
            raise HTTPException(
                401, "Send a valid API key, as `Authorization: Bearer KEY`.", {"WWW-Authenticate": "Bearer"}
            )
        if not access.may(self.scope):
            raise HTTPException(403, f"This call needs a key with the {self.scope} scope.")
        keep_to_markets(request, db, access, self.scope)
        return access


READ = [Depends(_Needs("read"))]
INGEST = [Depends(_Needs("ingest"))]
ADMIN = [Depends(_Needs("admin"))]
ReadAccess = Annotated[Access, Depends(_Needs("read"))]  # for a route that shows several markets, and must choose them
