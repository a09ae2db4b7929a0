"""The light step: recompute scores and alerts, and queue what is news, in one commit. No fit holds it up."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from math import isnan
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from model.series.scores import SliceScores, score_series
from service.base.bulk import insert_rows
from service.base.database import Database
from service.records.brands import brands_by_key
from service.records.markets import Market
from service.records.slices import Slice
from service.results.scores.history import History
from service.results.scores.tables import Score, Tally
from service.results.scores.tallies import COLUMNS, TallyRows
from worker.alerting import AlertChanges, plan_alerts, store_alerts
from worker.announcing import announce

_ScoreRow = dict[str, Any]


@dataclass(frozen=True)
class _Results:
    stale: set[date]
    tallies: TallyRows  # of the stale slices
    scores: list[_ScoreRow]  # from the earliest stale slice on
    alerts: AlertChanges
    good_until: datetime | None


def update_scores(db: Database, market_id: int, now: datetime, *, wait: bool = False) -> None:
    """Reflect every write that was acknowledged when the call began."""
    with db.lock(f"score-{market_id}", wait=wait):
        began = time.monotonic()
        with db.read() as session:
            if (read := session.get(Market, market_id)) is None:
                return
            results = _recompute(session, read, now) if read.scores_are_due(now) else None
        with db.write() as session:
            market = session.get(Market, market_id, with_for_update=True)
            if market is None or market.calendar != read.calendar or market.scored_revision != read.scored_revision:
                return
            if results:
                _store(session, market, results, now)
                market.scored_revision, market.scores_good_until = read.revision, results.good_until
                market.unscored_since = None if market.revision == read.revision else now
                market.score_runs += 1
                market.score_seconds += time.monotonic() - began
            announce(session, market, now)


def _recompute(session: Session, market: Market, now: datetime) -> _Results:
    changed = Slice.market_id == market.id, Slice.revision > market.scored_revision
    stale = set(session.scalars(select(Slice.start).where(*changed)))
    history, since = History(session, market, stale), min(stale, default=date.max)
    series = enumerate(score_series(history.calibrated, len(history.brands))) if stale else ()
    scores = [row for at, figures in series if history.starts[at] >= since for row in _score_rows(history, at, figures)]
    # A slice that closes is judged by another bar, and may end an incident.
    closings = (market.calendar.ends_at(start) for start in history.starts if market.calendar.is_open(start, now))
    return _Results(stale, history.fresh, scores, plan_alerts(session, history, stale, now), next(closings, None))


def _score_rows(history: History, number: int, scores: SliceScores) -> Iterator[_ScoreRow]:
    rows = []
    columns = history.calibrated[number].tally.brands, *history.totals(number), *scores
    for brand, reviews, rated, value, *figures in zip(*(column.tolist() for column in columns), strict=True):
        row = {"market_id": history.market.id, "slice": history.starts[number], "brand_id": history.brands[brand].id}
        row |= {"reviews": int(reviews), "mean_value": value / rated if rated else None}
        for name, figure in zip(scores._fields, figures, strict=True):
            row[name] = None if isnan(figure) else int(figure) if name.startswith("rank") else figure
        rows.append(row)
    rows.sort(key=lambda row: (row["rank"] is None, row["score"] is None, -(row["score"] or 0)))
    return (row | {"place": place} for place, row in enumerate(rows))


def _store(session: Session, market: Market, results: _Results, now: datetime) -> None:
    session.execute(delete(Tally).where(Tally.market_id == market.id, Tally.slice.in_(results.stale)))
    session.execute(
        delete(Score).where(Score.market_id == market.id, Score.slice >= min(results.stale, default=date.max))
    )
    brands = {brand.id for brand in brands_by_key(session, market).values()}  # one may just have been deleted
    tallies = [dict(zip(COLUMNS, row, strict=True), market_id=market.id) for row in results.tallies]
    for table, rows in ((Tally, tallies), (Score, results.scores)):
        insert_rows(session.connection(), table.__table__, [row for row in rows if row["brand_id"] in brands])
    store_alerts(session, market.id, results.alerts, brands, now)
