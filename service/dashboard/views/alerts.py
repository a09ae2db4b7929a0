from functools import partial
from typing import Annotated

from fastapi import Form, Query, Response
from pydantic import BaseModel, Field

from service.base.paging import Paging
from service.dashboard.charts import alert_link
from service.dashboard.market_view import market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Reader
from service.readings.values import shown_scale
from service.records.alert_settings import AlertSettings, change_alert_settings
from service.records.markets import Market, Sensitivity, lock_market
from service.records.scale import Scale
from service.results.alerts import listing

router = page_router("/markets/{market}/alerts")

_PER_PAGE = 30


class _Trial(BaseModel):
    sensitivity: Sensitivity | None = None
    least: float | None = Field(default=None, ge=0, allow_inf_nan=False)  # on the scale that is shown

    def settings(self, market: Market, scale: Scale) -> AlertSettings:
        least = market.least_change if self.least is None else round(self.least / scale.radius, 6)
        return AlertSettings(sensitivity=self.sensitivity or market.sensitivity, least_change=least)


@router.get("")
def show_alerts(market: str, visit: Reader, only: str | None = None, cursor: str | None = None) -> Response:
    with viewing(visit, market) as view:
        if not view.slices:
            return view.render_empty()
        brands = [only] if only else []
        page = listing.list_alerts(view.session, view.market, brands, None, Paging(_PER_PAGE, cursor), view.now)
        return view.render("alerts", page=page, only=only, why=partial(alert_link, view))


@router.get("/settings")
def try_settings(market: str, trial: Annotated[_Trial, Query()], visit: Reader) -> Response:
    with viewing(visit, market) as view:
        settings = trial.settings(view.market, view.scale)
        return view.render(
            "alert_settings",
            settings=settings,
            incidents=listing.replay(view.session, view.market, settings, view.now),
            in_use=(settings.sensitivity, settings.least_change) == (view.market.sensitivity, view.market.least_change),
            why=partial(alert_link, view),
        )


@router.post("/settings")
def save_settings(market: str, trial: Annotated[_Trial, Form()], visit: Admin) -> Response:
    with visit.db.write() as session:
        found = lock_market(session, market)
        change_alert_settings(session, found, trial.settings(found, shown_scale(session, found)), visit.now)
    return see_other(market_url(market, "alerts/settings"))
