import re
from typing import Annotated

from fastapi import Form, Request, Response

from service.api.dependencies import Db, Now
from service.base import sign_ins
from service.dashboard.pages import page_router, see_other
from service.dashboard.rendering import render
from service.dashboard.visits import COOKIE, Reader

router = page_router()

_OWN_PAGE = re.compile(r"/markets/[!-~]*|/keys")


@router.get("/sign-in")
def show_form(request: Request, db: Db, next: str = "/", link: str | None = None) -> Response:
    with db.read() as session:
        if link and sign_ins.is_link(session, link):
            return _signed_in(request, link, next)
    return render("sign_in", next=next, refused=False, visit=None)


@router.post("/sign-in")
def sign_in(
    request: Request, db: Db, now: Now, key: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    with db.write() as session:
        token = sign_ins.sign_in(session, key.strip(), request.app.state.admin_key, now)
    return _signed_in(request, token, next) if token else render("sign_in", 401, next=next, refused=True, visit=None)


@router.post("/sign-out")
def sign_out(visit: Reader) -> Response:
    with visit.db.write() as session:
        sign_ins.sign_out(session, visit.token)
    response = see_other("/sign-in")
    response.delete_cookie(COOKIE)
    return response


def _signed_in(request: Request, token: str, wanted: str) -> Response:
    response = see_other(wanted if _OWN_PAGE.fullmatch(wanted) else "/")
    is_https = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    lifetime = int(sign_ins.LIFETIME.total_seconds())
    response.set_cookie(COOKIE, token, max_age=lifetime, secure=is_https, httponly=True, samesite="lax")
    return response
