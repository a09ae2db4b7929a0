"""Sums over a brand's reviews day by day."""

from datetime import date

from sqlalchemy import Index, case, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.bulk import Diff
from service.base.columns import Table, owned_by, rounded_sum
from service.readings.fits import Fit
from service.readings.values import PRAISE_FROM, counts_by_its_rating, review_value
from service.records.languages import review_origin
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import Stale, stale_rows

ONE_LINE = 20  # characters: about three words


class DayTally(Table):
    __tablename__ = "day_tallies"
    __table_args__ = (Index(None, "market_id", "slice"),)

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    brand_id: Mapped[int] = owned_by("brands", primary_key=True)
    slice: Mapped[date] = mapped_column(primary_key=True)
    day: Mapped[date] = mapped_column(primary_key=True)
    source: Mapped[str] = mapped_column(primary_key=True)  # as `review_origin` gives it
    reviews: Mapped[int]  # that have a value, and are no copies
    rated: Mapped[int]
    complaints: Mapped[int]
    praise: Mapped[int]
    copies: Mapped[int]
    one_liners: Mapped[int]  # or without any text
    value: Mapped[float]
    one_liner_value: Mapped[float]


def tally_days_again(session: Session, market: Market, reader: Fit | None, stale: Stale) -> Diff:
    groups = Review.market_id, Review.brand_id, Review.slice, Review.day, review_origin(market).label("source")
    value, is_rated = review_value(market.rating_scale, reader).label("value"), counts_by_its_rating(reader)
    reviews = select(*groups, value, is_rated.label("is_rated"), Review.is_copy, Review.text_length)
    row = reviews.where(stale_rows(Review, market, stale)).subquery().c
    keys, counts = list(row)[: len(groups)], ~row.is_copy
    kinds = row.value.is_not(None), row.is_rated, row.value < 0, row.value >= PRAISE_FROM
    sums = *(func.count().filter(counts & kind) for kind in kinds), func.count().filter(row.is_copy)
    is_short = counts & (row.text_length <= ONE_LINE)
    values = (rounded_sum(case((chosen, row.value))) for chosen in (counts, is_short))
    query = select(*keys, *sums, func.count(row.value).filter(is_short), *values).group_by(*keys)
    columns, rows = list(DayTally.__table__.c), session.connection().execute(query).all()
    return Diff.of(session, columns, rows, DayTally.market_id == market.id, stale_rows(DayTally, market, stale))
