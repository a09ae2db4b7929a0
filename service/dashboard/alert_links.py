"""Where an alert leads."""

from collections.abc import Sequence

from sqlalchemy import select

from service.dashboard.market_view import MarketView
from service.records.alerts import Alert
from service.records.brands import find_name
from service.results.alerts.schemas import IncidentOut


def alert_link(view: MarketView, alert: IncidentOut) -> str:
    """Why explains a change in score. A count is explained by its reviews."""
    if alert.kind != "score":
        return reviews_link(view, alert)
    return view.link("why", **alert.model_dump(include={"brand", "slice", "since", "baseline_from", "baseline_to"}))


def reviews_link(view: MarketView, alert: IncidentOut, where: Sequence[str] = (), **narrowing: int) -> str:
    """Lead to the reviews that it counted, or to those of them with a `topic` or a `problem`."""
    if alert.kind == "surge":
        counted = alert.model_dump(include={"brand", "first_day", "last_day", "counted"})
        return view.link("reviews", **counted, **narrowing, where=where)
    within = alert.model_dump(include={"brand", "since", "slice"})
    if alert.kind == "topic" and not narrowing:
        verdict = "complaint" if alert.counted == "complaints" else None
        within |= {"problem": alert.problem} if alert.problem else {"topic": alert.topic, "verdict": verdict}
        within["skip_days"] = _days_of_surges(view, alert)
    return view.link("reviews", **within, **narrowing, where=where)


def _days_of_surges(view: MarketView, alert: IncidentOut) -> str:
    """A topic alert does not count them, since each surge tells of its own."""
    calendar, brand = view.market.calendar, find_name(view.session, view.market, alert.brand)
    days = select(Alert.since, Alert.until).where(
        Alert.brand_id == brand.main_id,
        Alert.kind == "surge",
        Alert.counted == "complaints",
        Alert.status != "withdrawn",
        Alert.until >= calendar.parse(alert.since),
        Alert.since <= calendar.last_day(calendar.parse(alert.slice)),
    )
    return ",".join(f"{first}/{last}" for first, last in view.session.execute(days.order_by(Alert.since)))
