"""A market's texts in batches of bounded size, in an order that owes nothing to their order of arrival."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from sqlalchemy import ColumnElement, select

from model.dbtm import Reviews
from service.base.database import Database
from service.records.brands import Brand
from service.records.markets import Market
from service.records.reviews import Review, whole_text
from worker.snapshot import Snapshot
from worker.splitting import as_columns, by_query, split_up


@dataclass(frozen=True)
class Batch:
    ids: list[int]
    slices: list[date]
    reviews: Reviews


def load_batches(
    db: Database,
    snapshot: Snapshot,
    share: float,
    last_rated_slice: date | None,
    *chosen: ColumnElement[bool],
    dealt: bool = False,
) -> Iterator[Batch]:
    """Yield the chosen reviews from the oldest, which keeps a batch's rows close together in the tables.

    A warm-up's are `dealt` out like cards instead, so that its first batch is a fair sample of them all.
    """
    query = select(Review.id, Review.text_length).where(Review.market_id == snapshot.market.id, Review.text_length > 0)
    with db.read() as session:
        rows = session.execute(query.where(*chosen).order_by(Review.posted_at, Review.text_digest, Review.rating))
        ids, lengths = as_columns(rows)
    for some in split_up(lengths, share, dealt=dealt):
        batch = _load(db, snapshot, last_rated_slice, ids[some].tolist())
        if batch.ids:
            yield batch


def _load(db: Database, snapshot: Snapshot, last_rated_slice: date | None, ids: Sequence[int]) -> Batch:
    query = select(Review.id, Review.slice, Review.rating, Review.title, Review.text, Brand.key)
    query = query.join(Brand, Brand.id == Review.brand_id)
    with db.read() as session:
        # A change of scale converts the stored ratings, so the two must come from one transaction.
        scale = (session.get(Market, snapshot.market.id) or snapshot.market).rating_scale
        by_id = {row.id: row for some in by_query(ids) for row in session.execute(query.where(Review.id.in_(some)))}
    rows = [by_id[review_id] for review_id in ids if review_id in by_id]
    last_rated = last_rated_slice or date.max
    values = [np.nan if row.rating is None or row.slice > last_rated else scale.value(row.rating) for row in rows]
    reviews = Reviews(
        texts=[whole_text(row.title, row.text) for row in rows],
        values=np.array(values).clip(-1, 1),
        brands=[row.key for row in rows],
        names_to_mask=snapshot.brand_names,
    )
    return Batch([row.id for row in rows], [row.slice for row in rows], reviews)
