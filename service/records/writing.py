"""The one way in which reviews are added, changed and removed. It keeps all that follows from them in step."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from operator import itemgetter

from sqlalchemy import bindparam, delete, func, select, true, update
from sqlalchemy.orm import Session

from service.base.bulk import Row, in_chunks, insert_columns, insert_rows
from service.base.columns import columns_named
from service.records.attributes import index_attributes
from service.records.brands import Names
from service.records.copies import copy_key, precedence
from service.records.corrections import Correction
from service.records.imports import ImportRow
from service.records.markets import Market, want_erasure
from service.records.reviews import OF_THE_LANGUAGE, Review, stored_rows
from service.records.slices import SliceChanges

_IDENTITY = ("name_id", "source", "external_id")
_FOR_RANKING = ("id", "brand_id", "copy_key", "is_copy", "slice", "text_length", "posted_at", "rating", *_IDENTITY)

# Built once, since every write runs them. With "+ 0", the database walks the ids.
_LAST_ID = select(func.max(Review.id))
_IDS_AFTER = (
    select(Review.id)
    .where(Review.id > bindparam("last"), Review.market_id + 0 == bindparam("market"))
    .order_by(Review.id)
)
_CONTESTED = (
    select(Review.copy_key)
    .where(Review.copy_key.in_(bindparam("keys")), ~Review.is_copy)
    .group_by(Review.copy_key)
    .having(func.count() > 1)
)

_Group = tuple[int, bytes]  # a brand, and the key of a review and its copies


class ReviewWriter:
    """For one transaction, under the market's lock. A row is a dict of the table's columns. End with `finish`."""

    def __init__(self, session: Session, market: Market, now: datetime) -> None:
        self._session, self._connection, self._market, self._now = session, session.connection(), market, now
        self.names, self.slices = Names(session, market), SliceChanges()
        self._fresh = set[int]()  # rows of which nothing can have been read
        self._joined, self._left = set[_Group](), set[_Group]()
        self._has_lost_texts = False
        self._to_index = set[int]()  # rows whose attributes' entries may be out of date

    def write(self, changes: Sequence[tuple[Row | None, Row]]) -> list[int]:
        """Add each new row, or put it in the place of the old. Return their ids."""
        zone, ids = self._market.calendar.zone, list[int]()
        updates, inserts = list[Row](), dict[int, Row]()
        for at, (old, given) in enumerate(self._with_free_identities(changes)):
            new = {**given, "copy_key": (key := copy_key(given, zone))}
            new["is_copy"] = bool(old and old["is_copy"] and old["copy_key"] == key)
            ids.append(old["id"] if old else 0)
            self._joined.add((new["brand_id"], key))
            if old:
                self._left.update(_groups(old))
            if old and _is_read_alike(old, new):
                updates.append(new)
                self._note(new, reviews=0, texts=0)
                continue
            inserts[at] = new
            self._note(new, reviews=1, texts=1)
            if old:  # within a slice, an edit is one change
                self._note(old, reviews=-1, texts=int(old["slice"] != new["slice"] or not new["text_length"]))
                self._has_lost_texts |= old["text_digest"] != new["text_digest"] and old["text_length"] > 0
        self._update(updates)
        for at, new_id in zip(inserts, self._replace(list(inserts.values())), strict=True):
            ids[at] = new_id
        return ids

    def remove(self, rows: Sequence[Row]) -> None:
        for row in rows:
            self._note(row, reviews=-1, texts=1)
            self._left.update(_groups(row))
        self._has_lost_texts |= any(row["text_length"] for row in rows)
        for some in in_chunks([row["id"] for row in rows]):
            self._connection.execute(delete(Review).where(Review.id.in_(some)))

    def regroup(self, groups: Iterable[_Group]) -> None:
        """Have the copies among these found afresh."""
        self._left.update(groups)

    def rekey(self, ids: Sequence[int]) -> None:
        """Work out these reviews' keys afresh."""
        for some in in_chunks(ids):
            rows = stored_rows(self._session, Review.id.in_(some))
            keyed = ((row, copy_key(row, self._market.calendar.zone)) for row in rows)
            changed = [(row, key) for row, key in keyed if key != row["copy_key"]]
            self._update([{"id": row["id"], "copy_key": key} for row, key in changed])
            self.regroup(group for row, key in changed for group in (*_groups(row), (row["brand_id"], key)))

    def finish(self) -> None:
        self._find_copies()
        index_attributes(self._connection, sorted(self._to_index))
        self.slices.commit_to(self._session, self._market, self._now)
        if self._has_lost_texts:
            want_erasure(self._session, self._market, self._now)

    def _with_free_identities(self, changes: Sequence[tuple[Row | None, Row]]) -> Iterator[tuple[Row | None, Row]]:
        """A review keeps its source and id where another review has those that it was to get."""
        identity = itemgetter(*_IDENTITY)
        moving = [new for old, new in changes if old and identity(old) != identity(new)]
        if not moving:
            yield from changes
            return
        taken = {identity(new) for old, new in changes if not old}
        for some in in_chunks(moving):
            holders = (
                Review.name_id.in_({row["name_id"] for row in some}),
                Review.external_id.in_(row["external_id"] for row in some),
            )
            taken.update(
                map(tuple, self._connection.execute(select(*columns_named(Review, _IDENTITY)).where(*holders)))
            )
        for old, new in changes:
            is_refused = old and identity(old) != identity(new) and identity(new) in taken
            taken.add(identity(new))
            yield old, {**new, **{name: old[name] for name in _IDENTITY}} if old and is_refused else new

    def _update(self, rows: Sequence[Row]) -> None:
        if rows:
            values = [{name: value for name, value in row.items() if name not in ("title", "text")} for row in rows]
            self._session.execute(update(Review), values)
            self._to_index.update(row["id"] for row in rows if "is_copy" in row)

    def _replace(self, rows: Sequence[Row]) -> list[int]:
        """Insert the rows. One that has an id takes over that row's history and corrections, and the row goes."""
        if not rows:
            return []
        handed_on = {table.__table__: list[Row]() for table in (ImportRow, Correction)}
        for some in in_chunks([row["id"] for row in rows if "id" in row]):
            for table, theirs in handed_on.items():
                theirs += map(
                    dict, self._connection.execute(select(table).where(table.c.review_id.in_(some))).mappings()
                )
            self._connection.execute(delete(Review).where(Review.id.in_(some)))
        last = self._connection.scalar(_LAST_ID) or 0
        columns = {name: list(map(itemgetter(name), rows)) for name in rows[0] if name != "id"}
        filled = {name: values for name, values in columns.items() if values.count(None) < len(values)}
        insert_columns(self._connection, Review.__table__, filled)
        ids = list(self._connection.scalars(_IDS_AFTER, {"last": last, "market": self._market.id}).all())
        successor = {row["id"]: new_id for row, new_id in zip(rows, ids, strict=True) if "id" in row}
        for table, theirs in handed_on.items():
            insert_rows(self._connection, table, [{**row, "review_id": successor[row["review_id"]]} for row in theirs])
        self._fresh.update(ids)
        self._to_index.update(new_id for row, new_id in zip(rows, ids, strict=True) if row["attributes"])
        return ids

    def _find_copies(self) -> None:
        """A newcomer need only be held against the review that counts. Where that may have gone, all are ranked."""
        wrong: list[Row] = []
        joined = self._joined - self._left
        keys = in_chunks([key for _, key in joined])
        contested = {key for some in keys for key in self._connection.scalars(_CONTESTED, {"keys": some})}
        joined = {group for group in joined if group[1] in contested}
        for groups, chosen in ((self._left, true()), (joined, ~Review.is_copy)):
            members = defaultdict[_Group, list[Row]](list)
            for some in in_chunks(list({key for _, key in groups})):
                query = select(*columns_named(Review, _FOR_RANKING)).where(Review.copy_key.in_(some), chosen)
                for values in self._connection.execute(query):
                    if (group := values[1:3]) in groups:
                        members[group].append(dict(zip(_FOR_RANKING, values, strict=True)))
            for rows in members.values():
                first = rows[0] if len(rows) == 1 else min(rows, key=lambda row: precedence(row, self.names))
                wrong += [row for row in rows if row["is_copy"] == (row is first)]
        for row in wrong:
            is_fresh = row["id"] in self._fresh  # then this only takes back what its insertion noted
            texts = -1 if is_fresh and not row["is_copy"] else 1
            self._note({**row, "is_copy": False}, reviews=1 if row["is_copy"] else -1, texts=texts)
        was_read = {row["id"] for row in wrong if not row["is_copy"]} - self._fresh
        self._update([{"id": row["id"], "is_copy": not row["is_copy"]} for row in wrong if row["id"] not in was_read])
        for ids in in_chunks(sorted(was_read)):
            self._replace([{**row, "is_copy": True} for row in stored_rows(self._session, Review.id.in_(ids))])

    def _note(self, row: Row, *, reviews: int, texts: int) -> None:
        counts = not row["is_copy"]
        is_a_text = counts and row["text_length"] > 0
        self.slices.note(row["slice"], row["brand_id"], reviews=reviews * counts, texts=texts * is_a_text)


def _is_read_alike(old: Row, new: Row) -> bool:
    """Passages lean on the rating."""
    read = ("slice", "text_digest", "is_copy", *["rating", *OF_THE_LANGUAGE] * (new["text_length"] > 0))
    return all(old[name] == new[name] for name in read)


def _groups(row: Row) -> list[_Group]:
    return [(row["brand_id"], row["copy_key"])] if row["copy_key"] else []
