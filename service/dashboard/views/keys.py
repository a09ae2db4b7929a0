"""Making and revoking keys. A key that is limited to some markets opens none of this, so it cannot make a wider one."""

import hashlib
import secrets
from contextlib import suppress
from typing import Annotated

from fastapi import Form, Response
from pydantic import BaseModel, Field
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from service.base.errors import Conflict, Invalid
from service.base.fields import Name
from service.base.keys import ApiKey, Scope, create_key, find_key, get_key, list_keys, revoke_key
from service.base.sign_ins import key_id_of, secret_for
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Visit
from service.records.markets import all_markets

router = page_router("/keys")

_JUST_MADE, _SECONDS_TO_COLLECT = "brandtide-new-key", 60


class _Form(BaseModel):
    nonce: str = Field(default_factory=secrets.token_urlsafe)
    name: Name = Field(default="", validate_default=True)
    scope: list[Scope] = []
    limited: bool = False
    market: list[int] = []


@router.get("")
def show_keys(visit: Admin, revoke: int | None = None) -> Response:
    if revoke is not None:
        with visit.db.read() as session:
            key = get_key(session, revoke)
            is_own, is_last = key.id == key_id_of(session, visit.token), _is_last_way_in(session, visit, key)
        return visit.render("key_revocation", key=key, is_own=is_own, is_last=is_last)
    secret = secret_for(visit.token, visit.request.cookies.get(_JUST_MADE, ""))
    with visit.db.read() as session:
        response = visit.render(
            "keys",
            keys=sorted(list_keys(session), key=lambda key: (key.revoked_at is not None, -key.id)),
            own=key_id_of(session, visit.token),
            markets=all_markets(session),
            made=find_key(session, secret),
            secret=secret,
            nonce=secrets.token_urlsafe(),
        )
    response.delete_cookie(_JUST_MADE, path="/keys")
    return response


@router.post("")
def make_key(form: Annotated[_Form, Form()], visit: Admin) -> Response:
    """The secret follows from the form and the sign-in. So one form makes one key, and the next page can show it."""
    seed = hashlib.sha256(form.model_dump_json().encode()).hexdigest()
    if not form.scope:
        raise Invalid("Choose at least one thing that the key may do.")
    with suppress(IntegrityError), visit.db.write() as session:
        create_key(session, form.name, form.scope, visit.now, _market_ids(session, form), secret_for(visit.token, seed))
    response = see_other("/keys")
    response.set_cookie(_JUST_MADE, seed, _SECONDS_TO_COLLECT, path="/keys", httponly=True, samesite="strict")
    return response


@router.post("/{id}/revoke")
def revoke(id: int, visit: Admin) -> Response:
    with visit.db.write() as session:
        if _is_last_way_in(session, visit, get_key(session, id)):
            raise Conflict("This is the only key that can make others. Make another admin key first.")
        revoke_key(session, id, visit.now)
    return see_other("/keys")


def _market_ids(session: Session, form: _Form) -> list[int] | None:
    if not form.limited:  # the ticks are hidden then, though they are still sent
        return None
    if not (ids := [market.id for market in all_markets(session) if market.id in form.market]):
        raise Invalid("Tick at least one market, or choose “Every market”.")
    return ids


def _is_last_way_in(session: Session, visit: Visit, key: ApiKey) -> bool:
    live = (each for each in list_keys(session) if not each.revoked_at)
    full = [each.id for each in live if each.access.may("admin") and not each.access.is_limited]
    return full == [key.id] and not visit.request.app.state.admin_key
