"""A brand's reviews, each spread over its topics. The last column holds what is left to none."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
from sqlalchemy import ColumnElement, case, func, literal, select

from model.arrays import Floats
from model.series.drivers import Parts
from model.series.strata import Strata, Stratum
from service.readings.fits import NO_TOPIC, Fit, Mention
from service.readings.values import counts_by_its_rating, review_value
from service.records.calendar import Period
from service.records.reviews import Review
from service.results.bursts import origin_or_burst
from service.results.scores.history import History


class TopicShares:
    def __init__(
        self, history: History, fit: Fit | None, brand_id: int, topic_ids: Sequence[int], *only: ColumnElement[bool]
    ) -> None:
        self._history, self._session, self._brand_id = history, history.session, brand_id
        self._column = {topic_id: at for at, topic_id in enumerate([*topic_ids, NO_TOPIC])}
        self._reviews = reviews = (
            select(
                Review.id,
                Review.brand_id,
                Review.slice,
                origin_or_burst(history.session, history.market).label("source"),
                Review.rating.is_(None).label("unrated"),
                counts_by_its_rating(history.reader).label("by_rating"),
                review_value(history.market.rating_scale, history.reader).label("value"),
            )
            .where(~Review.is_copy, *only)
            .subquery()
            .c
        )
        self._mentioned = Mention.review_id == reviews.id, Mention.fit_id == (fit and fit.id)

    def summed(self, baseline: Period, period: Period) -> list[Parts]:
        """Sum each period's reviews that have a value, by stratum and topic."""
        _, series, cells = self._history.since(baseline.first)
        strata = series.brands[self._brand_id].strata if self._brand_id in series.brands else Strata()
        lines, rows, middle_day = cells.lines(self._brand_id), self._reviews, self._history.market.calendar.middle_day
        ours = rows.brand_id == self._brand_id, rows.value.is_not(None)
        centre = self._session.scalar(select(func.avg(rows.value)).where(*ours, rows.slice.between(*baseline))) or 0
        groups, gap = (rows.slice, rows.source, rows.unrated, rows.by_rating), rows.value - centre
        own = gap * case((gap < 0, Mention.blame), else_=Mention.credit)
        wholes = select(*groups, literal(NO_TOPIC), func.count(), *map(func.sum, (gap, gap * gap, gap * gap))).group_by(
            *groups
        )
        parts = select(*groups, Mention.topic_id, *map(func.sum, (Mention.share, own, own * gap, own * own)))
        queries = wholes, parts.where(*self._mentioned).group_by(*groups, Mention.topic_id)
        sums = defaultdict[Stratum, Floats](lambda: np.zeros((2, len(Parts._fields), len(self._column))))
        for (side, each), query in product(enumerate((baseline, period)), queries):
            found = self._session.connection().execute(query.where(*ours, rows.slice.between(*each))).all()
            for start, source, unrated, by_rating, topic_id, share, gaps, taken, squares in found:
                slope, offset = (1, 0) if by_rating else lines.get(middle_day(start), (1, 0))
                figures = share, slope * (gaps + share * centre) + offset * share, slope**2 * squares
                if topic_id in self._column:
                    table = sums[strata.of(source, unrated=unrated)][side]
                    table[:, self._column[topic_id]] += figures
                    if topic_id != NO_TOPIC:  # which keeps the rest, and a bound on its squares
                        table[:, -1] -= (*figures[:2], slope**2 * taken)
        by_stratum = np.array(list(sums.values())).reshape(-1, 2, len(Parts._fields), len(self._column))
        return [Parts(*sides) for sides in by_stratum.transpose(1, 2, 0, 3)]

    def of(self, review_ids: Sequence[int]) -> tuple[Floats, Floats]:
        """Return these reviews' blame and credit [2, D, K + 1], and their values [D]."""
        rows, place = self._reviews, {review_id: at for at, review_id in enumerate(review_ids)}
        parts, values = np.zeros((2, len(place), len(self._column))), np.zeros(len(place))
        connection, chosen = self._session.connection(), rows.id.in_(review_ids)
        for review_id, value in connection.execute(select(rows.id, rows.value).where(chosen)).all():
            values[place[review_id]] = value or 0
        query = select(rows.id, Mention.topic_id, Mention.blame, Mention.credit).where(*self._mentioned, chosen)
        for review_id, topic_id, blame, credit in connection.execute(query).all():
            if topic_id in self._column:
                cell = place[review_id], self._column[topic_id]
                parts[0][cell], parts[1][cell] = blame, credit
        parts[..., -1] = (1 - parts.sum(axis=-1)).round(6).clip(min=0)
        return parts, values
