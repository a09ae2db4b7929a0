"""Bring stored alerts in line with what the market's history now shows. An alert keeps its id throughout."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import date, datetime
from itertools import islice, takewhile
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.records.calendar import Period
from service.results.alerts.detection import Finding, detect
from service.results.alerts.listing import brands_alerted_early
from service.results.alerts.settings import alert_settings
from service.results.alerts.tables import Alert
from service.results.drivers.explaining import Explanation
from service.results.scores.history import History

_LEADING_DRIVERS = 3
_BEHIND_DRIVERS = {"brand_id", "baseline_from", "baseline_to", "since", "slice", "change"}

AlertChanges = dict[str, dict[str, Any]]  # id → the columns that change


def plan_alerts(session: Session, history: History, stale: Collection[date], now: datetime) -> AlertChanges:
    market = history.market
    findings = list(detect(history, alert_settings(market), now, brands_alerted_early(session, market, now)))
    stored = session.scalars(select(Alert).where(Alert.market_id == market.id)).all()
    main_id = {brand.id: brand.main_id for brand in history.brands}
    matches, changes = _match(findings, stored, main_id), AlertChanges()
    for alert in set(stored) - set(matches.values()):
        if alert.status != "withdrawn":
            changes[alert.id] = {"status": "withdrawn", "brand_id": main_id[alert.brand_id]}
    for finding in findings:
        known = matches.get(finding)
        row = {name: value for name, value in asdict(finding).items() if not known or getattr(known, name) != value}
        revived = known and known.status == "withdrawn"
        if (
            revived
            or _BEHIND_DRIVERS & row.keys()
            or any(finding.baseline_from <= start <= finding.slice for start in stale)
        ):
            row["drivers"] = _leading_drivers(session, history, finding)
        if row:
            changes[known.id if known else f"alert_{secrets.token_hex(8)}"] = row
    return changes


def store_alerts(
    session: Session, market_id: int, changes: AlertChanges, brand_ids: Collection[int], now: datetime
) -> None:
    """`brand_ids` are those that still exist."""
    for alert_id, row in changes.items():
        alert = session.get(Alert, alert_id)
        if row.get("brand_id", alert and alert.brand_id) not in brand_ids or not (alert or "direction" in row):
            continue
        alert = alert or Alert(id=alert_id, market_id=market_id)
        for name, value in (row | ({"status_at": now} if "status" in row else {})).items():
            setattr(alert, name, value)
        session.add(alert)


def _match(findings: Sequence[Finding], stored: Sequence[Alert], main_id: dict[int, int]) -> dict[Finding, Alert]:
    """Pair each finding with the alert of the same incident: one whose time it overlaps, the nearest first."""
    by_kind = defaultdict(list)
    for alert in stored:
        by_kind[main_id[alert.brand_id], alert.direction].append(alert)
    pairs = [
        (finding, alert)
        for finding in findings
        for alert in by_kind[finding.brand_id, finding.direction]
        if finding.since <= alert.last_day and alert.since <= finding.last_day
    ]
    pairs.sort(key=lambda pair: (pair[1].status == "withdrawn", abs(pair[0].since - pair[1].since), pair[1].id))
    matches, taken = dict[Finding, Alert](), set()
    for finding, alert in pairs:
        if finding not in matches and alert.id not in taken:
            matches[finding] = alert
            taken.add(alert.id)
    return matches


def _leading_drivers(session: Session, history: History, finding: Finding) -> list[dict[str, Any]]:
    periods = Period(finding.baseline_from, finding.baseline_to), Period(finding.since, finding.slice)
    drivers = Explanation(session, history, finding.brand_id, *periods).drivers(towards=finding.change)
    pushing = takewhile(lambda driver: driver.contribution * finding.change > 0, drivers)
    return [
        driver.model_dump() for driver in islice((each for each in pushing if each.kind != "mix"), _LEADING_DRIVERS)
    ]
