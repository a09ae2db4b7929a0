"""Sum slices' reviews by brand and source."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from service.readings.fits import Fit, Reading, rating_value, read_by
from service.records.markets import Market
from service.records.reviews import Review
from service.results.scores.tables import PAIR_SUMS, Tally

SUMS = ("rated", "value", "value_squares", "unrated", "polarity", "polarity_squares", *PAIR_SUMS, "reviews")
COLUMNS = ("slice", "brand_id", "source", *SUMS)

TallyRows = Sequence[Sequence[Any]]  # each with the COLUMNS


def sum_reviews(session: Session, market: Market, fit: Fit | None, slices: Collection[date]) -> TallyRows:
    value, polarity = rating_value(market.rating_scale), Reading.polarity
    unrated, paired = case((Review.rating.is_(None), polarity)), case((polarity.is_not(None), value))
    paired_polarity = case((Review.rating.is_not(None), polarity))

    def total(term: Any) -> Any:
        return func.coalesce(func.sum(term), 0.0)

    sums = [
        *(func.count(value), total(value), total(value * value)),
        *(func.count(unrated), total(unrated), total(unrated * unrated)),
        *(func.count(paired), total(paired), total(paired * paired)),
        *(total(paired_polarity), total(paired_polarity * paired_polarity), total(value * polarity)),
        func.count(),
    ]
    query = (
        select(Review.slice, Review.brand_id, Review.source, *sums)
        .outerjoin(Reading, read_by(fit))
        .where(Review.market_id == market.id, Review.slice.in_(slices))
        .group_by(Review.slice, Review.brand_id, Review.source)
    )
    return session.connection().execute(query).all()


def stored_tallies(session: Session, market: Market, but_for: Collection[date]) -> TallyRows:
    query = select(*(getattr(Tally, name) for name in COLUMNS))
    return session.connection().execute(query.where(Tally.market_id == market.id, Tally.slice.not_in(but_for))).all()
