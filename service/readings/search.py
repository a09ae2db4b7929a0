"""Which reviews a search finds. Those that were stored a moment ago are found too, before the index has them."""

import numpy as np
from sqlalchemy import ColumnElement, exists, false, or_, select
from sqlalchemy.orm import Session

from model.text.parsing import parse
from model.text.search import Query, index_entries
from service.base.full_text import SearchEntry, count_matches, matches
from service.readings.parses import load_written, unindexed
from service.records.markets import Market
from service.records.reviews import Review

_NEWEST_TEXTS, _NEWEST_CHARACTERS = 500, 300_000  # of a larger write, the rest wait for the index


def found_by(session: Session, market: Market, query: Query) -> ColumnElement[bool]:
    """A query without a word finds nothing."""
    if not query.needed:  # an index cannot list what lacks a word
        return ~found_by(session, market, Query([query.excluded], [])) if query.excluded else false()
    indexed, newest = matches(session, market.id, Review.id, query), _among_the_newest(session, market, query)
    return or_(indexed, Review.id.in_(newest)) if newest else indexed


def count_found(session: Session, market: Market, query: Query) -> int:
    """The query must need a word."""
    return count_matches(session, market.id, query) + len(_among_the_newest(session, market, query))


def _among_the_newest(session: Session, market: Market, query: Query) -> list[int]:
    is_indexed = exists().where(SearchEntry.review_id == Review.id)
    waiting = select(Review.id, Review.text_length, is_indexed).where(*unindexed(market)).order_by(Review.id.desc())
    if not (rows := [row for row in session.execute(waiting.limit(_NEWEST_TEXTS)) if not row[2]]):
        return []
    few = np.cumsum([row.text_length for row in rows]).searchsorted(_NEWEST_CHARACTERS) + 1
    written = load_written(session, market, [row.id for row in rows[:few]])
    entries = index_entries(reviews := list(written.values()), parse(reviews))
    return [review_id for at, review_id in enumerate(written) if query.finds(entries.of(at))]
