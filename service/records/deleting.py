"""Delete a review on purpose, and know it again when an import or a feed brings it back."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain

from sqlalchemy import exists, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.bulk import Row, in_chunks
from service.base.columns import Table, owned_by
from service.base.errors import Conflict, NotFound
from service.records.brands import Names, find_name, plain_key
from service.records.copies import copy_key, is_a_round_time, is_made_up, letters_of, twins_of
from service.records.imports import ImportRow
from service.records.markets import Market
from service.records.reviews import Review, stored_rows
from service.records.writing import ReviewWriter

_END_LETTERS, _LEAST_LETTERS = 24, 10


class Tombstone(Table):
    """A digest of one of the things that a deleted review can be known by. It outlives its brand."""

    __tablename__ = "tombstones"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    digest: Mapped[bytes] = mapped_column(primary_key=True)
    name_digest: Mapped[bytes] = mapped_column(primary_key=True)  # of the brand's name that it came under


def delete_review(
    session: Session, market: Market, external_id: str, brand: str | None, source: str | None, now: datetime
) -> None:
    _delete(session, market, find_review(session, market, external_id, brand, source), now)


def delete_listed(session: Session, market: Market, source: str, external_ids: Sequence[str], now: datetime) -> int:
    """Delete those of a source's reviews that the market has, whatever their brand. Return how many."""
    found = stored_rows(session, Review.name_id.in_(Names(session, market).by_id), Review.external_id.in_(external_ids))
    _delete(session, market, rows := [row for row in found if row["source"].casefold() == source.casefold()], now)
    return len(rows)


def _delete(session: Session, market: Market, rows: Sequence[Row], now: datetime) -> None:
    writer = ReviewWriter(session, market, now)
    for row in rows:
        for name in writer.names.by_id.values():
            if name.name_id == row["name_id"]:  # a former name too, which files may still have
                _bury(session, market, row, name.name)
    writer.remove(rows)
    writer.finish()


def find_review(session: Session, market: Market, external_id: str, brand: str | None, source: str | None) -> list[Row]:
    """Return the review that a user means, and the same under its brand's other names."""
    names = Names(session, market)
    found = stored_rows(session, Review.name_id.in_(names.by_id), Review.external_id == _spaced(external_id))
    if source is not None:
        alike = [row for row in found if row["source"].casefold() == _spaced(source).casefold()]
        found = [row for row in alike if row["source"] == _spaced(source)] or alike
    if brand is not None:
        name = find_name(session, market, brand)
        own = [row for row in found if row["name_id"] == name.name_id]
        found = own or [row for row in found if row["brand_id"] == name.main_id]
    if not found:
        raise NotFound(f"There is no such review with the id {external_id[:80]!r}.")
    rows = [found[0], *twins_of(session, names, found[:1]).get(found[0]["id"], ())]
    if not {row["id"] for row in found} <= {row["id"] for row in rows}:
        raise Conflict(f"{len(found)} reviews have this id. Add `brand` and `source` (empty for none) to say which.")
    return rows


def _bury(session: Session, market: Market, row: Row, name: str) -> None:
    history = session.scalars(select(ImportRow).where(ImportRow.review_id == row["id"])).all()
    places = [(each.table_digest, each.number) for each in history]
    former_ids = [(each.before["source"].casefold(), each.before["external_id"]) for each in history if each.before]
    seekers = [False, True] if is_made_up(row["external_id"]) else [False]
    traces = [(has_id, trace) for has_id in seekers for trace in _traces(row, market)]
    for digest in _digests(row, market, [*places, *former_ids, *traces]):
        session.merge(Tombstone(market_id=market.id, digest=digest, name_digest=_digest(plain_key(name))))


def carry_tombstones_over(session: Session, market: Market, old_name: str, new_name: str) -> None:
    """What was deleted under a brand's old name stays deleted under its new one."""
    old, new = (_digest(plain_key(name)) for name in (old_name, new_name))
    buried = select(Tombstone.digest).where(Tombstone.market_id == market.id)
    lacking = buried.where(Tombstone.name_digest == old).except_(buried.where(Tombstone.name_digest == new))
    digests = session.scalars(lacking).all()
    session.add_all(Tombstone(market_id=market.id, digest=digest, name_digest=new) for digest in digests)


def were_deleted(
    session: Session, market: Market, names: Names, rows: Sequence[tuple[Row, tuple[int, int] | None]]
) -> list[bool]:
    """Say of each row, with its table's digest and its number there if it has any, whether its brand had it deleted."""
    own = Tombstone.market_id == market.id
    if not session.scalar(select(exists().where(own))):
        return [False] * len(rows)
    digests, buried = list[set[bytes]](), defaultdict[bytes, set[bytes]](set)
    for row, place in rows:
        traces = [(not is_made_up(row["external_id"]), trace) for trace in _traces(row, market)]
        digests.append(_digests(row, market, [place, *traces]))
    for some in in_chunks(list(chain.from_iterable(digests))):
        query = select(Tombstone.digest, Tombstone.name_digest).where(own, Tombstone.digest.in_(some))
        for digest, name_digest in session.execute(query):
            buried[digest].add(name_digest)
    return [
        any(not buried[digest].isdisjoint(_name_digests(row, names)) for digest in marks & buried.keys())
        for (row, _), marks in zip(rows, digests, strict=True)
    ]


def _name_digests(row: Row, names: Names) -> set[bytes]:
    keys = [plain_key(names.by_id[name_id].name) for name_id in names.of_brand(row["brand_id"])]
    return set(map(_digest, keys or [row["name_id"]]))  # a brand that is not stored stands as its key


def _digests(row: Row, market: Market, others: Iterable[object]) -> set[bytes]:
    marks = (row["source"].casefold(), row["external_id"]), copy_key(row, market.calendar.zone), *others
    if row.get("text") and not is_a_round_time(row["posted_at"]):  # as another tool exports it, under an id of its own
        marks = *marks, (row["posted_at"].timestamp(), row["text"])
    # A made-up id stands for the text, rating and date, under any source. Bare ratings are too often alike for that.
    is_content = is_made_up(row["external_id"]) and (row.get("text") or row.get("title"))
    return set(map(_digest, [*marks, row["external_id"]] if is_content else marks))


def _traces(row: Row, market: Market) -> list[object]:
    """Return what an edit may leave of a review, to know it by where it or its next version has no id."""
    moment, letters = row["posted_at"], letters_of(row.get("text") or row.get("title") or "")
    local = moment.astimezone(market.calendar.zone)
    day = local.year, *sorted((local.month, local.day))  # a file's dates may be read either way round
    ends = [letters[:_END_LETTERS], letters[-_END_LETTERS:]] if len(letters) >= _LEAST_LETTERS else []
    return [(day, trace) for trace in [*ends, *[f"{local:%T}"] * (not is_a_round_time(moment))]]


def _digest(mark: object) -> bytes:
    return hashlib.blake2b(repr(mark).encode(), digest_size=12).digest()


def _spaced(name: str) -> str:
    """Spell an id or a source as it was stored."""
    return " ".join(name.split())
