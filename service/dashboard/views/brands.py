"""Renaming, merging, splitting and deleting brands."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import Form, Response
from pydantic import BaseModel
from sqlalchemy.orm import Session

from service.admin.brands import (
    BrandChange,
    BrandOut,
    NewAlias,
    add_alias,
    bare_aliases,
    list_brands,
    remove_alias,
    rename_brand,
)
from service.admin.deletion import count_brand, erase_brand
from service.base.errors import Invalid, NotFound
from service.base.paging import EVERYTHING
from service.dashboard.market_view import market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Visit
from service.records.brands import Names, get_brand
from service.records.markets import Market, lock_market

router = page_router("/markets/{market}/brands")

_Action = Literal["rename", "merge", "split", "forget", "delete"]


class _Form(BaseModel):
    do: _Action = "merge"
    brand: str = ""
    name: str = ""  # the brand's new one, or the one that joins or leaves it
    id: int = 0  # to delete by, since a deleted brand's name may go on to find one that is spelled alike


@router.get("")
def show_brands(market: str, visit: Admin, done: _Action | None = None, delete: str | None = None) -> Response:
    with viewing(visit, market) as view:
        if delete is not None:
            brand = get_brand(view.session, view.market, delete)
            return view.render("brand_deletion", brand=brand, counts=count_brand(view.session, brand))
        brands, bare = list_brands(view.session, view.market, EVERYTHING).items, bare_aliases(view.session, view.market)
        return view.render("brands", brands=brands, suggestions=_suggestions(brands), done=done, bare_aliases=bare)


@router.post("")
def change_brand(market: str, form: Annotated[_Form, Form()], visit: Admin) -> Response:
    with visit.db.write() as session:
        done = _change(session, lock_market(session, market), form, visit)
    return see_other(market_url(market, "brands", done=done))


def _change(session: Session, market: Market, form: _Form, visit: Visit) -> _Action:
    """Return what was done. Each finds nothing left to do when it is sent a second time."""
    if form.do == "delete":
        if gone := Names(session, market).by_id.get(form.id):
            erase_brand(session, market, gone, visit.now)
        return form.do
    if form.do == "merge" and len({form.name, form.brand} - {""}) < 2:
        raise Invalid("Choose two different brands.")
    brand = get_brand(session, market, form.brand)
    if form.do == "rename":
        rename_brand(session, market, brand, BrandChange(name=form.name).name, visit.now)
    elif form.do == "merge":
        add_alias(session, market, brand, NewAlias(alias=form.name).alias, visit.now)
    else:
        with suppress(NotFound):
            return "split" if remove_alias(session, market, brand, form.name, visit.now) else "forget"
    return form.do


def _suggestions(brands: Sequence[BrandOut]) -> list[tuple[BrandOut, BrandOut]]:
    """Pair each brand with the larger ones that it may be a misspelling of."""
    by_name = {brand.name: brand for brand in brands}
    pairs = ((brand, by_name[name]) for brand in brands for name in brand.similar)
    return [(one, other) for one, other in pairs if (one.reviews, other.name) < (other.reviews, one.name)]
