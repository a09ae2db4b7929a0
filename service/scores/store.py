from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from service.brands.names import find_name
from service.brands.tables import Brand
from service.errors import Invalid
from service.fits.store import live_fit
from service.markets.tables import Market
from service.paging import Page, Paging, fetch_page
from service.scores.schemas import RankingOut, ScoreOut
from service.scores.tables import Score, Tally

Period = tuple[str | None, str | None]  # the labels of its first and last slice
_Out = TypeVar("_Out", bound=ScoreOut)


def list_scores(
    session: Session, market: Market, brand: str | None, period: Period, paging: Paging, now: datetime
) -> Page[ScoreOut]:
    conditions = _within(market, period)
    if brand is not None:
        conditions.append(Score.brand_id == find_name(session, market, brand).main_id)
    return _page(ScoreOut, session, market, conditions, Brand.key, paging, now)


def list_rankings(
    session: Session, market: Market, period: Period, paging: Paging, now: datetime, brands: Sequence[str] = ()
) -> Page[RankingOut]:
    """Rank each slice of the period. With no period, take the last closed slice, or the open one if none has closed."""
    conditions = _within(market, period)
    if not conditions:
        last = select(func.max(Score.slice)).where(Score.market_id == market.id)
        closed = last.where(Score.slice < market.calendar.slice_at(now))
        conditions.append(Score.slice == (session.scalar(closed) or session.scalar(last)))
    if brands:
        conditions.append(Brand.name.in_(brands))
    return _page(RankingOut, session, market, conditions, Score.place, paging, now)


def brands_by_reviews(session: Session, market: Market, period: Period) -> list[str]:
    """Return the names of the brands that have scores in the period, from the most reviewed."""
    query = select(Brand.name).join(Score, Score.brand_id == Brand.id).group_by(Brand.name)
    query = query.where(Score.market_id == market.id, *_within(market, period))
    return list(session.scalars(query.order_by(func.sum(Score.reviews).desc(), Brand.name)))


def list_sources(session: Session, market: Market) -> list[str]:
    return sorted(
        session.scalars(select(Tally.source).where(Tally.market_id == market.id, Tally.source != "").distinct())
    )


def _within(market: Market, period: Period) -> list[ColumnElement[bool]]:
    first, last = (None if label is None else market.calendar.parse(label) for label in period)
    if first and last and first > last:
        raise Invalid("`from` is after `to`.")
    return [*([Score.slice >= first] if first else []), *([Score.slice <= last] if last else [])]


def _page(
    shape: type[_Out],
    session: Session,
    market: Market,
    conditions: list[ColumnElement[bool]],
    order: InstrumentedAttribute[str] | InstrumentedAttribute[int],
    paging: Paging,
    now: datetime,
) -> Page[_Out]:
    fit, calendar = live_fit(session, market), market.calendar
    query = select(*Score.__table__.columns, Brand.name).join(Brand, Brand.id == Score.brand_id)
    rows, cursor = fetch_page(
        session, query.where(Score.market_id == market.id, *conditions), [Score.slice, order], paging
    )
    items = [
        shape.model_validate(
            row._asdict()
            | {
                "brand": row.name,
                "slice": calendar.label(row.slice),
                "mean_rating": None if row.mean_value is None else round(market.rating_scale.rating(row.mean_value), 4),
                "provisional": calendar.is_open(row.slice, now),
                "text_provisional": fit is not None and fit.provisional,
            }
        )
        for row in rows
    ]
    return Page(items=items, next=cursor)
