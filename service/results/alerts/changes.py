"""Bring stored alerts in line with what the market's history now shows. An alert keeps its id throughout."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from datetime import date, datetime
from itertools import islice, takewhile
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from service.base.work import want
from service.records.alerts import Alert
from service.records.calendar import Period
from service.records.history import is_history
from service.records.markets import Market
from service.records.slices import Stale
from service.results.alerts.detection import Finding
from service.results.alerts.problems import problems_behind
from service.results.drivers.explaining import Explanation
from service.results.scores.history import History, awaits_topics

_LEADING_DRIVERS = 3
_BEHIND_DRIVERS = {"brand_id", "baseline_from", "baseline_to", "since", "slice", "change"}

AlertChanges = dict[str, dict[str, Any]]  # id → the columns that change

_NO_CAUSES: dict[str, Any] = {"drivers": [], "problems": [], "concentration": None}
WITHDRAWN = _NO_CAUSES | {"status": "withdrawn", "basis": None}  # the reviews behind it may have been deleted


class Replayed(NamedTuple):
    """What a replay of the slices `after` this one has found."""

    after: date
    carried: Collection[tuple[int, date]]  # the brand and `slice` of each incident that was going on by then
    findings: Sequence[Finding]

    def reaches(self, alert: Alert) -> bool:
        return alert.status == "withdrawn" or alert.slice > self.after or (alert.brand_id, alert.slice) in self.carried


def plan_alerts(history: History, replayed: Replayed, stale: Stale) -> AlertChanges:
    earliest = min([replayed.after, *stale, *(finding.since for finding in replayed.findings)])
    query = select(Alert).where(Alert.market_id == history.market.id, Alert.kind == "score", Alert.last_day >= earliest)
    stored = history.session.scalars(query.options(defer(Alert.drivers))).all()
    main_id = {brand.id: brand.main_id for brand in history.brands.values()}
    matches = match_alerts(replayed.findings, list(filter(replayed.reaches, stored)), main_id)
    changes = AlertChanges()
    for alert in set(stored) - set(matches.values()):
        if alert.status != "withdrawn" and replayed.reaches(alert):
            changes[alert.id] = WITHDRAWN | {"brand_id": main_id[alert.brand_id]}
        elif alert.status != "withdrawn" and _has_stale_reviews(alert, stale):
            changes[alert.id] = _causes(history, alert)
    for finding in sorted(replayed.findings, key=lambda finding: finding.baseline_from):  # the longest history first
        known = matches.get(finding)
        if row := _changed_columns(history, finding, known, replayed.after, stale):
            changes[known.id if known else new_id()] = row
    return changes


def store_alerts(
    session: Session, market: Market, changes: AlertChanges, brand_ids: Collection[int], now: datetime
) -> list[Alert]:
    """Return the alerts whose status has changed. `brand_ids` are those that still exist."""
    changed = []
    for alert_id, row in changes.items():
        alert = session.get(Alert, alert_id)
        if row.get("brand_id", alert and alert.brand_id) not in brand_ids or not (alert or "direction" in row):
            continue
        session.add(alert := alert or Alert(id=alert_id, market_id=market.id))
        for name, value in row.items():
            setattr(alert, name, value)
        if "status" in row:
            alert.status_at = now
            if alert.status == "open":
                alert.is_history = is_history(
                    session, alert.brand_id, alert.day or market.calendar.last_day(alert.slice)
                )
            changed.append(alert)
    if any(row.keys() & {"status", "slice", "brand_id"} for row in changes.values()):
        want(session, "announce", market.id, now)
    return changed


def _changed_columns(
    history: History, finding: Finding, known: Alert | None, after: date, stale: Stale
) -> dict[str, Any]:
    if known and known.slice == finding.slice <= after:  # what the rivals did then cannot have changed
        finding = replace(finding, market_change=known.market_change, market_wide=known.market_wide)
    else:
        finding = finding.with_rivals(history)
    row = differences(finding, known)
    is_back = known and known.status != finding.status and (known.status == "withdrawn" or finding.status == "open")
    if is_back or _BEHIND_DRIVERS & row.keys() or _has_stale_reviews(finding, stale):
        row |= _causes(history, finding)
    return row


def new_id() -> str:
    return f"alert_{secrets.token_hex(8)}"


def differences(finding: Finding, known: Alert | None) -> dict[str, Any]:
    return {name: value for name, value in asdict(finding).items() if not known or getattr(known, name) != value}


def _sort(alert: Alert | Finding) -> object:
    return alert.kind, alert.direction, alert.topic_id or alert.problem_id or alert.counted


def _has_stale_reviews(alert: Alert | Finding, stale: Stale) -> bool:
    period = Period(alert.baseline_from, alert.slice)
    return any(period.holds(start) and (brands is None or alert.brand_id in brands) for start, brands in stale.items())


def match_alerts(findings: Sequence[Finding], stored: Sequence[Alert], main_id: dict[int, int]) -> dict[Finding, Alert]:
    """Pair each finding with the alert of the same incident: one whose time it overlaps, the nearest first."""
    by_kind = defaultdict(list)
    for alert in stored:
        by_kind[main_id[alert.brand_id], _sort(alert)].append(alert)
    pairs = [
        (finding, alert)
        for finding in findings
        for alert in by_kind[finding.brand_id, _sort(finding)]
        if finding.since <= alert.last_day and alert.since <= finding.last_day
    ]
    pairs.sort(key=lambda pair: (pair[1].status == "withdrawn", abs(pair[0].since - pair[1].since), pair[1].id))
    matches, taken = dict[Finding, Alert](), set()
    for finding, alert in pairs:
        if finding not in matches and alert.id not in taken:
            matches[finding] = alert
            taken.add(alert.id)
    return matches


def _causes(history: History, alert: Alert | Finding) -> dict[str, Any]:
    periods = Period(alert.baseline_from, alert.baseline_to), Period(alert.since, alert.slice)
    words = not awaits_topics(history.session, history.market)
    if not words and alert.status != "open":
        return _NO_CAUSES
    explanation = Explanation(history, alert.brand_id, *periods, words=words)
    drivers = explanation.drivers(towards=alert.change)
    pushing = takewhile(lambda driver: driver.contribution * alert.change > 0, drivers)
    leading = islice((each for each in pushing if each.kind != "mix"), _LEADING_DRIVERS)
    found = explanation.concentration(towards=alert.change)
    return {
        "drivers": [each.model_dump() for each in leading if each.is_clear],
        "problems": problems_behind(history.session, history.market, alert),
        "concentration": found and found.model_dump(),
    }
