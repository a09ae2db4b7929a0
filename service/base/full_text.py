"""The full-text index: FTS5 on SQLite, and a tsvector under GIN on Postgres.

Both hold the same short hashes and no word, so they agree, and no user's text is ever read as their query syntax.
"""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import chain

from sqlalchemy import ColumnElement, Select, Text, cast, column, delete, false, func, literal, select, table
from sqlalchemy.dialects.postgresql import TSQUERY, TSVECTOR
from sqlalchemy.orm import InstrumentedAttribute, Mapped, Session, mapped_column

from model.text.search import GAP, Phrase, Query
from service.base.bulk import in_chunks, insert_rows
from service.base.columns import Table, owned_by

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_PAIRS = [first + second for first in _DIGITS for second in _DIGITS]
_GAP_TOKEN = "0"
_MARKET_STRIDE = 0x9E3779B97F4A7C15
_LAST_POSITION = 16_383  # in a tsvector
_FEW = 2_000
_FTS = table("search_index", column("rowid"), column("tokens"))


class SearchEntry(Table):
    """A review's tokens. The migration puts `search_index` on them, and on SQLite the triggers that keep it."""

    __tablename__ = "search_entries"

    review_id: Mapped[int] = owned_by("reviews", primary_key=True, autoincrement=False)
    tokens: Mapped[str] = mapped_column(Text().with_variant(TSVECTOR, "postgresql"))


def encode_entries(session: Session, market_id: int, keys: Mapping[int, Sequence[int]]) -> dict[int, str]:
    """Turn each review's keys into what this database stores."""
    token, join = cache(partial(_token, market_id)), _as_tsvector if _is_postgres(session) else " ".join
    return {review_id: join(list(map(token, its_keys))) for review_id, its_keys in keys.items()}


def store_entries(session: Session, entries: Mapping[int, str]) -> None:
    for some in in_chunks(list(entries)):
        session.connection().execute(delete(SearchEntry).where(SearchEntry.review_id.in_(some)))
    rows = [{"review_id": review_id, "tokens": tokens} for review_id, tokens in entries.items()]
    insert_rows(session.connection(), SearchEntry.__table__, rows)


def matches(
    session: Session, market_id: int, review_id: InstrumentedAttribute[int], query: Query
) -> ColumnElement[bool]:
    """Return the condition that a review of this market matches. A query without a word finds nothing."""
    if not (query.needed or query.excluded):
        return false()
    wanted = query if query.needed else Query([query.excluded], [])  # an index cannot list what lacks a word
    if _is_postgres(session):
        found = _in_postgres(market_id, wanted).where(SearchEntry.review_id == review_id).exists()
        return found if query.needed else ~found
    ids = _in_sqlite(market_id, wanted)
    if not query.needed:
        return review_id.not_in(ids)
    # SQLite takes any match to be rare, and would fetch and sort every review of a common one. With "+ 0", it walks
    # the reviews' own index instead.
    few = session.scalars(ids.limit(_FEW)).all()
    if len(few) < _FEW:
        return review_id.in_(few) if few else false()
    return (review_id + 0).in_(ids)


def count_matches(session: Session, market_id: int, query: Query) -> int:
    """Count in the index alone, which is far quicker than review by review. The query must need a word."""
    ids = (_in_postgres if _is_postgres(session) else _in_sqlite)(market_id, query)
    return session.scalar(select(func.count()).select_from(ids.subquery())) or 0


def _in_postgres(market_id: int, query: Query) -> Select[int]:
    def any_of(phrases: list[Phrase]) -> str:
        return f"({' | '.join(' <-> '.join(_token(market_id, key) for key in phrase) for phrase in phrases)})"

    parts = chain(map(any_of, query.needed), (f"!{any_of([phrase])}" for phrase in query.excluded))
    # Written into the statement, so that each search is planned by how common its own words are.
    wanted = cast(literal(" & ".join(parts), literal_execute=True), TSQUERY)
    return select(SearchEntry.review_id).where(SearchEntry.tokens.bool_op("@@")(wanted))


def _in_sqlite(market_id: int, query: Query) -> Select[int]:
    def any_of(phrases: list[Phrase]) -> str:
        return f"({' OR '.join(' + '.join(_token(market_id, key) for key in phrase) for phrase in phrases)})"

    wanted = f"({' AND '.join(map(any_of, query.needed))})"
    wanted += f" NOT {any_of(query.excluded)}" if query.excluded else ""
    return select(_FTS.c.rowid).where(_FTS.c.tokens.match(wanted))


def _token(market_id: int, key: int) -> str:
    """Return eight letters and digits. Each market has its own, so a large one does not slow a small one's search."""
    if key == GAP:
        return _GAP_TOKEN
    number, base = key + market_id * _MARKET_STRIDE, len(_PAIRS)
    return "".join([_PAIRS[number // base**place % base] for place in range(4)])


def _as_tsvector(tokens: Sequence[str]) -> str:
    """Tokens beyond the last position are given once each, which keeps any text within a tsvector's megabyte."""
    placed = [f"{token}:{at}" for at, token in enumerate(tokens[:_LAST_POSITION], start=1) if token != _GAP_TOKEN]
    return " ".join([*placed, *sorted(set(tokens[_LAST_POSITION:]) - {_GAP_TOKEN})])


def _is_postgres(session: Session) -> bool:
    return session.get_bind().dialect.name == "postgresql"
