from operator import itemgetter
from typing import Annotated
from zoneinfo import available_timezones

from fastapi import Form, Response
from pydantic import BaseModel, ConfigDict

from model.text.languages import NAMES
from service.admin.markets import NewMarket, create_market
from service.base.paging import Paging
from service.dashboard.alert_links import alert_link
from service.dashboard.market_view import MarketView, market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Reader
from service.records.markets import all_markets
from service.results.alerts.listing import list_alerts

router = page_router()

_LATEST_ALERTS = Paging(limit=3)
_ZONES = sorted(available_timezones())
_LANGUAGES = dict(sorted(NAMES.items(), key=itemgetter(1)))


class _Form(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    name: str = ""
    slice: str = "month"
    language: str = "en"
    timezone: str = "UTC"
    lowest: str = "1"
    highest: str = "5"


@router.get("/")
def list_markets(visit: Reader) -> Response:
    with visit.db.read() as session:
        markets = [
            (
                MarketView(visit, session, market),
                list_alerts(session, market, (), None, _LATEST_ALERTS, visit.now).items,
            )
            for market in all_markets(session)
            if visit.access.opens(market.id)
        ]
        return visit.render("home", markets=markets, form=_Form(), languages=_LANGUAGES, zones=_ZONES, why=alert_link)


@router.post("/markets")
def add_market(visit: Admin, form: Annotated[_Form, Form()]) -> Response:
    settings = form.model_dump(exclude={"lowest", "highest"})
    new = NewMarket.model_validate(settings | {"rating_scale": (form.lowest, form.highest)})
    with visit.db.write() as session:
        create_market(session, new, visit.now)
    return see_other(market_url(new.name, "imports"))


@router.get("/markets/{market}/status")
def show_status(market: str, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        return view.render("status")
