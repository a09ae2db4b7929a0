"""The light step: recompute scores from the earliest stale slice on. No fit holds it up."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from math import isnan
from operator import itemgetter
from typing import Any

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from model.scores.calibration import calibrate
from model.scores.series import SliceScores, score_series
from service.brands.names import brands_by_key
from service.database import Database
from service.fits.store import live_fit
from service.markets.tables import Market
from service.scores.tables import Score, Tally
from service.slices.tables import Slice
from worker.tallying import TallyRow, slice_tally, sum_reviews

_ScoreRow = dict[str, Any]


def update_scores(db: Database, market_id: int, *, wait: bool = False) -> None:
    """Reflect every write that was acknowledged when the call began."""
    with db.lock(f"score-{market_id}", wait=wait):
        with db.read() as session:
            read = session.get(Market, market_id)
            if read is None or read.revision == read.scored_revision:
                return
            stale_slices = select(Slice.start).where(
                Slice.market_id == market_id, Slice.revision > read.scored_revision
            )
            stale = set(session.scalars(stale_slices))
            tallies, scores = _recompute(session, read, stale)
        with db.write() as session:
            market = session.get(Market, market_id, with_for_update=True)
            if market is None or market.calendar != read.calendar or market.scored_revision != read.scored_revision:
                return
            session.execute(delete(Tally).where(Tally.market_id == market_id, Tally.slice.in_(stale)))
            session.execute(
                delete(Score).where(Score.market_id == market_id, Score.slice >= min(stale, default=date.max))
            )
            brands = {brand.id for brand in brands_by_key(session, market).values()}  # one may just have been deleted
            for table, rows in ((Tally, tallies), (Score, scores)):
                if kept := [row for row in rows if row["brand_id"] in brands]:
                    session.connection().execute(insert(table), kept)
            market.scored_revision = read.revision


def _recompute(session: Session, market: Market, stale: set[date]) -> tuple[list[TallyRow], list[_ScoreRow]]:
    """Return the stale slices' tallies, and the scores that follow from them."""
    fit = live_fit(session, market)
    numbers = {brand.id: number for number, (_, brand) in enumerate(sorted(brands_by_key(session, market).items()))}
    fresh = sum_reviews(session, market, fit, stale)
    stored = session.execute(select(Tally.__table__).where(Tally.market_id == market.id, Tally.slice.not_in(stale)))
    rows = sorted(
        [*fresh, *(row._asdict() for row in stored)], key=lambda row: (row["slice"], numbers[row["brand_id"]])
    )
    by_slice = [list(group) for _, group in groupby(rows, itemgetter("slice"))]
    tallies = (slice_tally(group, market, fit, numbers) for group in by_slice)
    series = score_series(list(calibrate(tallies, len(numbers))), len(numbers))
    since = min(stale, default=date.max)
    return fresh, [
        row
        for group, scores in zip(by_slice, series, strict=True)
        if group[0]["slice"] >= since
        for row in _score_rows(group, scores)
    ]


def _score_rows(tallies: Sequence[TallyRow], scores: SliceScores) -> Iterator[_ScoreRow]:
    rows = []
    for tally, figures in zip(tallies, zip(*(column.tolist() for column in scores), strict=True), strict=True):
        row = {name: tally[name] for name in ("market_id", "slice", "brand_id", "reviews")}
        row["mean_value"] = round(tally["value"], 9) / tally["rated"] if tally["rated"] else None
        for name, figure in zip(scores._fields, figures, strict=True):
            row[name] = None if isnan(figure) else int(figure) if name.startswith("rank") else figure
        rows.append(row)
    rows.sort(key=lambda row: (row["rank"] is None, row["score"] is None, -(row["score"] or 0)))
    return (row | {"place": place} for place, row in enumerate(rows))
