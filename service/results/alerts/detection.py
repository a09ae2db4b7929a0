"""Shifts in a market's history, as alerts hold them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Self

from sqlalchemy import select

from model.series.courses import Shift
from model.series.incidents import find_shifts
from model.series.market import Watch
from service.records.alert_settings import AlertSettings
from service.records.alerts import Alert, Counted, Direction, Status
from service.records.calendar import Calendar
from service.records.markets import AlertKind
from service.results.scores.history import History


@dataclass(frozen=True)
class Finding:
    """An incident, under the names of the alerts table."""

    brand_id: int
    direction: Direction
    status: Status
    baseline_from: date
    baseline_to: date
    since: date
    slice: date
    last_day: date
    change: float
    latest_change: float
    level_before: float
    reviews: int
    from_text: bool
    market_change: float | None = None
    market_wide: bool = False
    kind: AlertKind = "score"
    counted: Counted | None = None
    count: int | None = None
    usual: float | None = None
    topic_id: int | None = None
    problem_id: int | None = None
    day: date | None = None
    until: date | None = None

    @classmethod
    def of(cls, brand_id: int, shift: Shift, calendar: Calendar, latest_day: float) -> Self:
        """`latest_day` is that of the market's latest slice."""
        baseline_from, baseline_to, since, last = map(calendar.with_middle, (*shift.baseline, *shift.window))
        return cls(
            brand_id=brand_id,
            direction="up" if shift.change > 0 else "down",
            status=shift.course,
            baseline_from=baseline_from,
            baseline_to=baseline_to,
            since=since,
            slice=last,
            last_day=calendar.last_day(calendar.with_middle(shift.ended or latest_day)),
            change=round(shift.change, 4),
            latest_change=round(shift.latest_change, 4),
            level_before=round(shift.basis.level, 4),
            reviews=shift.basis.reviews,
            from_text=shift.basis.from_text,
        )

    def with_rivals(self, history: History) -> Self:
        first, last, since, until = map(
            history.market.calendar.middle_day, (self.baseline_from, self.baseline_to, self.since, self.slice)
        )
        rivals = history.since(self.baseline_from).cells.rivals(
            self.brand_id, self.change, (first, last), (since, until)
        )
        return replace(self, market_change=rivals.change and round(rivals.change, 4), market_wide=rivals.moved_too)


def watch_at(history: History, settings: AlertSettings, now: datetime) -> Watch:
    open_slice = history.market.calendar.slice_at(now)
    standing = (
        Alert.market_id == history.market.id,
        Alert.kind == "score",
        Alert.status == "open",
        Alert.slice >= open_slice,
    )
    alerted = set(history.session.scalars(select(Alert.brand_id).where(*standing)))
    return history.watch(settings)._replace(open_from=open_slice.toordinal(), alerted=alerted)


def detect(history: History, settings: AlertSettings, now: datetime) -> Iterator[Finding]:
    """Find every incident of the whole history."""
    watch, latest_day = watch_at(history, settings, now), history.since(date.min).series.calibration.day
    for brand_id, track in history.tracks(watch.brands):
        for shift in find_shifts(track, watch.bar, watch.open_from, alerted=brand_id in watch.alerted):
            yield Finding.of(brand_id, shift, history.market.calendar, latest_day or 0).with_rivals(history)
