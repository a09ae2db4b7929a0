"""Keep the search index in step with the reviews. An entry goes with its review, and a new text is a new review."""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session

from model.text.languages import language
from model.text.search import GAP, term_keys, word_keys
from service.base.full_text import encode_entries, store_entries
from service.base.work import want
from service.records.languages import review_language
from service.records.markets import Market
from service.records.reviews import Review, whole_text

_REVIEWS_AT_ONCE, _CHARACTERS_AT_ONCE = 100, 100_000  # a larger write does not wait for the index
_REVIEWS_PER_BATCH, _CHARACTERS_PER_BATCH = 2_000, 1_000_000


def index_new_reviews(session: Session, market: Market, lengths: Mapping[int, int], now: datetime) -> None:
    """Index a few reviews at once, and leave many to the `index` step. `lengths` are their texts', by id."""
    if not (ids := [review_id for review_id, length in lengths.items() if length]):
        return
    if len(ids) <= _REVIEWS_AT_ONCE and sum(lengths.values()) <= _CHARACTERS_AT_ONCE:
        store_entries(session, entries_of(session, market, ids))
    else:
        want_index(session, market, now, first_id=min(ids))


def want_index(session: Session, market: Market, now: datetime, first_id: int = 0) -> None:
    """Have the reviews from this one on indexed. Their present entries serve until then."""
    market.unindexed_from = first_id if market.unindexed_from is None else min(market.unindexed_from, first_id)
    want(session, "index", market.id, now)


def next_unindexed(session: Session, market: Market) -> list[int]:
    """A market's writes take turns, so its own reviews' ids do rise in the order of commits."""
    if market.unindexed_from is None:
        return []
    query = select(Review.id, Review.text_length).where(*_texts_from(market, market.unindexed_from))
    ids, characters = list[int](), 0
    for review_id, length in session.execute(query.order_by(Review.id).limit(_REVIEWS_PER_BATCH)).all():
        if (characters := characters + length) > _CHARACTERS_PER_BATCH and ids:
            break
        ids.append(review_id)
    return ids


def is_far_behind(session: Session, market: Market) -> bool:
    """Say whether more than one batch is waiting."""
    batch = next_unindexed(session, market)
    return bool(batch) and bool(session.scalar(select(exists().where(*_texts_from(market, batch[-1] + 1)))))


def entries_of(session: Session, market: Market, ids: Collection[int]) -> dict[int, str]:
    query = select(Review.id, Review.title, Review.text, review_language(market).label("code"))
    rows, codes = session.execute(query.where(Review.id.in_(ids))).all(), market.languages
    # A search is read in the market's languages alone.
    languages = [language(row.code if row.code in codes else codes[0]) for row in rows]
    terms = term_keys([whole_text(row.title, row.text) for row in rows], languages)
    keys = {
        row.id: [*word_keys(row.title or "", rules), GAP, *word_keys(row.text or "", rules), *its_terms]
        for row, rules, its_terms in zip(rows, languages, terms, strict=True)
    }
    return encode_entries(session, market.id, keys)


def store_batch(session: Session, market: Market, entries: Mapping[int, str]) -> None:
    """Store the entries of `next_unindexed` whose reviews still exist, and move on."""
    existing = session.scalars(select(Review.id).where(Review.id.in_(entries)).order_by(Review.id))
    store_entries(session, {review_id: entries[review_id] for review_id in existing})
    first_id = max(entries) + 1 if entries else market.unindexed_from or 0
    later = select(Review.id).where(*_texts_from(market, first_id))
    market.unindexed_from = session.scalar(later.order_by(Review.id).limit(1))


def _texts_from(market: Market, first_id: int) -> tuple[ColumnElement[bool], ...]:
    # With "+ 0", the database walks the ids.
    return Review.id >= first_id, Review.market_id + 0 == market.id, Review.text_length > 0
