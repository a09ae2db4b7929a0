"""The full-text index: FTS5 on SQLite, and a tsvector under GIN on Postgres.

Both hold the same short numbers and no word, so they agree, and no user's text is ever read as their query syntax.
"""

import string
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, pairwise

import numpy as np
from sqlalchemy import (
    ColumnElement,
    ForeignKey,
    Select,
    Text,
    UniqueConstraint,
    cast,
    column,
    delete,
    false,
    func,
    literal,
    select,
    table,
)
from sqlalchemy.dialects.postgresql import TSQUERY, TSVECTOR
from sqlalchemy.orm import InstrumentedAttribute, Mapped, Session, mapped_column

from model.text.search import GAP, Entries, Phrase, Query
from service.base.bulk import in_chunks, insert_columns
from service.base.columns import NEVER_REUSE_IDS, Table, owned_by

_DIGITS = string.digits + string.ascii_lowercase
_GAP_TOKEN, _UNKNOWN_TOKEN = "0", "00"
_LAST_POSITION = 16_383  # in a tsvector
_FEW = 2_000
_FTS = table("search_index", column("rowid"), column("tokens"))


class SearchKey(Table):
    """A hashed word, whose id is its token. Each market has its own, so a large one does not slow a small one."""

    __tablename__ = "search_keys"
    __table_args__ = (UniqueConstraint("market_id", "key"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets")
    key: Mapped[int]
    review_id: Mapped[int | None] = mapped_column(ForeignKey("reviews.id", ondelete="SET NULL"), index=True)  # has it


class SearchEntry(Table):
    """A review's tokens. The migration puts `search_index` on them, and on SQLite the triggers that keep it."""

    __tablename__ = "search_entries"

    review_id: Mapped[int] = owned_by("reviews", primary_key=True, autoincrement=False)
    tokens: Mapped[str] = mapped_column(Text().with_variant(TSVECTOR, "postgresql"))


def store_entries(session: Session, market_id: int, review_ids: Sequence[int], entries: Entries) -> None:
    """The caller holds the market's lock."""
    keys, connection = entries.keys.tolist(), session.connection()
    tokens = _tokens(session, market_id, keys)
    holders = np.empty(len(keys), dtype=np.int64)
    holders[entries.key] = np.repeat(review_ids, np.diff(entries.starts))
    commonest_first = np.argsort(-np.bincount(entries.key), kind="stable").tolist()  # they get the shortest tokens
    new = [at for at in commonest_first if keys[at] not in tokens]
    columns = {
        "market_id": [market_id] * len(new),
        "key": entries.keys[new].tolist(),
        "review_id": holders[new].tolist(),
    }
    insert_columns(connection, SearchKey.__table__, columns)
    tokens |= _tokens(session, market_id, columns["key"])

    flat = np.array([tokens[key] for key in keys], dtype=object)[entries.key].tolist()
    join = _as_tsvector if _is_postgres(session) else " ".join
    for some in in_chunks(review_ids):
        connection.execute(delete(SearchEntry).where(SearchEntry.review_id.in_(some)))
    joined = [join(flat[start:stop]) for start, stop in pairwise(entries.starts.tolist())]
    insert_columns(connection, SearchEntry.__table__, {"review_id": review_ids, "tokens": joined})


def drop_unused_keys(session: Session, market_id: int) -> bool:
    """Find another review for some keys whose review has gone, or else delete them. Say whether there were any."""
    orphans = select(SearchKey).where(SearchKey.review_id.is_(None), SearchKey.market_id + 0 == market_id)
    found = session.scalars(orphans.limit(_FEW)).all()
    for each in found:
        holders = _found(session, Query([[(each.key,)]], []), {each.key: _token(each.id)})
        if (holder := session.scalar(holders.limit(1))) is None:
            session.delete(each)
        each.review_id = holder
    return bool(found)


def matches(
    session: Session, market_id: int, review_id: InstrumentedAttribute[int], query: Query
) -> ColumnElement[bool]:
    """Return the condition that an indexed review of this market matches. The query must need a word."""
    ids = _matching(session, market_id, query)
    if _is_postgres(session):
        return ids.where(SearchEntry.review_id == review_id).exists()
    # SQLite takes any match to be rare, and would fetch and sort every review of a common one. With "+ 0", it walks
    # the reviews' own index instead.
    few = session.scalars(ids.limit(_FEW)).all()
    if len(few) < _FEW:
        return review_id.in_(few) if few else false()
    return (review_id + 0).in_(ids)


def count_matches(session: Session, market_id: int, query: Query) -> int:
    """Count in the index alone, which is far quicker than review by review."""
    return session.scalar(select(func.count()).select_from(_matching(session, market_id, query).subquery())) or 0


def _matching(session: Session, market_id: int, query: Query) -> Select[int]:
    return _found(session, query, _tokens(session, market_id, [*chain(*chain(*query.needed), *query.excluded)]))


def _found(session: Session, query: Query, tokens: Mapping[int, str]) -> Select[int]:
    either, then = (" | ", " <-> ") if _is_postgres(session) else (" OR ", " + ")

    def any_of(phrases: Collection[Phrase]) -> str:
        return f"({either.join(then.join(tokens.get(key, _UNKNOWN_TOKEN) for key in each) for each in phrases)})"

    if _is_postgres(session):
        parts = chain(map(any_of, query.needed), (f"!{any_of([phrase])}" for phrase in query.excluded))
        # Written into the statement, so that each search is planned by how common its own words are.
        wanted = cast(literal(" & ".join(parts), literal_execute=True), TSQUERY)
        return select(SearchEntry.review_id).where(SearchEntry.tokens.bool_op("@@")(wanted))
    needed, excluded = " AND ".join(map(any_of, query.needed)), any_of(query.excluded)
    return select(_FTS.c.rowid).where(_FTS.c.tokens.match(f"({needed}) NOT {excluded}" if query.excluded else needed))


def _tokens(session: Session, market_id: int, keys: Sequence[int]) -> dict[int, str]:
    own = select(SearchKey.key, SearchKey.id).where(SearchKey.market_id == market_id)
    rows = (row for some in in_chunks(keys) for row in session.connection().execute(own.where(SearchKey.key.in_(some))))
    return {GAP: _GAP_TOKEN} | {key: _token(number) for key, number in rows}


def _token(number: int) -> str:
    rest, digit = divmod(number, len(_DIGITS))
    return (_token(rest) if rest else "") + _DIGITS[digit]


def _as_tsvector(tokens: Sequence[str]) -> str:
    """Tokens beyond the last position are given once each, which keeps any text within a tsvector's megabyte."""
    placed = [f"{token}:{at}" for at, token in enumerate(tokens[:_LAST_POSITION], start=1) if token != _GAP_TOKEN]
    return " ".join([*placed, *sorted(set(tokens[_LAST_POSITION:]) - {_GAP_TOKEN})])


def _is_postgres(session: Session) -> bool:
    return session.get_bind().dialect.name == "postgresql"
