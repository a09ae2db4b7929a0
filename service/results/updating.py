"""Bring scores and alerts up to date, from the latest stored state that the changes have left standing."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain
from math import inf, isnan
from operator import itemgetter

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from model.series.cells import Cells
from model.series.scores import SliceScores
from model.series.tallies import Tallies
from service.base.bulk import Diff, Row, insert_rows
from service.records.alert_settings import alert_settings
from service.records.alerts import Alert
from service.records.brands import Brand
from service.records.markets import Market
from service.records.slices import Stale
from service.results.alerts.changes import AlertChanges, Replayed, plan_alerts, store_alerts
from service.results.alerts.detection import Finding, watch_at
from service.results.scores.day_tallies import tally_days_again
from service.results.scores.history import History, Values
from service.results.scores.tables import Score, SeriesState
from service.results.scores.tallies import tally_again
from service.results.scores.text_tallies import tally_texts_again
from service.results.scores.topic_tallies import tally_topics_again


@dataclass(frozen=True)
class Update:
    """It is worked out from one snapshot, and can be stored later."""

    tables: list[Diff]  # the tallies of each kind, and the scores
    alerts: AlertChanges
    resumed_after: date
    slices: int  # that have closed
    states: list[Row]
    good_until: datetime | None  # a slice that closes is judged by another bar, and may end an incident

    def store(self, session: Session, market: Market, now: datetime) -> list[Alert]:
        """Return the alerts whose status has changed. The caller holds the market's lock."""
        brands = set(session.scalars(select(Brand.id).where(Brand.market_id == market.id)))  # one may just have gone
        for diff in self.tables:
            diff.write(session.connection(), keep=lambda row: row["brand_id"] in brands)
        own = SeriesState.market_id == market.id
        stored = session.execute(select(SeriesState.slice, SeriesState.slices).where(own))
        if spent := [start for start, at in stored if start > self.resumed_after or not _is_kept(at, self.slices)]:
            session.execute(delete(SeriesState).where(own, SeriesState.slice.in_(spent)))
        insert_rows(session.connection(), SeriesState.__table__, self.states)
        return store_alerts(session, market, self.alerts, brands, now)


def work_out(
    session: Session, market: Market, stale: Stale, now: datetime, relabelled: Collection[date] = ()
) -> Update:
    """In the `relabelled` slices, only topics and problems have changed."""
    revalued = {start: brands for start, brands in stale.items() if start not in relabelled}
    history, calendar = History(session, market), market.calendar
    changes = tally_again(session, market, history.reader, revalued)
    # A deleted brand has taken its tallies with it.
    unsure = (start for start, brands in stale.items() if brands is None or not history.brands.keys() >= set(brands))
    history.amend(
        changes, min([*unsure, *(row["slice"] for row in (*changes.removed, *changes.added))], default=date.max)
    )
    watch = watch_at(history, alert_settings(market), now)
    series, after, taken, tallies = history.resume(calendar.slice_at(now))
    carried = {(brand, calendar.with_middle(shift.window[1])) for brand, shift in series.ongoing()}

    days = np.unique(tallies.day).tolist()
    closed, steps, states, last = bisect_left(days, watch.open_from), [], list[Row](), -inf
    for slices, day in enumerate(days[:closed], start=taken + 1):
        if _is_kept(slices, taken + closed):
            steps.append(series.step(tallies.between(last, day), watch))
            row = {"market_id": market.id, "slice": calendar.with_middle(last := day), "slices": slices}
            states.append(row | {"settings": history.settings, "state": series.save()})
    steps.append(series.step(tallies.between(last, inf), watch))
    history.values = Values(after, series, Cells.joined([step.cells for step in steps]))

    shifts = chain(*(step.ended for step in steps), series.ongoing())
    findings = [Finding.of(brand, shift, calendar, series.calibration.day or 0) for brand, shift in shifts]
    as_stored = itemgetter(*Score.__table__.c.keys())
    rows = (as_stored(row) for step in steps for scored in step.scores for row in _score_rows(market, *scored))
    return Update(
        tables=[
            changes,
            tally_topics_again(session, market, stale),
            tally_texts_again(session, market, history.reader, revalued),
            tally_days_again(session, market, history.reader, revalued),
            Diff.of(session, list(Score.__table__.c), rows, Score.market_id == market.id, Score.slice > after),
        ],
        alerts=plan_alerts(history, Replayed(after, carried, findings), stale),
        resumed_after=after,
        slices=taken + closed,
        states=states,
        good_until=calendar.ends_at(calendar.with_middle(days[closed])) if closed < len(days) else None,
    )


def _is_kept(slices: int, closed: int) -> bool:
    """Keep the state after the latest two multiples of each power of two.

    That is a dozen states for ten years of days, and a late review replays a few times as many slices as it is late.
    """
    return closed - slices < 2 * (slices & -slices)


def _score_rows(market: Market, tally: Tallies, scores: SliceScores) -> Iterator[Row]:
    rows, start = [], market.calendar.with_middle(tally.day[0])
    columns = tally.brand, tally.reviews, tally.copies, *tally.rated.sums[:2], *scores
    for brand_id, reviews, copies, rated, value, *figures in zip(*(column.tolist() for column in columns), strict=True):
        row = {"market_id": market.id, "slice": start, "brand_id": brand_id}
        row |= {"reviews": int(reviews), "copies": int(copies), "mean_value": value / rated if rated else None}
        for name, figure in zip(scores._fields, figures, strict=True):
            row[name] = None if isnan(figure) else int(figure) if name.startswith("rank") else figure
        rows.append(row)
    rows.sort(key=lambda row: (row["rank"] is None, row["score"] is None, -(row["score"] or 0)))
    return (row | {"place": place} for place, row in enumerate(rows))
