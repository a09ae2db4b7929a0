from operator import itemgetter
from typing import Annotated
from zoneinfo import available_timezones

from fastapi import Depends, Request, Response
from pydantic import ValidationError

from model.text.languages import NAMES
from service.admin.markets import NewMarket, create_market
from service.base.errors import Refusal, explain
from service.base.paging import Paging
from service.dashboard.alert_links import alert_link
from service.dashboard.market_view import MarketView, market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Reader, Visit
from service.records.markets import all_markets
from service.results.alerts.listing import list_alerts

router = page_router()

_LATEST_ALERTS = Paging(limit=3)
_ZONES = sorted(available_timezones())
_DEFAULTS = {"name": "", "slice": "month", "language": "en", "timezone": "UTC", "lowest": "1", "highest": "5"}


async def _form(request: Request) -> dict[str, str]:
    form = await request.form(max_files=0)
    return {name: str(form.get(name, default)).strip() for name, default in _DEFAULTS.items()}


@router.get("/")
def list_markets(visit: Reader) -> Response:
    return _home(visit, _DEFAULTS, refusal=None)


@router.post("/markets")
def add_market(visit: Admin, form: Annotated[dict[str, str], Depends(_form)]) -> Response:
    settings = {name: form[name] for name in ("name", "slice", "language", "timezone")}
    try:
        new = NewMarket.model_validate(settings | {"rating_scale": (form["lowest"], form["highest"])})
        with visit.db.write() as session:
            create_market(session, new, visit.now)
    except (ValidationError, Refusal) as error:
        return _home(visit, form, str(error) if isinstance(error, Refusal) else explain(error.errors()))
    return see_other(market_url(new.name, "imports"))


@router.get("/markets/{market}/status")
def show_status(market: str, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        return view.render("status")


def _home(visit: Visit, form: dict[str, str], refusal: str | None) -> Response:
    with visit.db.read() as session:
        markets = [
            (
                MarketView(visit, session, market),
                list_alerts(session, market, (), None, _LATEST_ALERTS, visit.now).items,
            )
            for market in all_markets(session)
            if visit.access.opens(market.id)
        ]
        options = {"languages": dict(sorted(NAMES.items(), key=itemgetter(1))), "zones": _ZONES, "why": alert_link}
        return visit.render("home", 422 if refusal else 200, markets=markets, form=form, refusal=refusal, **options)
