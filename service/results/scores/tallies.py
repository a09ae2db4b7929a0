"""Sum the reviews of stale slices again, by brand and origin."""

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from model.series.tallies import SUMS
from service.base.bulk import Diff
from service.base.columns import columns_named, moments, rounded_sum
from service.readings.fits import Fit, Reading, ReviewPassages, labelled_in, live_fit, read_by
from service.readings.values import rating_value
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import Stale, stale_rows
from service.results.bursts import origin_or_burst
from service.results.scores.tables import Tally


def tally_again(session: Session, market: Market, reader: Fit | None, stale: Stale) -> Diff:
    """Return how the stored tallies must change."""
    value, polarity = case((~Review.is_copy, rating_value(market.rating_scale))), Reading.polarity
    unrated, paired = case((Review.rating.is_(None), polarity)), case((polarity.is_not(None), value))
    paired_polarity = case((Review.rating.is_not(None), polarity))
    sums = [
        *(*moments(value), *moments(unrated), *moments(paired), *moments(paired_polarity)[1:]),
        rounded_sum(value * polarity),
        *(func.count().filter(~Review.is_copy), func.count().filter(Review.is_copy)),
        *moments(ReviewPassages.dbtm_polarity),
    ]
    groups = Review.market_id, Review.slice, Review.brand_id, origin_or_burst(session, market).label("origin")
    query = select(*groups, *sums).outerjoin(Reading, read_by(reader))
    query = query.outerjoin(ReviewPassages, labelled_in(live_fit(session, market, "topics")))
    rows = session.connection().execute(query.where(stale_rows(Review, market, stale)).group_by(*groups[:3], "origin"))
    columns = columns_named(Tally, ("market_id", "slice", "brand_id", "source", *SUMS))
    return Diff.of(session, columns, rows.all(), Tally.market_id == market.id, stale_rows(Tally, market, stale))
