"""A brand's reviews, each spread over its topics.

Topics are numbered by position, and the number after the last stands for reviews that have none.
"""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from model.arrays import Floats
from model.series.drivers import Parts
from service.readings.fits import Mention, Reading, counts_by_its_rating, rating_or_polarity, read_by
from service.records.calendar import Period
from service.records.reviews import Review
from service.results.scores.history import History


class TopicShares:
    def __init__(self, session: Session, history: History, brand_id: int, topics: int) -> None:
        self._session, self._history, self._brand, self._columns = (
            session,
            history,
            history.number_of[brand_id],
            topics + 1,
        )
        fit = history.fit
        self._rows = (
            select(
                Review.id,
                Review.slice,
                Review.source,
                Review.rating.is_(None).label("unrated"),
                counts_by_its_rating(fit).label("by_rating"),
                rating_or_polarity(fit, history.market.rating_scale).label("value"),
                func.coalesce(Mention.position, topics).label("position"),
                func.coalesce(Mention.share, 1.0).label("share"),
                Mention.sentence,
                Mention.aptness,
            )
            .outerjoin(Reading, read_by(fit))
            .outerjoin(Mention, read_by(fit, Mention))
            .where(Review.brand_id == brand_id)
            .subquery()
            .c
        )

    def summed(self, period: Period) -> Parts:
        """Sum all the period's reviews that have a value, by stratum and topic."""
        history, rows = self._history, self._rows
        lines = {history.starts[at]: history.line(self._brand, at) for at in history.between(period.first, period.last)}
        groups = rows.slice, rows.source, rows.unrated, rows.by_rating, rows.position
        query = select(*groups, func.sum(rows.share), func.sum(rows.share * rows.value)).group_by(*groups)
        query = query.where(rows.slice.between(period.first, period.last), rows.value.is_not(None))
        parts = Parts(*np.zeros((2, len(history.strata.of(self._brand)), self._columns)))
        for start, source, unrated, by_rating, position, reviews, total in self._session.execute(query):
            slope, offset = (1, 0) if by_rating else lines.get(start, (1, 0))
            cell = history.strata.number(self._brand, source, unrated=unrated), position
            parts.reviews[cell] += reviews
            parts.values[cell] += slope * total + offset * reviews
        return parts

    def of(self, review_ids: Sequence[int]) -> tuple[Floats, Floats]:
        """Return these reviews' shares [D, K + 1], and their ratings' values or else their polarities [D]."""
        rows, place = self._rows, {review_id: at for at, review_id in enumerate(review_ids)}
        shares, values = np.zeros((len(place), self._columns)), np.zeros(len(place))
        query = select(rows.id, rows.position, rows.share, rows.value).where(rows.id.in_(review_ids))
        for review_id, position, share, value in self._session.execute(query):
            shares[place[review_id], position], values[place[review_id]] = share, value or 0
        return shares, values

    def typical_sentences(self, period: Period, position: int, side: float, most: int) -> list[tuple[int, int]]:
        """Return (review, sentence) for the topic's best sentences that are not on the other side."""
        rows = self._rows
        query = select(rows.id, rows.sentence).where(
            rows.slice.between(period.first, period.last),
            rows.position == position,
            rows.value * side >= 0,
            rows.aptness > 0,
        )
        return [
            (row.id, row.sentence) for row in self._session.execute(query.order_by(rows.aptness.desc()).limit(most))
        ]
