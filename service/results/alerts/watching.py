"""Bring surges and topic alerts up to date from the stored tallies, for each brand from its first change on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from service.records.alert_settings import AlertSettings, alert_settings
from service.records.alerts import Alert
from service.records.brands import Names
from service.records.markets import Market
from service.records.slices import Stale
from service.results.alerts.causes import Causes, rivals_have_it
from service.results.alerts.changes import WITHDRAWN, AlertChanges, differences, match_alerts, new_id
from service.results.alerts.detection import Finding
from service.results.alerts.surges import surges_of
from service.results.alerts.topic_alerts import TopicWatch
from service.results.scores.history import awaits_topics

_LONG_AGO = timedelta(days=31)


class Watched(NamedTuple):
    changes: AlertChanges
    good_until: datetime | None  # a day or a slice that ends may end an alert


def watch(session: Session, market: Market, stale: Stale, now: datetime) -> Watched:
    names, calendar, today = Names(session, market).by_id, market.calendar, market.calendar.day_at(now)
    query = select(Alert).where(Alert.market_id == market.id).options(defer(Alert.drivers))
    standing = session.scalars(query.where(Alert.kind != "score", Alert.status == "open")).all()
    changed = [
        (brand_id, start) for start, brands in stale.items() for brand_id in brands or names if brand_id in names
    ]
    changed += [(alert.brand_id, alert.last_day) for alert in standing if alert.last_day < today]
    reach = {names[brand_id].main_id: day for brand_id, day in sorted(changed, key=lambda each: each[1], reverse=True)}
    findings, stored, changes = list[Finding](), list[Alert](), AlertChanges()
    if reach:
        watcher = Watcher(session, market, alert_settings(market), today)
        stored += session.scalars(query.where(Alert.last_day >= watcher.topics.first_slice(min(reach.values()))))
        findings += watcher.find(reach, [alert for alert in stored if alert.status != "withdrawn"])
    own = [alert for alert in stored if alert.kind != "score"]
    reached = [alert for alert in own if alert.last_day >= reach.get(names[alert.brand_id].main_id, date.max)]
    withdrawn = [alert for alert in own if alert.status == "withdrawn" and alert not in reached]
    matches = match_alerts(findings, reached + withdrawn, {name.id: name.main_id for name in names.values()})
    for finding in findings:
        row, causes = differences(finding, known := matches.get(finding)), Causes(session, market, finding)
        basis = known and known.basis
        can_wait = basis is None and finding.last_day < today - _LONG_AGO and awaits_topics(session, market)
        if not can_wait and basis != causes.basis:
            row |= {"basis": causes.basis, "drivers": [driver.model_dump() for driver in causes.drivers()]}
            row["problems"] = causes.problems()
        concentration = (found := causes.concentration()) and found.model_dump()
        if concentration != (known and known.concentration):
            row["concentration"] = concentration
        changes[known.id if known else new_id()] = row
    for alert in (alert for alert in own if alert.status != "withdrawn" and alert.id not in changes):
        if alert in reached:
            changes[alert.id] = WITHDRAWN | {"brand_id": names[alert.brand_id].main_id}
        elif any(calendar.slice_on(alert.baseline_from) <= start <= (alert.until or start) for start in stale):
            is_wide = rivals_have_it(session, market, alert)
            changes[alert.id] = {"market_wide": is_wide} if is_wide != alert.market_wide else {}
    either: list[Alert | Finding] = [*findings, *standing]
    going_on = (each for each in either if each.status == "open" and each.last_day >= today)
    ends = (calendar.starts_at(each.last_day + timedelta(days=1)) for each in going_on)
    return Watched({alert_id: row for alert_id, row in changes.items() if row}, min(ends, default=None))


class Watcher:
    def __init__(self, session: Session, market: Market, settings: AlertSettings, today: date) -> None:
        self._session, self._market, self._settings, self._today = session, market, settings, today
        self.topics = TopicWatch(session, market, settings.sensitivity, today)

    def find(self, reach: Mapping[int, date], known: Sequence[Alert | Finding]) -> Iterator[Finding]:
        """Yield what each brand has that had not ended before its day. `known` are the alerts so far, of any kind."""
        session, market, names = self._session, self._market, Names(self._session, self._market).by_id.values()
        by_brand = defaultdict[int, list[Alert | Finding]](list)
        for alert in known:
            if alert.kind != "surge" or alert.last_day < reach.get(alert.brand_id, date.max):
                by_brand[alert.brand_id].append(alert)
        for_surges, for_topics = self._settings.watched(names, "surge"), self._settings.watched(names, "topic")
        for brand_id, day in reach.items():
            found = list[Finding]()
            if brand_id in for_surges:
                found += surges_of(session, market, brand_id, self._settings.sensitivity, day, self._today)
            if brand_id in for_topics:
                found += list(self.topics.rises_of(brand_id, day, [*by_brand[brand_id], *found]))
            yield from (replace(each, market_wide=rivals_have_it(session, market, each)) for each in found)
