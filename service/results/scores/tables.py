from datetime import date

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from service.base.columns import Table, owned_by


class _BrandSlice(Table):
    __abstract__ = True

    market_id: Mapped[int] = owned_by("markets", primary_key=True, sort_order=-1)
    slice: Mapped[date] = mapped_column(primary_key=True, sort_order=-1)
    brand_id: Mapped[int] = owned_by("brands", primary_key=True, sort_order=-1)
    reviews: Mapped[int] = mapped_column(sort_order=-1)
    copies: Mapped[int] = mapped_column(sort_order=-1)


class Tally(_BrandSlice):
    """Sums over a brand's reviews from one source in a slice, kept so that only stale slices are summed again."""

    __tablename__ = "tallies"

    source: Mapped[str] = mapped_column(primary_key=True)  # as `origin_or_burst` gives it
    rated: Mapped[int]
    value: Mapped[float]  # of ratings mapped to [-1, 1]
    value_squares: Mapped[float]
    unrated: Mapped[int]  # with a polarity
    polarity: Mapped[float]
    polarity_squares: Mapped[float]
    pairs: Mapped[int]  # with both a rating and a polarity
    pair_value: Mapped[float]
    pair_value_squares: Mapped[float]
    pair_polarity: Mapped[float]
    pair_polarity_squares: Mapped[float]
    pair_product: Mapped[float]
    dbtm: Mapped[int]  # with a polarity by dBTM
    dbtm_polarity: Mapped[float]
    dbtm_polarity_squares: Mapped[float]


class Score(_BrandSlice):
    __tablename__ = "scores"
    __table_args__ = (Index(None, "brand_id", "slice"),)

    place: Mapped[int]  # in the slice's ranking, with the unranked last
    mean_value: Mapped[float | None]
    score: Mapped[float | None]
    low: Mapped[float | None]
    high: Mapped[float | None]
    text_score: Mapped[float | None]
    dbtm_score: Mapped[float | None]
    rank: Mapped[int | None]
    rank_low: Mapped[int | None]
    rank_high: Mapped[int | None]


class SeriesState(Table):
    """What scores and alerts resume from, as of the end of a slice."""

    __tablename__ = "series_states"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    slice: Mapped[date] = mapped_column(primary_key=True)
    slices: Mapped[int]  # how many it has taken in
    settings: Mapped[str]  # all else that it depends on
    state: Mapped[bytes]
