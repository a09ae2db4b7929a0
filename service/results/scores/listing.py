"""Scores and rankings as they are served."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from service.base.paging import Page, Paging, fetch_page
from service.base.words import ordinal
from service.readings.fits import live_fit
from service.records.brands import Brand, find_name
from service.records.calendar import Period
from service.records.languages import split_origin
from service.records.markets import Market
from service.results.scores.tables import Score, Tally


class ScoreOut(BaseModel):
    brand: str
    slice: str
    score: float | None = Field(
        description="-1 to 1, smoothed over time. Null with no rating or readable text to go by."
    )
    low: float | None = Field(description="With `high`, bounds a 95% interval.")
    high: float | None
    text_score: float | None = Field(description="From this slice's texts alone: calibrated, not smoothed.")
    mean_rating: float | None = Field(description="On the market's own scale.")
    reviews: int
    copies: int = Field(description="Reviews that repeat another, and were left out.")
    provisional: bool = Field(description="The slice has not ended.")
    text_provisional: bool = Field(
        description="The model is still warming up, so `text_score` will change, and scores may too."
    )
    pretrained: bool = Field(
        description="It rests on the pretrained model, so it serves to compare, and stands for no number of stars."
    )
    dbtm_score: float | None = Field(
        description="The brand's polarity as dBTM infers it from its topics' words, -1 to 1. It serves to compare."
    )


class RankingOut(ScoreOut):
    rank: int | None = Field(description="1 is best. Null under 10 reviews in this slice and the year before it.")
    rank_low: int | None = Field(description="The best rank that the scores' uncertainty allows.")
    rank_high: int | None = Field(description="The worst.")

    @property
    def could_be(self) -> str:
        """Return the other ranks that chance leaves open, in words."""
        others = [ordinal(at) for at in range(self.rank_low or 1, (self.rank_high or 0) + 1) if at != self.rank]
        ends = ordinal(self.rank_low or 0), ordinal(self.rank_high or 0)
        return " or ".join(others) if len(others) <= 2 else f"anywhere from {ends[0]} to {ends[1]}"


_Out = TypeVar("_Out", bound=ScoreOut)


def list_scores(
    session: Session, market: Market, brand: str | None, period: Period, paging: Paging, now: datetime
) -> Page[ScoreOut]:
    conditions: list[ColumnElement[bool]] = [Score.slice.between(*period)]
    if brand is not None:
        conditions.append(Score.brand_id == find_name(session, market, brand).main_id)
    return _page(ScoreOut, session, market, conditions, Brand.key, paging, now)


def list_rankings(
    session: Session, market: Market, period: Period, paging: Paging, now: datetime, brands: Sequence[str] = ()
) -> Page[RankingOut]:
    """Rank each slice of the period."""
    conditions: list[ColumnElement[bool]] = [Score.slice.between(*period)]
    if brands:
        conditions.append(Brand.name.in_(brands))
    return _page(RankingOut, session, market, conditions, Score.place, paging, now)


def brands_by_reviews(session: Session, market: Market, period: Period) -> list[str]:
    """Return the names of the brands that have scores in the period, from the most reviewed."""
    query = select(Brand.name).join(Score, Score.brand_id == Brand.id).group_by(Brand.name)
    query = query.where(Score.market_id == market.id, Score.slice.between(*period))
    return list(session.scalars(query.order_by(func.sum(Score.reviews).desc(), Brand.name)))


def largest_brand(session: Session, market: Market, last: str | None) -> str | None:
    """Return the one to tell of where none is chosen. Reviews after the slice `last` do not change which that is."""
    periods = market.calendar.period(None, last), Period()
    return next((name for period in periods for name in brands_by_reviews(session, market, period)), None)


def list_sources(session: Session, market: Market) -> list[str]:
    """Return one spelling of each."""
    query = select(Tally.source).where(Tally.market_id == market.id).distinct()
    sources = sorted(filter(None, (split_origin(origin)[0] for origin in session.scalars(query))))
    return sorted({source.casefold(): source for source in sources}.values())


def _page(
    shape: type[_Out],
    session: Session,
    market: Market,
    conditions: list[ColumnElement[bool]],
    order: InstrumentedAttribute[str] | InstrumentedAttribute[int],
    paging: Paging,
    now: datetime,
) -> Page[_Out]:
    fit, calendar = live_fit(session, market, "reader"), market.calendar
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
                "pretrained": fit is not None and fit.lacks_ratings,
            }
        )
        for row in rows
    ]
    return Page(items=items, next=cursor)
