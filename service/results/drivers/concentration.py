"""Say when the reviews behind a change sit in one value of an attribute."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from model.arrays import Bools, Floats, Ints
from model.series.concentration import MISSING, Reviews, find_concentration
from service.base import limits
from service.readings.fits import Mention, live_fit, mentioned_in, says
from service.readings.values import review_value
from service.records.attributes import has_attributes
from service.records.markets import Market
from service.records.reviews import Review, in_days
from service.results.drivers.schemas import Concentration, These

_BASELINE_REVIEWS = 20_000  # the latest


class _Loaded(NamedTuple):
    chosen: Sequence[ColumnElement[bool]]  # which finds these reviews, and few others
    ids: Ints
    scores: Floats  # each review's value
    names: list[str]
    values: list[list[str]]  # of each name, by number
    reviews: Reviews


class Concentrations:
    """Among a brand's reviews that pass `only`. `days` are those of the baseline and of the period."""

    def __init__(
        self,
        session: Session,
        market: Market,
        brand_id: int,
        days: Sequence[tuple[date, date]],
        *only: ColumnElement[bool],
    ) -> None:
        self._session, self._market, (self._baseline, self._period) = session, market, days
        self._chosen = Review.brand_id == brand_id, *only
        self._verdicts: dict[int, Ints] = {}

    def among(self, these: These, *are: ColumnElement[bool], onset: date | None = None) -> Concentration | None:
        """For a rise in the reviews that meet the conditions `are`."""
        if not (loaded := self._loaded):
            return None
        ids = self._session.connection().scalars(select(Review.id).where(*loaded.chosen, *are)).all()
        return self._find(loaded, these, np.isin(loaded.ids, ids), onset)

    def of_a_topic(self, topic_id: int, side: int) -> Concentration | None:
        """For a rise in its complaints, or in its praise where `side` is above 0."""
        if not (loaded := self._loaded):
            return None
        if side not in self._verdicts:  # for all topics at once, since several are asked for
            said = mentioned_in(live_fit(self._session, self._market, "topics")), says(side)
            query = select(Review.id, Mention.topic_id).where(*loaded.chosen, *said)
            self._verdicts[side] = np.fromiter(chain.from_iterable(self._session.connection().execute(query)), int)
        ids, topics = self._verdicts[side].reshape(-1, 2).T
        hits = np.isin(loaded.ids, ids[topics == topic_id])
        return self._find(loaded, "praise" if side > 0 else "complaints", hits, None)

    def of_a_move(self, change: float) -> Concentration | None:
        """For a change in the mean: more reviews are on that side of the baseline's."""
        if not (loaded := self._loaded):
            return None
        if np.isnan(earlier := loaded.scores[~loaded.reviews.is_recent]).all():
            return None
        is_beyond = np.sign(change) * (loaded.scores - np.nanmean(earlier)) > 1e-9
        return self._find(loaded, "lower" if change < 0 else "higher", is_beyond, None)

    def _find(self, loaded: _Loaded, these: These, hits: Bools, onset: date | None) -> Concentration | None:
        if not (found := find_concentration(loaded.reviews, hits, onset=onset.toordinal() if onset else None)):
            return None
        has, recent = loaded.reviews.values[found.attribute] == found.value, loaded.reviews.is_recent
        own, others = has[recent & hits], has[recent & ~hits]
        return Concentration(
            attribute=loaded.names[found.attribute],
            value=loaded.values[found.attribute][found.value],
            these=these,
            reviews=int(own.sum()),
            share=round(own.mean(), 4),
            others_share=round(others.mean(), 4) if len(others) else None,
            evidence=found.evidence,
        )

    @cached_property
    def _loaded(self) -> _Loaded | None:
        session, market = self._session, self._market
        if not has_attributes(session, market):
            return None
        value = review_value(market.rating_scale, live_fit(session, market, "reader"))
        query = select(Review.id, Review.day, Review.source, value, Review.attributes).where(*self._chosen)
        recent = session.connection().execute(query.where(in_days(Review, market, *self._period))).all()
        counts = Counter(name for *_, own in recent for name in own or ())
        if not (names := sorted(counts, key=lambda name: (-counts[name], name))[: limits.ATTRIBUTES]):
            return None
        earlier = query.where(in_days(Review, market, *self._baseline)).limit(_BASELINE_REVIEWS)
        rows = [*recent, *session.connection().execute(earlier.order_by(Review.slice.desc(), Review.posted_at.desc()))]
        ids, days, sources, scores, attributes = zip(*rows, strict=True)
        columns = ([own.get(name) if own else None for own in attributes] for name in names)
        values, numbers = zip(*map(_numbered, columns), strict=True)
        reviews = Reviews(
            is_recent=np.arange(len(rows)) < len(recent),
            day=np.array(list(map(date.toordinal, days))),
            source=np.array(_numbered(list(map(str.casefold, sources)))[1]),
            values=np.array(numbers),
        )
        chosen = *self._chosen, in_days(Review, market, min(days), self._period[1])
        return _Loaded(chosen, np.array(ids), np.array(scores, dtype=float), names, list(values), reviews)


def _numbered(texts: Sequence[str | None]) -> tuple[list[str], list[int]]:
    """Return the different texts, and each one's place among them."""
    kinds = sorted(filter(None, set(texts)))
    places: dict[str | None, int] = {text: at for at, text in enumerate(kinds)}
    return kinds, [places.get(text, MISSING) for text in texts]
