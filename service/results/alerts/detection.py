"""What given settings find in a market's history. Nothing here touches the database."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np

from model.series.incidents import Incident, find_incidents
from model.series.moves import Bar
from model.series.track import Span, Track
from service.records.brands import brand_key
from service.records.markets import Sensitivity
from service.results.alerts.settings import AlertSettings
from service.results.alerts.tables import Direction, Status
from service.results.scores.history import History

_Z: dict[Sensitivity, float] = {"low": Bar.z + 0.7, "normal": Bar.z, "high": Bar.z - 0.5}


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
    market_change: float | None
    market_wide: bool


def detect(history: History, settings: AlertSettings, now: datetime, early: Collection[int]) -> Iterator[Finding]:
    """Find every incident. `early` are the ids of brands whose alert from the open slice stands.

    The open slice is looked at after every write, so it has a higher bar. An alert that has cleared it needs only
    the usual one to stay, or it would come and go with each review.
    """
    bar = Bar(_Z[settings.sensitivity], settings.least_change)
    closed_slices = len(history.between(date.min, history.market.calendar.slice_at(now) - timedelta(days=1)))
    for brand in watched_brands(history, settings.brands):
        track = history.cells.track(brand)
        is_open = track.last_slice >= closed_slices
        is_early = is_open & (history.brands[brand].id not in early)
        for incident in find_incidents(track, bar, int(np.count_nonzero(~is_open)), is_early):
            yield _finding(history, brand, track, incident)


def watched_brands(history: History, names: Collection[str] | None) -> list[int]:
    keys = None if names is None else set(map(brand_key, names))
    return sorted({history.number_of[brand.main_id] for brand in history.brands if keys is None or brand.key in keys})


def slices_of(track: Track, span: Span) -> range:
    return range(track.first_slice[span.start], track.last_slice[span.stop - 1] + 1)


def _finding(history: History, brand: int, track: Track, incident: Incident) -> Finding:
    move, starts = incident.first, history.starts
    before, after = slices_of(track, move.baseline), slices_of(track, move.window)
    last = starts[-1 if incident.ended_at is None else track.last_slice[incident.ended_at]]
    rivals = history.cells.rivals(brand, move.change, before, after)
    basis = track.basis(move.baseline, move.window)
    return Finding(
        brand_id=history.brands[brand].id,
        direction="up" if move.change > 0 else "down",
        status=incident.course,
        baseline_from=starts[before[0]],
        baseline_to=starts[before[-1]],
        since=starts[after[0]],
        slice=starts[after[-1]],
        last_day=history.market.calendar.after(last) - timedelta(days=1),
        change=round(move.change, 4),
        latest_change=round(incident.latest_change(track), 4),
        level_before=round(basis.level, 4),
        reviews=basis.reviews,
        from_text=basis.from_text,
        market_change=None if rivals.change is None else round(rivals.change, 4),
        market_wide=rivals.moved_too,
    )
