"""Sum a slice's reviews by brand, and hand the sums to the model."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
from sqlalchemy import and_, case, func, select
from sqlalchemy.orm import Session

from model.scores.tallies import Moments, Pairs, SliceTally
from service.fits.tables import Fit, Reading
from service.markets.tables import Market
from service.reviews.tables import Review
from service.scores.tables import PAIR_SUMS

TallyRow = dict[str, Any]  # the columns of the tallies table

_SUMS = ("rated", "value", "value_squares", "unrated", "polarity", "polarity_squares", *PAIR_SUMS)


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
        select(Review.slice, Review.brand_id, func.count().label("reviews"))
        .add_columns(*(column.label(name) for name, column in zip(_SUMS, sums, strict=True)))
        .outerjoin(Reading, and_(Reading.review_id == Review.id, Reading.fit_id == (fit and fit.id)))
        .where(Review.market_id == market.id, Review.slice.in_(slices))
        .group_by(Review.slice, Review.brand_id)
    )
    return [{"market_id": market.id, **row} for row in session.execute(query).mappings()]


def slice_tally(
    rows: Sequence[TallyRow], market: Market, fit: Fit | None, brand_numbers: Mapping[int, int]
) -> SliceTally:
    start = rows[0]["slice"]
    sums = np.array([[row[name] for row in rows] for name in _SUMS], dtype=np.float64)
    sums = sums.round(9)  # the database adds in any order, and the last bits show it
    tally = SliceTally(
        day=(start.toordinal() + market.calendar.after(start).toordinal()) / 2,
        brands=np.array([brand_numbers[row["brand_id"]] for row in rows]),
        rated=Moments(sums[0:3]),
        unrated=Moments(sums[3:6]),
        pairs=Pairs(value=Moments(sums[6:9]), polarity=Moments(sums[[6, 9, 10]]), product=sums[11]),
    )
    return tally if fit is None or fit.uses_ratings_of(start) else tally.without_ratings()
