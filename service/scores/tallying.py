"""Sum slices' reviews by brand and source."""

from collections.abc import Collection
from datetime import date
from typing import Any

from sqlalchemy import and_, case, func, select
from sqlalchemy.orm import Session

from service.fits.tables import Fit, Reading
from service.markets.tables import Market
from service.reviews.tables import Review
from service.scores.tables import PAIR_SUMS

TallyRow = dict[str, Any]  # the columns of the tallies table

SUMS = ("rated", "value", "value_squares", "unrated", "polarity", "polarity_squares", *PAIR_SUMS)


def sum_reviews(session: Session, market: Market, fit: Fit | None, slices: Collection[date]) -> list[TallyRow]:
    scale = market.rating_scale
    value, polarity = (Review.rating - scale.middle) / scale.radius, Reading.polarity
    unrated, paired = case((Review.rating.is_(None), polarity)), case((polarity.is_not(None), value))
    paired_polarity = case((Review.rating.is_not(None), polarity))

    def total(term: Any) -> Any:
        return func.coalesce(func.sum(term), 0.0)

    sums = [
        *(func.count(value), total(value), total(value * value)),
        *(func.count(unrated), total(unrated), total(unrated * unrated)),
        *(func.count(paired), total(paired), total(paired * paired)),
        *(total(paired_polarity), total(paired_polarity * paired_polarity), total(value * polarity)),
    ]
    query = (
        select(Review.slice, Review.brand_id, Review.source, func.count().label("reviews"))
        .add_columns(*(column.label(name) for name, column in zip(SUMS, sums, strict=True)))
        .outerjoin(Reading, and_(Reading.review_id == Review.id, Reading.fit_id == (fit and fit.id)))
        .where(Review.market_id == market.id, Review.slice.in_(slices))
        .group_by(Review.slice, Review.brand_id, Review.source)
    )
    return [{"market_id": market.id, **row} for row in session.execute(query).mappings()]
