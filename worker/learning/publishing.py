"""Store a fit's results, many slices to a transaction."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from model.arrays import Ints
from service.base.bulk import Row, in_chunks, insert_columns, insert_rows
from service.readings.fits import Fit, FitKeywords, FitKind, FitSlice, Mention, Reading, ReviewPassages
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import Stale
from worker.jobs import Job

_REVIEWS_PER_TRANSACTION = 20_000
_SLICES_PER_TRANSACTION = 200

Mark = Callable[[Session, Market, Stale, datetime], object]
ReviewTable = type[Reading | ReviewPassages | Mention]
Results = Sequence[Mapping[str, NDArray[Any]]]  # the columns of each of a fit's tables. NaN stands for null.


class Publisher:
    """Gathers the rows that a fit makes of reviews, and those that it makes of slices."""

    def __init__(self, fit: Fit, by_review: Sequence[ReviewTable], by_slice: type[FitSlice | FitKeywords]) -> None:
        self._fit, self._by_review, self._by_slice = fit, by_review, by_slice
        self._reviews = set[int]()
        self._results: list[Results] = []
        self._slice_rows: list[Row] = []
        self._slices = 0

    @property
    def is_full(self) -> bool:
        return len(self._reviews) >= _REVIEWS_PER_TRANSACTION or self._slices >= _SLICES_PER_TRANSACTION

    def add_reviews(self, results: Results) -> None:
        """A review can come twice, if a write has moved it into a later batch. Its later rows count."""
        added = results[0]["review_id"].tolist()
        if not self._reviews.isdisjoint(added):
            self._results = [of_reviews(earlier, list(self._reviews.difference(added))) for earlier in self._results]
        self._reviews.update(added)
        self._results.append(results)

    def add_slice(self, rows: Iterable[Row]) -> None:
        self._slices += 1
        self._slice_rows += rows

    def store(self, session: Session, market: Market, now: datetime, mark: Mark) -> None:
        """Replace what was made of the reviews that still exist. `mark` says what that makes stale."""
        connection, existing, stale = session.connection(), list[int](), defaultdict[date, set[int]](set)
        for some in in_chunks(sorted(self._reviews)):
            found = select(Review.id, Review.slice, Review.brand_id).where(Review.id.in_(some))
            for review_id, start, brand_id in connection.execute(found).all():
                existing.append(review_id)
                stale[start].add(brand_id)
            for table in self._by_review:
                connection.execute(delete(table).where(table.review_id.in_(some), table.fit_id == self._fit.id))
        for table, *parts in zip(self._by_review, *self._results, strict=True) if existing else ():
            [whole] = of_reviews(
                [{name: np.concatenate([each[name] for each in parts]) for name in parts[0]}], existing
            )
            columns = {name: or_none(column) for name, column in whole.items()}
            insert_columns(connection, table.__table__, columns | {"fit_id": [self._fit.id] * len(whole["review_id"])})
        insert_rows(connection, self._by_slice.__table__, [{**row, "fit_id": self._fit.id} for row in self._slice_rows])
        if self._fit.live:
            mark(session, market, stale, now)
        self._reviews, self._results, self._slice_rows, self._slices = set(), [], [], 0


def of_reviews(results: Results, ids: Sequence[int] | Ints) -> Results:
    kept = (np.isin(columns["review_id"], ids) for columns in results)
    return [{name: each[rows] for name, each in columns.items()} for columns, rows in zip(results, kept, strict=True)]


def or_none(column: NDArray[Any]) -> list[Any]:
    has_gaps = column.dtype.kind == "f" and np.isnan(column).any()
    return list((np.where(np.isnan(column), np.array(None), column) if has_gaps else column).tolist())


def discard_fits(job: Job, kind: FitKind, tables: Sequence[ReviewTable]) -> None:
    """Delete the fits that are no longer served, bit by bit: on SQLite, a long transaction holds up every market."""
    with job.reading() as (session, market):
        spent = session.scalars(select(Fit.id).where(Fit.market_id == market.id, Fit.kind == kind, ~Fit.live)).all()
        if not spent:
            return
        reviews = session.scalars(select(Review.id).where(Review.market_id == market.id).order_by(Review.id)).all()
    for some in in_chunks(reviews):
        with job.writing(progress=1) as (session, _):
            for table in tables:
                session.connection().execute(delete(table).where(table.review_id.in_(some), table.fit_id.in_(spent)))
    with job.writing(progress=1) as (session, _):
        session.execute(delete(Fit).where(Fit.id.in_(spent)))
