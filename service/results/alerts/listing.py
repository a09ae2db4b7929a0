"""Alerts as they are served, and replays under other settings."""

from collections.abc import Sequence
from datetime import date, datetime

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session, defer

from service.base.errors import NotFound
from service.base.paging import Page, Paging, fetch_page
from service.readings.topics import Topic
from service.readings.values import rests_on_pretrained, shown_scale
from service.records.alert_settings import AlertSettings, alert_settings
from service.records.alerts import Alert, Status
from service.records.brands import Brand, find_name, get_brand
from service.records.calendar import Period
from service.records.markets import AlertKind, Market
from service.results.alerts.days import peak_of
from service.results.alerts.detection import Finding, detect
from service.results.alerts.problems import describe_those_behind
from service.results.alerts.schemas import AlertOut, IncidentOut
from service.results.alerts.watching import Watcher
from service.results.drivers.listing import describe_drivers
from service.results.drivers.schemas import Driver
from service.results.scores.history import History

_SLICES = ("slice", "since", "baseline_from", "baseline_to")
_AS_STORED = (
    "kind",
    "counted",
    "count",
    "usual",
    "day",
    "direction",
    "change",
    "reviews",
    "from_text",
    "status",
    "latest_change",
    "market_change",
    "market_wide",
)


def list_alerts(
    session: Session,
    market: Market,
    brands: Sequence[str],
    status: Status | None,
    paging: Paging,
    now: datetime,
    kind: AlertKind | None = None,
    *,
    raised: Period | None = None,
) -> Page[AlertOut]:
    query = select(Alert).where(
        Alert.market_id == market.id, Alert.status == status if status else Alert.status != "withdrawn"
    )
    if kind:
        query = query.where(Alert.kind == kind)
    if raised:
        query = query.where(Alert.slice.between(*raised))
    if brands:
        query = query.where(Alert.brand_id.in_(find_name(session, market, name).main_id for name in brands))
    rows, cursor = fetch_page(session, query, [Alert.slice, Alert.since, Alert.id], paging, descending=True)
    return Page(items=[describe_alert(session, market, row.Alert, now) for row in rows], next=cursor)


def get_alert(session: Session, market: Market, alert_id: str) -> Alert:
    alert = session.get(Alert, alert_id)
    if alert is None or alert.market_id != market.id:
        raise NotFound(f"This market has no alert {alert_id[:80]!r}.")
    return alert


def describe_alert(session: Session, market: Market, alert: Alert, now: datetime) -> AlertOut:
    drivers = describe_drivers(session, market, [Driver.model_validate(driver) for driver in alert.drivers])
    facts = dict(_describe(session, market, alert, now), concentration=alert.concentration)
    facts["problems"] = describe_those_behind(session, market, alert)
    return AlertOut(id=alert.id, market=market.name, drivers=drivers, **facts)


def list_incidents(session: Session, market: Market, now: datetime, *chosen: ColumnElement[bool]) -> list[IncidentOut]:
    """Return the alerts that stand, as a replay would, without the work of one."""
    standing = Alert.market_id == market.id, Alert.status != "withdrawn"
    query = select(Alert).where(*standing, *chosen).options(defer(Alert.drivers))
    alerts = session.scalars(query.order_by(Alert.slice.desc(), Alert.since.desc(), Alert.id.desc())).all()
    return [_describe(session, market, alert, now) for alert in alerts]


def replay(session: Session, market: Market, change: AlertSettings, now: datetime) -> list[IncidentOut]:
    """Return what the market's settings, with `change`, would have raised, newest first."""
    settings = alert_settings(market).model_copy(update=change.model_dump(exclude_unset=True))
    for name in change.brands or ():
        get_brand(session, market, name)
    findings = list(detect(history := History(session, market), settings, now))
    watcher = Watcher(session, market, settings, market.calendar.day_at(now))
    findings += list(watcher.find({name.main_id: date.min for name in history.brands.values()}, findings))
    return [
        _describe(session, market, found, now)
        for found in sorted(findings, key=lambda found: (found.slice, found.since), reverse=True)
    ]


def _describe(session: Session, market: Market, incident: Alert | Finding, now: datetime) -> IncidentOut:
    calendar, scale = market.calendar, shown_scale(session, market)
    topic, problem = (at and session.get_one(Topic, (market.id, at)) for at in (incident.topic_id, incident.problem_id))
    fixed_on, peak = problem.fixed_on if problem else None, {}
    if incident.kind == "surge" and incident.counted and incident.until and incident.until > incident.since:
        peak = peak_of(session, market, incident.brand_id, incident.counted, incident.since, incident.until)
    return IncidentOut(
        brand=session.get_one(Brand, incident.brand_id).name,
        rating_change=round(incident.change * scale.radius, 4),
        rating_before=round(scale.rating(incident.level_before), 4),
        pretrained=rests_on_pretrained(session, market),
        ended=calendar.label(incident.last_day) if incident.status in ("recovered", "settled") else None,
        provisional=incident.until >= calendar.day_at(now) if incident.until else calendar.is_open(incident.slice, now),
        topic=incident.topic_id,
        topic_name=topic.name if topic else None,
        problem=incident.problem_id,
        problem_name=problem.name if problem else None,
        fixed_on=fixed_on if fixed_on and fixed_on < incident.since else None,
        first_day=incident.since if incident.day else None,
        last_day=incident.until if incident.day else None,
        **peak,
        **{name: calendar.label(getattr(incident, name)) for name in _SLICES},
        **{name: getattr(incident, name) for name in _AS_STORED},
    )
