"""A market's slices, and how well the text of each was read."""

from datetime import datetime
from math import sqrt
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Row, and_, func, select
from sqlalchemy.orm import Session

from model.series.tallies import SUMS
from service.base.paging import Page, Paging, fetch_page
from service.readings.fits import FitSlice, live_fit
from service.records.markets import Market
from service.records.slices import Slice
from service.results.scores.tables import Tally


class SliceOut(BaseModel):
    slice: str
    starts_at: datetime
    ends_at: datetime
    reviews: int
    provisional: bool = Field(description="The slice has not ended.")
    texts_read: int = Field(description="Reviews with a polarity.")
    text_accuracy: float | None = Field(description="Correlation of polarities with the ratings that they did not see.")
    learned: bool = Field(description="The model has learned from this slice.")
    warm_up: bool = Field(description="The slice is part of the warm-up.")
    rho: float | None = Field(description="Spearman correlation of the brand ranking from text with its reference.")


_LEAST_PAIRS = 10


def list_slices(session: Session, market: Market, paging: Paging, now: datetime) -> Page[SliceOut]:
    fit, calendar = live_fit(session, market, "reader"), market.calendar
    sums = (func.sum(getattr(Tally, name)).label(name) for name in SUMS if name not in ("reviews", "copies"))
    tallies = select(Tally.slice, *sums).where(Tally.market_id == market.id).group_by(Tally.slice).subquery()
    query = (
        select(Slice.start, Slice.reviews, FitSlice.learned_changes, FitSlice.rho, tallies)
        .outerjoin(FitSlice, and_(FitSlice.slice == Slice.start, FitSlice.fit_id == (fit and fit.id)))
        .outerjoin(tallies, tallies.c.slice == Slice.start)
        .where(Slice.market_id == market.id, Slice.reviews > 0)
    )
    rows, cursor = fetch_page(session, query, [Slice.start], paging)
    items = [
        SliceOut(
            slice=calendar.label(row.start),
            starts_at=calendar.starts_at(row.start),
            ends_at=calendar.ends_at(row.start),
            reviews=row.reviews,
            provisional=calendar.is_open(row.start, now),
            texts_read=(row.unrated or 0) + (row.pairs or 0),
            text_accuracy=_correlation(row),
            learned=bool(row.learned_changes),
            warm_up=fit is not None and row.start <= fit.warm_up_end,
            rho=row.rho,
        )
        for row in rows
    ]
    return Page(items=items, next=cursor)


def _correlation(sums: Row[*tuple[Any, ...]]) -> float | None:
    count = float(sums.pairs or 0)
    if count < _LEAST_PAIRS:
        return None
    covariance = sums.pair_product - sums.pair_value * sums.pair_polarity / count
    spreads = (
        sums.pair_value_squares - sums.pair_value**2 / count,
        sums.pair_polarity_squares - sums.pair_polarity**2 / count,
    )
    return round(covariance / sqrt(spreads[0] * spreads[1]), 3) if min(spreads) > 1e-9 else None
