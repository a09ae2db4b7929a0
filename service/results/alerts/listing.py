"""Alerts as they are served, and replays under other settings."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.base.errors import NotFound
from service.base.paging import Page, Paging, fetch_page
from service.readings.values import rests_on_pretrained, shown_scale
from service.records.alert_settings import AlertSettings, alert_settings
from service.records.brands import Brand, find_name, get_brand
from service.records.markets import Market
from service.results.alerts.detection import Finding, detect
from service.results.alerts.schemas import AlertOut, IncidentOut
from service.results.alerts.tables import Alert, Status
from service.results.drivers.listing import describe_drivers
from service.results.drivers.schemas import Driver
from service.results.scores.history import History

_SLICES = ("slice", "since", "baseline_from", "baseline_to")
_AS_STORED = ("direction", "change", "reviews", "from_text", "status", "latest_change", "market_change", "market_wide")


def list_alerts(
    session: Session, market: Market, brands: Sequence[str], status: Status | None, paging: Paging, now: datetime
) -> Page[AlertOut]:
    query = select(Alert).where(
        Alert.market_id == market.id, Alert.status == status if status else Alert.status != "withdrawn"
    )
    if brands:
        query = query.where(Alert.brand_id.in_(find_name(session, market, name).main_id for name in brands))
    rows, cursor = fetch_page(session, query, [Alert.slice, Alert.id], paging, descending=True)
    return Page(items=[describe_alert(session, market, row.Alert, now) for row in rows], next=cursor)


def get_alert(session: Session, market: Market, alert_id: str) -> Alert:
    alert = session.get(Alert, alert_id)
    if alert is None or alert.market_id != market.id:
        raise NotFound(f"This market has no alert {alert_id[:80]!r}.")
    return alert


def describe_alert(session: Session, market: Market, alert: Alert, now: datetime) -> AlertOut:
    drivers = describe_drivers(session, market, [Driver.model_validate(driver) for driver in alert.drivers])
    return AlertOut(id=alert.id, market=market.name, drivers=drivers, **dict(_describe(session, market, alert, now)))


def replay(session: Session, market: Market, change: AlertSettings, now: datetime) -> list[IncidentOut]:
    """Return what the market's settings, with `change`, would have raised, newest first."""
    settings = alert_settings(market).model_copy(update=change.model_dump(exclude_unset=True))
    for name in change.brands or ():
        get_brand(session, market, name)
    findings = detect(History(session, market), settings, now)
    return [
        _describe(session, market, found, now)
        for found in sorted(findings, key=lambda found: found.slice, reverse=True)
    ]


def _describe(session: Session, market: Market, incident: Alert | Finding, now: datetime) -> IncidentOut:
    calendar, scale = market.calendar, shown_scale(session, market)
    return IncidentOut(
        brand=session.get_one(Brand, incident.brand_id).name,
        rating_change=round(incident.change * scale.radius, 4),
        rating_before=round(scale.rating(incident.level_before), 4),
        pretrained=rests_on_pretrained(session, market),
        ended=calendar.label(incident.last_day) if incident.status in ("recovered", "settled") else None,
        provisional=calendar.is_open(incident.slice, now),
        **{name: calendar.label(getattr(incident, name)) for name in _SLICES},
        **{name: getattr(incident, name) for name in _AS_STORED},
    )
