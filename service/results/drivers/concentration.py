"""Say when the reviews behind a change sit in one value of an attribute."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from model.arrays import Bools
from model.series.concentration import MISSING, Reviews, find_concentration
from service.base import limits
from service.readings.fits import live_fit
from service.readings.values import review_value
from service.records.attributes import has_attributes
from service.records.markets import Market
from service.records.reviews import Review, in_days
from service.results.drivers.schemas import Concentration, These

_BASELINE_REVIEWS = 20_000  # the latest


class _Loaded(NamedTuple):
    rows: Sequence[Any]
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

    def among(self, these: These, *are: ColumnElement[bool], onset: date | None = None) -> Concentration | None:
        """For a rise in the reviews that meet the conditions `are`."""
        if not (loaded := self._loaded):
            return None
        days = in_days(Review, self._market, min(row.day for row in loaded.rows), self._period[1])
        ids = set(self._session.scalars(select(Review.id).where(*self._chosen, days, *are)))
        return self._find(loaded, these, np.array([row.id in ids for row in loaded.rows]), onset)

    def of_a_move(self, change: float) -> Concentration | None:
        """For a change in the mean: more reviews are on that side of the baseline's."""
        if not (loaded := self._loaded):
            return None
        values = np.array([row.value for row in loaded.rows], dtype=float)
        if np.isnan(earlier := values[~loaded.reviews.is_recent]).all():
            return None
        is_beyond = np.sign(change) * (values - np.nanmean(earlier)) > 1e-9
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
        value = review_value(market.rating_scale, live_fit(session, market, "reader")).label("value")
        query = select(Review.id, Review.day, Review.source, value, Review.attributes).where(*self._chosen)
        recent = session.connection().execute(query.where(in_days(Review, market, *self._period))).all()
        counts = Counter(name for row in recent for name in row.attributes or ())
        if not (names := sorted(counts, key=lambda name: (-counts[name], name))[: limits.ATTRIBUTES]):
            return None
        earlier = query.where(in_days(Review, market, *self._baseline)).limit(_BASELINE_REVIEWS)
        rows = [*recent, *session.connection().execute(earlier.order_by(Review.slice.desc(), Review.posted_at.desc()))]
        attributes = [row.attributes or {} for row in rows]
        values, numbers = zip(*(_numbered([each.get(name) for each in attributes]) for name in names), strict=True)
        reviews = Reviews(
            is_recent=np.arange(len(rows)) < len(recent),
            day=np.array([row.day.toordinal() for row in rows]),
            source=np.array(_numbered([row.source.casefold() for row in rows])[1]),
            values=np.array(numbers),
        )
        return _Loaded(rows, names, list(values), reviews)


def _numbered(texts: Sequence[str | None]) -> tuple[list[str], list[int]]:
    """Return the different texts, and each one's place among them."""
    kinds = sorted(filter(None, set(texts)))
    places: dict[str | None, int] = {text: at for at, text in enumerate(kinds)}
    return kinds, [places.get(text, MISSING) for text in texts]
