from datetime import date, datetime
from math import sqrt
from typing import Any

from sqlalchemy import Row, and_, func, select
from sqlalchemy.orm import Session

from service.fits.store import live_fit
from service.fits.tables import FitSlice
from service.markets.tables import Market
from service.paging import Page, Paging, fetch_page
from service.scores.tables import PAIR_SUMS, Tally
from service.slices.schemas import SliceOut
from service.slices.tables import Slice

_LEAST_PAIRS = 10


def slices_with_reviews(session: Session, market: Market) -> list[date]:
    query = select(Slice.start).where(Slice.market_id == market.id, Slice.reviews > 0)
    return list(session.scalars(query.order_by(Slice.start)))


def list_slices(session: Session, market: Market, paging: Paging, now: datetime) -> Page[SliceOut]:
    fit, calendar = live_fit(session, market), market.calendar
    sums = (func.sum(getattr(Tally, name)).label(name) for name in ("unrated", *PAIR_SUMS))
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
