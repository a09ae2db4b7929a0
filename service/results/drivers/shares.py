"""A brand's reviews, each spread over its topics. The last column stands for reviews that have none."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sqlalchemy import func, select

from model.arrays import Floats
from model.series.drivers import Parts
from model.series.strata import Strata, Stratum
from service.readings.fits import NO_TOPIC, Mention, live_fit, mentioned_in
from service.readings.values import counts_by_its_rating, review_value
from service.records.calendar import Period
from service.records.reviews import Review
from service.results.scores.history import History


class TopicShares:
    def __init__(self, history: History, brand_id: int, topic_ids: Sequence[int]) -> None:
        self._history, self._session, self._brand_id = history, history.session, brand_id
        self._column = {topic_id: at for at, topic_id in enumerate([*topic_ids, NO_TOPIC])}
        self._rows = (
            select(
                Review.id,
                Review.slice,
                Review.source,
                Review.rating.is_(None).label("unrated"),
                counts_by_its_rating(history.reader).label("by_rating"),
                review_value(history.market.rating_scale, history.reader).label("value"),
                func.coalesce(Mention.topic_id, NO_TOPIC).label("topic_id"),
                func.coalesce(Mention.share, 1.0).label("share"),
                Mention.sentence,
                Mention.quote_score,
            )
            .outerjoin(Mention, mentioned_in(live_fit(history.session, history.market, "topics")))
            .where(Review.brand_id == brand_id, ~Review.is_copy)
            .subquery()
            .c
        )

    def summed(self, baseline: Period, period: Period) -> list[Parts]:
        """Sum each period's reviews that have a value, by stratum and topic."""
        _, series, cells = self._history.since(baseline.first)
        strata = series.brands[self._brand_id].strata if self._brand_id in series.brands else Strata()
        lines, rows, middle_day = cells.lines(self._brand_id), self._rows, self._history.market.calendar.middle_day
        groups = rows.slice, rows.source, rows.unrated, rows.by_rating, rows.topic_id
        query = select(*groups, func.sum(rows.share), func.sum(rows.share * rows.value)).group_by(*groups)
        sums = defaultdict[Stratum, Floats](lambda: np.zeros((2, 2, len(self._column))))
        for side, each in enumerate((baseline, period)):
            found = self._session.execute(query.where(rows.slice.between(*each), rows.value.is_not(None)))
            for start, source, unrated, by_rating, topic_id, reviews, total in found:
                slope, offset = (1, 0) if by_rating else lines.get(middle_day(start), (1, 0))
                stratum = strata.of(source, unrated=unrated)
                sums[stratum][side, :, self._column[topic_id]] += reviews, slope * total + offset * reviews
        by_stratum = np.array(list(sums.values())).reshape(-1, 2, 2, len(self._column))
        return [Parts(*sides) for sides in by_stratum.transpose(1, 2, 0, 3)]

    def of(self, review_ids: Sequence[int]) -> tuple[Floats, Floats]:
        """Return these reviews' shares [D, K + 1], and their values [D]."""
        rows, place = self._rows, {review_id: at for at, review_id in enumerate(review_ids)}
        shares, values = np.zeros((len(place), len(self._column))), np.zeros(len(place))
        query = select(rows.id, rows.topic_id, rows.share, rows.value).where(rows.id.in_(review_ids))
        for review_id, topic_id, share, value in self._session.execute(query):
            shares[place[review_id], self._column[topic_id]], values[place[review_id]] = share, value or 0
        return shares, values

    def typical_sentences(self, period: Period, topic_id: int, side: float, most: int) -> list[tuple[int, int]]:
        """Return (review, sentence) for the topic's best sentences that are not on the other side."""
        rows = self._rows
        query = select(rows.id, rows.sentence).where(
            rows.slice.between(*period), rows.topic_id == topic_id, rows.value * side >= 0, rows.quote_score > 0
        )
        best = query.order_by(rows.quote_score.desc()).limit(most)
        return [(row.id, row.sentence) for row in self._session.execute(best)]
