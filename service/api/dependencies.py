"""What routes ask for: the database, the time, a page, and a key with the right scope."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from service.base import limits
from service.base.addresses import AddressGuard
from service.base.database import Database
from service.base.keys import Scope, scopes_of
from service.base.paging import Paging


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


@dataclass(frozen=True)
class _Needs:
    scope: Scope

    def __call__(self, request: Request, db: Db, bearer: _Bearer) -> None:
        with db.read() as session:
            held = scopes_of(session, bearer.credentials, request.app.state.admin_key) if bearer else set()
        if not held:
            raise HTTPException(
                401, "Send a valid API key, as `Authorization: Bearer KEY`.", {"WWW-Authenticate": "Bearer"}
            )
        if held.isdisjoint((self.scope, "admin")):
            raise HTTPException(403, f"This call needs a key with the {self.scope} scope.")


READ = [Depends(_Needs("read"))]
INGEST = [Depends(_Needs("ingest"))]
ADMIN = [Depends(_Needs("admin"))]
