from functools import partial
from typing import Annotated

from fastapi import Form, Query, Response
from pydantic import BaseModel, Field

from service.base import limits
from service.base.paging import Paging
from service.dashboard.alert_links import alert_link, reviews_link
from service.dashboard.choice import Choice, ChoiceQuery
from service.dashboard.market_view import market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Reader
from service.readings.values import shown_scale
from service.records.alert_settings import AlertSettings, alert_settings, change_alert_settings
from service.records.markets import AlertKind, Market, Sensitivity, lock_market
from service.records.scale import Scale
from service.results.alerts import listing

router = page_router("/markets/{market}/alerts")

_PER_PAGE = 30


class _Asked(ChoiceQuery):
    only: str | None = None
    kind: AlertKind | None = None
    cursor: str | None = None


class _Trial(BaseModel):
    sensitivity: Sensitivity | None = None
    least: float | None = Field(default=None, ge=0, allow_inf_nan=False)  # on the scale that is shown
    kinds: list[AlertKind] = Field(default=[], max_length=10)
    kinds_given: bool = False  # a form sends nothing for boxes that are all unticked
    watch: list[str] = Field(default=[], max_length=limits.BRANDS)
    watch_given: bool = False

    def settings(self, market: Market, scale: Scale) -> AlertSettings:
        least = market.least_change if self.least is None else round(self.least / scale.radius, 6)
        kinds = self.kinds if self.kinds or self.kinds_given else alert_settings(market).kinds
        brands = self.watch or (None if self.watch_given else market.watched_brands)
        sensitivity = self.sensitivity or market.sensitivity
        return AlertSettings(sensitivity=sensitivity, least_change=least, kinds=kinds, brands=brands)


def _is_in_use(settings: AlertSettings, market: Market) -> bool:
    tried, used = (
        (each.sensitivity, each.least_change, set(each.kinds), each.brands and sorted(each.brands))
        for each in (settings, alert_settings(market))
    )
    return tried == used


@router.get("")
def show_alerts(market: str, asked: Annotated[_Asked, Query()], visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not view.slices:
            return view.render_empty()
        choice = Choice.of(view, asked, slices=len(view.slices), brands=1)
        brands, paging = [asked.only] if asked.only else choice.compared, Paging(_PER_PAGE, asked.cursor)
        raised = view.market.calendar.period(choice.first, choice.last) if asked.since or asked.slice else None
        return view.render(
            "alerts",
            page=listing.list_alerts(
                view.session, view.market, brands, None, paging, view.now, asked.kind, raised=raised
            ),
            asked=asked,
            choice=choice,
            brands=brands,
            within={"since": choice.first, "slice": choice.last} if raised else {},
            why=partial(alert_link, view),
            reviews=partial(reviews_link, view),
        )


@router.get("/settings")
def try_settings(market: str, trial: Annotated[_Trial, Query()], visit: Reader) -> Response:
    with viewing(visit, market) as view:
        settings = trial.settings(view.market, view.scale)
        in_use = _is_in_use(settings, view.market)
        later = None if in_use else view.whole_page()
        if in_use:
            incidents = listing.list_incidents(view.session, view.market, view.now)
        else:
            incidents = [] if later else listing.replay(view.session, view.market, settings, view.now)
        trying = {"settings": settings, "in_use": in_use, "later": later}
        return view.render("alert_settings", incidents=incidents, why=partial(alert_link, view), **trying)


@router.post("/settings")
def save_settings(market: str, trial: Annotated[_Trial, Form()], visit: Admin) -> Response:
    with visit.db.write() as session:
        found = lock_market(session, market)
        change_alert_settings(session, found, trial.settings(found, shown_scale(session, found)), visit.now)
    return see_other(market_url(market, "alerts/settings"))
