"""Who is asking for a page, and whether they may."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from service.api.dependencies import Db, Now, keep_to_markets
from service.base.database import Database
from service.base.keys import Access, Scope
from service.base.sign_ins import access_of_token, csrf_token
from service.dashboard.rendering import render

COOKIE = "brandtide"


class SignedOut(Exception):
    pass


@dataclass(frozen=True)
class Visit:
    request: Request
    db: Database
    now: datetime
    token: str
    access: Access

    @property
    def csrf(self) -> str:
        return csrf_token(self.token)

    def may(self, scope: Scope) -> bool:
        return self.access.may(scope)

    @property
    def manages_keys(self) -> bool:
        return self.may("admin") and not self.access.is_limited

    def render(self, template: str, status: int = 200, **context: Any) -> HTMLResponse:
        return render(template, status, visit=self, **context)


def _signed_in(request: Request, db: Db, now: Now) -> Visit:
    token = request.cookies.get(COOKIE, "")
    with db.read() as session:
        access = access_of_token(session, token, request.app.state.admin_key, now)
    if access is None:
        raise SignedOut
    request.state.visit = Visit(request, db, now, token, access)
    return request.state.visit  # type: ignore[no-any-return]


def _needs(scope: Scope) -> Callable[..., Any]:
    async def check(visit: Annotated[Visit, Depends(_signed_in)]) -> Visit:
        if not visit.may(scope):
            raise HTTPException(403, f"This needs a key with the {scope} scope, and yours has none.")
        await run_in_threadpool(keep_to_markets, visit.request, visit.db, visit.access, scope)
        if visit.request.method != "GET":
            sent = visit.request.headers.get("x-csrf-token") or (await visit.request.form(max_files=0)).get("csrf")
            if not secrets.compare_digest(str(sent).encode(), visit.csrf.encode()):
                raise HTTPException(403, "This form is out of date. Go back, reload the page and try again.")
            visit.request.state.form_is_ours = True  # so what it holds may be put back in a page
        return visit

    return check


Reader = Annotated[Visit, Depends(_needs("read"))]
Ingester = Annotated[Visit, Depends(_needs("ingest"))]
Admin = Annotated[Visit, Depends(_needs("admin"))]
