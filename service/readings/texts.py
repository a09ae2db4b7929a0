"""Reviews' texts, as every model and analysis takes them: in batches of bounded size."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import chain, pairwise
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from model.arrays import Ints
from model.text.batch import Batch, prepare
from model.text.cleaning import cleaned, stock_sentences
from service.base.bulk import in_chunks
from service.base.database import Database
from service.readings.fits import Fit, Reading, live_fit, read_by
from service.readings.values import rating_value, review_value
from service.records.brands import Brand
from service.records.languages import review_language
from service.records.markets import Market
from service.records.reviews import Review, whole_text

MOST_REVIEWS = 25_000  # in a batch
_MOST_CHARACTERS = 12_000_000
SMALL_SAMPLE = 0.2  # of a batch

Order = Sequence[Any]

# Neither owes anything to the order of arrival. A text's digest is as good as a random number.
BY_TIME: Order = Review.posted_at, Review.text_digest, Review.rating
AT_RANDOM: Order = Review.text_digest, Review.posted_at, Review.rating, Review.external_id
RATED_FIRST: Order = Review.rating.is_(None), *AT_RANDOM


class Text(NamedTuple):
    id: int
    external_id: str
    source: str
    brand: str
    posted_at: datetime
    slice: date
    day: date
    product: str | None
    metrics: dict[str, float] | None
    rating: float | None
    rating_value: float | None
    polarity: float | None
    value: float | None
    digest: bytes
    language: str
    text: str


def stock_of(fit: Fit | None) -> frozenset[int]:
    return frozenset((fit and fit.stock) or ())


def clean_text(title: str | None, text: str | None, stock: frozenset[int]) -> str:
    """Return what the models read."""
    return whole_text(title and cleaned(title, stock), text and cleaned(text, stock))


def prepare_texts(texts: Sequence[Text], languages: Sequence[str], brand_names: Sequence[str]) -> Batch:
    return prepare([each.text for each in texts], languages, brand_names, [each.language for each in texts])


def find_stock(session: Session, market: Market) -> list[int]:
    ids = sample_ids(session, market, SMALL_SAMPLE)
    texts = session.scalars(select(Review.text).where(Review.id.in_(ids))).all()
    return sorted(stock_sentences(sorted(filter(None, texts))))


def sample_ids(session: Session, market: Market, share: float) -> list[int]:
    """Return this share of a full batch, from all of the market's history."""
    ids, lengths = find_texts(session, [Review.market_id == market.id], AT_RANDOM, most=round(share * MOST_REVIEWS))
    return list(ids[lengths.cumsum() <= share * _MOST_CHARACTERS].tolist())


def find_texts(
    session: Session, chosen: Sequence[ColumnElement[bool]], order: Order, *, skip: int = 0, most: int | None = None
) -> tuple[Ints, Ints]:
    """Return the ids and lengths of the chosen reviews that have a text, and are no copies."""
    query = (
        select(Review.id, Review.text_length).where(Review.text_length > 0, ~Review.is_copy, *chosen).order_by(*order)
    )
    rows = session.connection().execute(query.offset(skip).limit(most))
    ids, lengths = np.fromiter(chain.from_iterable(rows), dtype=np.int64).reshape(-1, 2).T
    return ids, lengths


def load_texts(session: Session, market: Market, ids: Sequence[int], fit: Fit | None = None) -> list[Text]:
    """Return those that still exist, in the order given, and cleaned as for that fit or else the served ones."""
    # A change of scale converts the stored ratings, so the two must come from one transaction.
    market = session.get(Market, market.id) or market
    scale, reader = market.rating_scale, live_fit(session, market, "reader")
    query = (
        select(Review.id, Review.external_id, Review.source, Brand.name, Review.posted_at, Review.slice, Review.day)
        .add_columns(Review.product, Review.metrics, Review.rating, rating_value(scale), Reading.polarity)
        .add_columns(
            review_value(scale, reader), Review.text_digest, review_language(market), Review.title, Review.text
        )
        .join(Brand, Brand.id == Review.brand_id)
        .outerjoin(Reading, read_by(reader))
    )
    stock = stock_of(fit or live_fit(session, market, "topics") or reader)
    found = {
        row[0]: Text._make((*row[:-2], clean_text(row[-2], row[-1], stock)))
        for some in in_chunks(ids)
        for row in session.connection().execute(query.where(Review.id.in_(some)))
    }
    return [found[review_id] for review_id in ids if review_id in found]


def text_batches(
    db: Database,
    market: Market,
    chosen: Sequence[ColumnElement[bool]],
    order: Order,
    *,
    skip: int = 0,
    share: float = 1,
    fit: Fit | None = None,
) -> Iterator[list[Text]]:
    """Yield even batches, each from a transaction of its own. `share` scales their size."""
    with db.read() as session:
        ids, lengths = find_texts(session, (Review.market_id == market.id, *chosen), order, skip=skip)
    loads = len(lengths) / MOST_REVIEWS, lengths.sum() / _MOST_CHARACTERS
    running = np.cumsum(lengths if loads[1] > loads[0] else np.ones_like(lengths))
    cuts = running.searchsorted(np.linspace(0, running.max(initial=0), ceil(max(loads) / share) + 1), side="right")
    for start, stop in pairwise(cuts.tolist()):
        with db.read() as session:
            texts = load_texts(session, market, ids[start:stop].tolist(), fit)
        if texts:
            yield texts
