"""Reviews as every model and analysis takes them: as a corpus, in batches of bounded size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain, pairwise
from math import ceil
from operator import itemgetter
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Row, String, case, func, select, type_coerce
from sqlalchemy.orm import Session

from model.arrays import Ints
from model.packing import unpack_rows
from model.text.boilerplate import find_boilerplate
from model.text.corpus import Corpus, Masks
from service.base.bulk import in_chunks
from service.base.database import Database
from service.readings.fits import Fit, Reading, live_fit, read_by
from service.readings.lexicon import Lexicon
from service.readings.parses import Parse, cut_texts
from service.readings.values import rating_value
from service.records.brands import brand_names
from service.records.languages import review_language
from service.records.markets import Market
from service.records.reviews import Review

MOST_REVIEWS = 25_000  # in a batch
_MOST_CHARACTERS = 12_000_000
SMALL_SAMPLE = 0.2  # of a batch

Order = Sequence[Any]

# Neither owes anything to the order of arrival. A text's digest is as good as a random number.
BY_TIME: Order = Review.posted_at, Review.text_digest, Review.rating
AT_RANDOM: Order = Review.text_digest, Review.posted_at, Review.rating, Review.external_id
RATED_FIRST: Order = Review.rating.is_(None), *AT_RANDOM


@dataclass(kw_only=True)
class Texts(Corpus):
    rows: Sequence[Row[*tuple[Any, ...]]]  # each has `slice`, and the columns that its loader was asked for


class Loader:
    """Loads a market's parsed texts as a fit reads them. Without one, as the served fits do, and with every rating."""

    def __init__(self, session: Session, market: Market, fit: Fit | None = None, *, also: Sequence[Any] = ()) -> None:
        masking = fit or live_fit(session, market, "topics") or live_fit(session, market, "reader")
        languages, boilerplate = fit.languages if fit else market.languages, masking and masking.boilerplate
        names = brand_names(session, market)
        self.masks = Masks(languages, list(names), boilerplate or (), list(names.values()))
        self._market, self._lexicon, self._also = market, Lexicon(market.id), also
        self._last_rated = (fit and fit.last_rated_slice) or date.max

    def load(self, session: Session, ids: Sequence[int]) -> Texts:
        """Return those that still exist, in the order given."""
        return self._texts(session, self._rows(session, ids))

    def batches(
        self, db: Database, chosen: Sequence[ColumnElement[bool]], order: Order, *, skip: int = 0, share: float = 1
    ) -> Iterator[Texts]:
        """Yield even batches, each from a transaction of its own and sorted by time. `share` scales their size."""
        with db.read() as session:
            ids, lengths = find_texts(session, (Review.market_id == self._market.id, *chosen), order, skip=skip)
        loads = len(lengths) / MOST_REVIEWS, lengths.sum() / _MOST_CHARACTERS
        running = np.cumsum(lengths if loads[1] > loads[0] else np.ones_like(lengths))
        cuts = running.searchsorted(np.linspace(0, running.max(initial=0), ceil(max(loads) / share) + 1), side="right")
        for start, stop in pairwise(cuts.tolist()):
            with db.read() as session:
                texts = self._texts(session, sorted(self._rows(session, ids[start:stop].tolist()), key=itemgetter(1)))
            if texts:
                yield texts

    def first(self, db: Database, chosen: Sequence[ColumnElement[bool]]) -> Texts:
        """Return one batch, drawn at random."""
        with db.read() as session:
            none = self.load(session, [])
        return next(self.batches(db, chosen, AT_RANDOM), none)

    def _rows(self, session: Session, ids: Sequence[int]) -> list[Row[*tuple[Any, ...]]]:
        # A change of scale converts the stored ratings, so the two must come from one transaction.
        market = session.get(Market, self._market.id) or self._market
        value = case((Review.slice <= self._last_rated, rating_value(market.rating_scale)))
        query = (
            select(Review.id, type_coerce(Review.posted_at, String), Review.brand_id, Review.day, value)
            .add_columns(
                Reading.polarity, review_language(market), Parse.passages, Parse.tokens, Review.slice, *self._also
            )
            .join(Parse)
            .outerjoin(Reading, read_by(live_fit(session, market, "reader")))
        )
        rows = (session.connection().execute(query.where(Review.id.in_(some))).all() for some in in_chunks(ids))
        found = {row[0]: row for row in chain.from_iterable(rows)}
        return [found[review_id] for review_id in ids if review_id in found]

    def _texts(self, session: Session, rows: Sequence[Row[*tuple[Any, ...]]]) -> Texts:
        ids, _, brands, days, values, polarity, codes, passages, tokens, *_ = list(zip(*rows, strict=True)) or [()] * 9
        return Texts(
            self._lexicon.tokens(session, unpack_rows(tokens), passages),
            self.masks,
            np.array(codes, dtype=str),
            np.array(ids, dtype=np.int64),
            np.array(brands, dtype=np.int64),
            np.fromiter(map(date.toordinal, days), np.int64),
            np.array(values, dtype=np.float64).clip(-1, 1),
            np.array(polarity, dtype=np.float64),
            rows=rows,
        )


def read_texts(db: Database, market: Market, texts: Texts, passages: Ints) -> list[str]:
    """Return these passages as they are written. One whose review has gone, or been cut anew, is empty."""
    review = texts.tokens.review_of_passage[passages]
    ids, places = texts.ids[review].tolist(), (passages - texts.tokens.first_passage[review]).tolist()
    with db.read() as session:
        cut = {key: each.passages for key, each in cut_texts(session, market, sorted(set(ids))).items()}
    return ["".join(cut.get(key, [])[place : place + 1]) for key, place in zip(ids, places, strict=True)]


def boilerplate_of(session: Session, market: Market) -> list[int]:
    title = case((Review.text_length > func.coalesce(func.length(Review.text), 0), func.length(Review.title)), else_=0)
    sample = Loader(session, market, also=[title, Parse.spans]).load(session, sample_ids(session, market, SMALL_SAMPLE))
    tokens, ends = sample.unmasked, unpack_rows([row[-1] for row in sample.rows])[1::2]
    in_title = ends <= np.array([row[-2] for row in sample.rows])[tokens.review_of_passage]
    return list(find_boilerplate(tokens, in_title).tolist())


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
