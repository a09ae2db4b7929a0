"""Changing, renaming and deleting a market."""

from contextlib import suppress
from typing import Annotated
from zoneinfo import available_timezones

from fastapi import Form, Response
from pydantic import BaseModel, ConfigDict, ValidationError

from model.text.languages import LANGUAGES, name_of
from service.admin.changes import change_market
from service.admin.deletion import count_market
from service.admin.markets import MarketChange
from service.base.errors import Conflict, Invalid, NotFound
from service.dashboard.errors import reason_of
from service.dashboard.market_view import MarketView, market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin
from service.records.markets import Market, delete_market, lock_market

router = page_router("/markets/{market}/settings")

_ZONES = sorted(available_timezones())
_LANGUAGES = {code: name_of(code) for code in sorted(LANGUAGES, key=name_of)}


class _Form(BaseModel):
    """All text, so that a refused form can be shown as it was typed."""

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

    @classmethod
    def of(cls, market: Market) -> "_Form":
        ends = {"lowest": str(market.lowest_rating), "highest": str(market.highest_rating)}
        others = {name: str(getattr(market, name) or "") for name in cls.model_fields.keys() - ends.keys()}
        return cls.model_validate(others | {name: end.removesuffix(".0") for name, end in ends.items()})

    def change(self) -> MarketChange:
        shaped = {"rating_scale": (self.lowest, self.highest), "topics": self.topics or None}
        return MarketChange.model_validate(self.model_dump(exclude={"id", "lowest", "highest"}) | shaped)


@router.get("")
def show_settings(market: str, visit: Admin, saved: bool = False) -> Response:
    with viewing(visit, market) as view:
        return _page(view, _Form.of(view.market), saved=saved)


@router.post("")
def save_settings(market: str, form: Annotated[_Form, Form()], visit: Admin) -> Response:
    try:
        with visit.db.write() as session:
            change_market(session, lock_market(session, market), form.change(), visit.now)
    except NotFound:
        with visit.db.read() as session:  # a second click finds the market under its new name
            if (renamed := session.get(Market, form.id)) is None or renamed.name != form.name:
                raise
    except (ValidationError, Invalid, Conflict) as error:
        with viewing(visit, market) as view:
            return _page(view, form, refusal=reason_of(error))
    return see_other(market_url(form.name, "settings", saved="true"))


@router.get("/delete")
def ask_to_delete(market: str, visit: Admin) -> Response:
    with viewing(visit, market) as view:
        return view.render("market_deletion", counts=count_market(view.session, view.market))


@router.post("/delete")
def delete(market: str, id: Annotated[int, Form()], visit: Admin) -> Response:
    """The id keeps an old page from deleting a newer market of the same name."""
    with suppress(NotFound), visit.db.write() as session:
        if (found := lock_market(session, market)).id != id:
            raise Conflict("Another market has this name now. Nothing was deleted.")
        delete_market(session, found)
    return see_other("/")


def _page(view: MarketView, form: _Form, refusal: str | None = None, *, saved: bool = False) -> Response:
    options = {"languages": _LANGUAGES, "zones": _ZONES}
    return view.render("market_settings", 422 if refusal else 200, form=form, refusal=refusal, saved=saved, **options)
