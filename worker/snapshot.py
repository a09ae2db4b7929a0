"""What a round of fitting has to do, as of one moment. Later writes wait for the next round."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import and_, func, select
from sqlalchemy.orm import Session

from service.readings.fits import Fit, FitSlice
from service.records.brands import brand_names
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import Slice
from worker.planning import RatedTexts, SliceState, is_outdated, is_outgrown, plan_warm_up


@dataclass(frozen=True)
class Snapshot:
    market: Market
    brand_names: list[str]  # aliases too
    fit: Fit | None  # to go on with; None to start afresh
    slices: list[SliceState]  # those that have had texts, as `fit` has seen them
    rated_texts: list[RatedTexts]  # counted only where a warm-up may be needed

    @property
    def next_close_at(self) -> datetime | None:
        return next((self.market.calendar.ends_at(state.start) for state in self.slices if not state.closed), None)


def take_snapshot(session: Session, market: Market, now: datetime) -> Snapshot:
    open_slice = market.calendar.slice_at(now)
    names = brand_names(session, market)
    # The newest fit is the live one, or a draft that a restart left unfinished.
    fit = session.scalar(select(Fit).where(Fit.market_id == market.id).order_by(Fit.id.desc()).limit(1))
    slices = _slice_states(session, market, fit, open_slice)
    if fit and is_outdated(fit, market.generation, slices):
        fit = None
    rated_texts = count_rated_texts(session, market, open_slice) if fit is None or fit.provisional else []
    if fit is None or is_outgrown(fit, plan_warm_up(rated_texts, market.warm_up)):
        fit, slices = None, _slice_states(session, market, None, open_slice)
    return Snapshot(market, names, fit, slices, rated_texts)


def _slice_states(session: Session, market: Market, fit: Fit | None, open_slice: date) -> list[SliceState]:
    query = (
        select(Slice.start, Slice.text_changes, FitSlice.read_changes, FitSlice.learned_changes)
        .outerjoin(FitSlice, and_(FitSlice.slice == Slice.start, FitSlice.fit_id == (fit and fit.id)))
        .where(Slice.market_id == market.id, Slice.text_changes > 0)
    )
    rows = session.execute(query.order_by(Slice.start))
    return [
        SliceState(start, start < open_slice, changes, read or 0, learned or 0)
        for start, changes, read, learned in rows
    ]


def count_rated_texts(session: Session, market: Market, open_slice: date) -> list[RatedTexts]:
    middle = market.rating_scale.middle
    counts = func.count(), func.count().filter(Review.rating < middle), func.count().filter(Review.rating > middle)
    query = (
        select(Review.slice, *(func.sum(count).over(order_by=Review.slice) for count in counts))
        .where(Review.market_id == market.id, Review.rating.is_not(None), Review.text_length > 0)
        .group_by(Review.slice)
    )
    rows: Sequence[Sequence[Any]] = session.execute(query.order_by(Review.slice)).all()
    return [RatedTexts(start, start < open_slice, *map(int, totals)) for start, *totals in rows]
