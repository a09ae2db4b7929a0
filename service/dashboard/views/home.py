from fastapi import Response

from service.base.paging import Paging
from service.dashboard.alert_links import alert_link
from service.dashboard.market_view import MarketView, viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.records.markets import all_markets
from service.results.alerts.listing import list_alerts

router = page_router()

_LATEST_ALERTS = Paging(limit=3)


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
        return visit.render("home", markets=markets, why=alert_link)


@router.get("/markets/{market}/status")
def show_status(market: str, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        return view.render("status")
