"""Sum the reviews of stale slices again, by brand and origin."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, case, func, select
from sqlalchemy.orm import Session

from model.series.tallies import SUMS
from service.base.bulk import Diff, Row
from service.readings.fits import Fit, Reading, ReviewPassages, labelled_in, live_fit, read_by
from service.readings.values import rating_value
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import Stale, stale_rows
from service.results.bursts import origin_or_burst
from service.results.scores.tables import Tally


def tally_again(session: Session, market: Market, reader: Fit | None, stale: Stale) -> Diff:
    """Return how the stored tallies must change."""
    rows = _sum_reviews(session, market, reader, stale_rows(Review, market, stale))
    return Diff.of(session, Tally.__table__, rows, Tally.market_id == market.id, stale_rows(Tally, market, stale))


def _sum_reviews(session: Session, market: Market, reader: Fit | None, chosen: ColumnElement[bool]) -> Iterator[Row]:
    value, polarity = case((~Review.is_copy, rating_value(market.rating_scale))), Reading.polarity
    unrated, paired = case((Review.rating.is_(None), polarity)), case((polarity.is_not(None), value))
    paired_polarity = case((Review.rating.is_not(None), polarity))
    by_dbtm, topics = ReviewPassages.dbtm_polarity, live_fit(session, market, "topics")

    def total(term: Any) -> Any:
        return func.coalesce(func.sum(term), 0.0)

    sums = [
        *(func.count(value), total(value), total(value * value)),
        *(func.count(unrated), total(unrated), total(unrated * unrated)),
        *(func.count(paired), total(paired), total(paired * paired)),
        *(total(paired_polarity), total(paired_polarity * paired_polarity), total(value * polarity)),
        *(func.count().filter(~Review.is_copy), func.count().filter(Review.is_copy)),
        *(func.count(by_dbtm), total(by_dbtm), total(by_dbtm * by_dbtm)),
    ]
    groups = Review.slice, Review.brand_id, origin_or_burst(session, market).label("origin")
    query = select(*groups, *sums).outerjoin(Reading, read_by(reader)).outerjoin(ReviewPassages, labelled_in(topics))
    query = query.where(chosen).group_by(Review.slice, Review.brand_id, "origin")
    for start, brand_id, source, *figures in session.connection().execute(query):
        rounded = (round(figure, 9) for figure in figures)  # the database adds in any order
        yield dict(zip(SUMS, rounded, strict=True), market_id=market.id, slice=start, brand_id=brand_id, source=source)
