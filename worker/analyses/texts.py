"""A market's texts for an analysis: a bounded sample to learn from, and batches to read."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, select

from model.text.batch import Batch, prepare
from service.base.database import Database
from service.readings.fits import Reading, language_of, live_fit, rating_or_polarity, read_by
from service.records.brands import Brand, brand_names
from service.records.markets import Market
from service.records.reviews import Review, whole_text
from worker.splitting import as_columns, by_query, split_up


class Text(NamedTuple):
    id: int
    text: str
    brand: str
    product: str | None
    rating: float | None
    value: float | None  # the rating or else the polarity, from -1 to 1
    metrics: dict[str, float]


class Texts:
    def __init__(self, db: Database, market: Market) -> None:
        self.db, self.market = db, market
        with db.read() as session:
            self._fit, self.language = live_fit(session, market), language_of(session, market)
            self.brand_names = brand_names(session, market)

    def sample(self, *chosen: ColumnElement[bool]) -> list[Text]:
        """Return a batch's worth. A text's digest is as good as a random number, and the same however it arrived."""
        return next(self._batches(chosen, (Review.text_digest, Review.posted_at, Review.external_id)), [])

    def batches(self, *chosen: ColumnElement[bool]) -> Iterator[list[Text]]:
        return self._batches(chosen, (Review.id,))

    def prepared(self, texts: Sequence[Text]) -> Batch:
        return prepare([each.text for each in texts], self.language, self.brand_names)

    def _batches(self, chosen: Sequence[ColumnElement[bool]], order: Sequence[Any]) -> Iterator[list[Text]]:
        query = select(Review.id, Review.text_length).where(Review.market_id == self.market.id, Review.text_length > 0)
        with self.db.read() as session:
            ids, lengths = as_columns(session.execute(query.where(*chosen).order_by(*order)))
        return filter(None, (self._load(ids[some].tolist()) for some in split_up(lengths, 1, dealt=False)))

    def _load(self, ids: Sequence[int]) -> list[Text]:
        value = rating_or_polarity(self._fit, self.market.rating_scale)
        query = select(
            Review.id, Review.title, Review.text, Brand.name, Review.product, Review.rating, value, Review.metrics
        )
        query = query.join(Brand, Brand.id == Review.brand_id).outerjoin(Reading, read_by(self._fit))
        with self.db.read() as session:
            found = {
                row_id: Text(row_id, whole_text(title, text), brand, product, rating, value, metrics or {})
                for some in by_query(ids)
                for row_id, title, text, brand, product, rating, value, metrics in session.execute(
                    query.where(Review.id.in_(some))
                )
            }
        return [found[row_id] for row_id in ids if row_id in found]
