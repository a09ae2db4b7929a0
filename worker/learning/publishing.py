"""Store a fit's results, many slices to a transaction."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from service.base.bulk import Row, in_chunks, insert_rows
from service.readings.fits import Fit, FitKeywords, FitKind, FitSlice, Mention, Reading, ReviewPassages
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import mark_stale
from worker.jobs import Job

_REVIEWS_PER_TRANSACTION = 10_000
_SLICES_PER_TRANSACTION = 200

ReviewTable = type[Reading | ReviewPassages | Mention]
Rows = Sequence[Iterable[Row]]  # for each of a fit's tables


class Publisher:
    """Gathers the rows that a fit makes of reviews, and those that it makes of slices."""

    def __init__(self, fit: Fit, by_review: Sequence[ReviewTable], by_slice: type[FitSlice | FitKeywords]) -> None:
        self._fit, self._by_review, self._by_slice = fit, by_review, by_slice
        self._reviews = set[int]()
        self._review_rows = defaultdict[ReviewTable, list[Row]](list)
        self._slice_rows: list[Row] = []
        self._slices = 0

    @property
    def is_full(self) -> bool:
        return len(self._reviews) >= _REVIEWS_PER_TRANSACTION or self._slices >= _SLICES_PER_TRANSACTION

    def add_reviews(self, review_ids: Iterable[int], rows: Rows) -> None:
        """A review can come twice, if a write has moved it into a later batch. Its later rows count."""
        added = set(review_ids)
        self._reviews |= added
        for table, some in zip(self._by_review, rows, strict=True):
            earlier = (row for row in self._review_rows[table] if row["review_id"] not in added)
            self._review_rows[table] = [*earlier, *some]

    def add_slice(self, rows: Iterable[Row]) -> None:
        self._slices += 1
        self._slice_rows += rows

    def store(self, session: Session, market: Market, now: datetime) -> None:
        """Replace what was made of the reviews that still exist."""
        connection, existing, stale = session.connection(), set[int](), defaultdict[date, set[int]](set)
        for some in in_chunks(sorted(self._reviews)):
            found = select(Review.id, Review.slice, Review.brand_id).where(Review.id.in_(some))
            for review_id, start, brand_id in connection.execute(found):
                existing.add(review_id)
                stale[start].add(brand_id)
            for table in self._by_review:
                connection.execute(delete(table).where(table.review_id.in_(some), table.fit_id == self._fit.id))
        own = {"fit_id": self._fit.id}
        for table, rows in self._review_rows.items():
            insert_rows(connection, table.__table__, [{**row, **own} for row in rows if row["review_id"] in existing])
        insert_rows(connection, self._by_slice.__table__, [{**row, **own} for row in self._slice_rows])
        if self._fit.live:
            mark_stale(session, market, stale, now)
        self._reviews, self._slice_rows, self._slices = set(), [], 0
        self._review_rows.clear()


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
