"""Creating, changing, renaming and deleting a market."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import Form, Response
from pydantic import BaseModel, ConfigDict

from service.admin.changes import change_market
from service.admin.deletion import count_market
from service.admin.markets import MarketChange, NewMarket, create_market
from service.base.errors import Conflict, NotFound
from service.dashboard.market_view import market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin
from service.records.markets import Market, delete_market, lock_market

router = page_router("/markets")


class _Form(BaseModel):
    """All text, since the market's own schemas check it."""

    model_config = ConfigDict(str_strip_whitespace=True)

    id: int = 0
    name: str = ""
    slice: str = ""
    language: str = ""
    timezone: str = ""
    lowest: str = ""
    highest: str = ""
    mode: str = ""
    pretrained: str = ""
    topics: str = ""
    warm_up: str = ""

    def fields(self) -> dict[str, Any]:
        given = self.model_dump(exclude={"id", "lowest", "highest"}, exclude_defaults=True)
        scale = {"rating_scale": (self.lowest, self.highest)} if self.lowest or self.highest else {}
        return given | scale | {"name": self.name, "topics": self.topics or None}


@router.post("")
def add_market(visit: Admin, form: Annotated[_Form, Form()]) -> Response:
    new = NewMarket.model_validate(form.fields())
    with visit.db.write() as session:
        create_market(session, new, visit.now)
    return see_other(market_url(new.name, "imports"))


@router.get("/{market}/settings")
def show_settings(market: str, visit: Admin, saved: bool = False) -> Response:
    with viewing(visit, market) as view:
        return view.render("market_settings", saved=saved)


@router.post("/{market}/settings")
def save_settings(market: str, form: Annotated[_Form, Form()], visit: Admin) -> Response:
    try:
        with visit.db.write() as session:
            change_market(session, lock_market(session, market), MarketChange.model_validate(form.fields()), visit.now)
    except NotFound:
        with visit.db.read() as session:  # a second click finds the market under its new name
            if (renamed := session.get(Market, form.id)) is None or renamed.name != form.name:
                raise
    return see_other(market_url(form.name, "settings", saved="true"))


@router.get("/{market}/settings/delete")
def ask_to_delete(market: str, visit: Admin) -> Response:
    with viewing(visit, market) as view:
        return view.render("market_deletion", counts=count_market(view.session, view.market))


@router.post("/{market}/settings/delete")
def delete(market: str, id: Annotated[int, Form()], visit: Admin) -> Response:
    """The id keeps an old page from deleting a newer market of the same name."""
    with suppress(NotFound), visit.db.write() as session:
        if (found := lock_market(session, market)).id != id:
            raise Conflict("Another market has this name now. Nothing was deleted.")
        delete_market(session, found)
    return see_other("/")
