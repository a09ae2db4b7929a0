"""Apply the rule for a review's identity (`records/identity.py`) to files, whose ids nobody vouches for.

So running numbers that belong to other reviews stop an import, and other ids do not hide a repeated export. A row of a
file that was imported before is the review that it was then.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.base.bulk import Row, in_chunks
from service.base.errors import Conflict
from service.intake.imports.tables import Table
from service.records.brands import Names, plain_key
from service.records.copies import is_long, is_made_up, made_up_id
from service.records.identity import (
    around,
    find_by_id,
    find_under_any_source,
    id_in_link,
    identity_of,
    is_unique,
    sketch,
    sketches,
    under,
    without,
)
from service.records.imports import Import, ImportRow
from service.records.markets import Market
from service.records.pairing import Identity, Pairs, Sketch, pair_up
from service.records.reviews import Review, stored_rows

# Two shops may both give out such an id: 48082, review-0007, 2025-03-0007.
_RUNNING_NUMBER = re.compile(r"\D*(?:\d+\D)?(?:\d+[-_/. ])*0*\d{1,8}")
_EDITED_SHARE = 0.2  # of the reviews that two exports share
_NOT_IDS = "If its ids do not identify reviews, leave them out with --column id="

Earlier = defaultdict[int | str, dict[Identity, Sketch]]  # by brand: what an import's earlier tables add


class _Found(NamedTuple):
    stored: Row | None
    is_placed: bool = False  # by the row's place in this very file, and not by its id
    is_own: bool = False  # the row added or changed it then


class RowMatcher:
    """For one table. Show it every batch with `survey`, and call `conclude`, before it is asked to `match`."""

    def __init__(self, session: Session, market: Market, table: Table, earlier: Earlier, *, is_alone: bool) -> None:
        self._market, self._table, self._earlier, self._is_alone = market, table, earlier, is_alone
        imports = session.scalars(select(Import).where(Import.market_id == market.id, Import.state != "undone"))
        self.imports = [each for each in imports if table.digest in (each.tables or ())]  # of the same file
        self._texts: dict[int, int] = {}  # hashes: of each id, and of what its first row says
        self._claimed, self._taken = defaultdict[int | str, set[int]](set), set[int]()
        self._unknown = defaultdict[int | str, dict[Identity, Sketch]](dict)
        self._numbers, self._stranger = Counter[bool](), ""  # of known running numbers: whether they are borne out
        self._stored_as: dict[int, Identity] = {}  # by `_mark`

    def survey(
        self, session: Session, names: Names, numbers: Sequence[int], rows: Sequence[Row], *, is_own_export: bool
    ) -> None:
        for row, (old, is_placed, _) in zip(rows, self._find(session, names, numbers, rows), strict=True):
            brand, has_id = row["brand_id"] or row["name_id"], is_own_export or not is_made_up(row["external_id"])
            if has_id:
                self._refuse_a_second_text(row)
            if not row["brand_id"] and self._is_alone:
                continue
            identity = identity_of(row, names)
            if old and is_placed:
                self._claimed[brand].add(identity_of(old, names).claim)
                self._numbers[True] += 1
            elif (holder := self._earlier[brand].get(identity) or old) and has_id:
                self._claimed[brand].add(identity.claim)
                self._note_a_known_id(row, holder, names)
            else:
                self._unknown[brand].setdefault(identity, sketch(row, self._market, names))
                self._taken.update([_mark(identity)] * bool(holder))

    def conclude(self, session: Session, names: Names) -> None:
        if self._numbers[False] > _EDITED_SHARE * self._numbers.total():
            raise Conflict(
                f"Cannot import {self._table.name}: {self._numbers[False]:,} of its ids, such as {self._stranger}, "
                "belong to reviews with another date or text. If these are other reviews, from another shop or site, "
                "give --source NAME. If they are edits, import an export that has the unchanged reviews too, or post "
                f"them to the API: another source or no ids would count them twice. {_NOT_IDS}"
            )
        for brand, unknown in self._unknown.items():
            chosen = Review.brand_id == brand, around(self._market, {each.day for each in unknown.values()})
            stored = sketches(session, self._market, names, *chosen) if isinstance(brand, int) else []
            if isinstance(brand, int):
                self._follow_links(session, names, brand, stored)
            own_names = {identity.brand for identity in unknown}
            candidates = without([*stored, *self._earlier[brand].values()], self._claimed[brand], own_names)
            pairs = pair_up(list(unknown.values()), candidates)
            for new, old in pairs + _by_id(pairs, unknown.values(), candidates):
                self._stored_as[_mark(new.identity)] = old.identity
                del unknown[new.identity]
            for identity, new in unknown.items():
                if _mark(identity) in self._taken:  # by a stranger who wrote the same on that day
                    free = identity._replace(id=made_up_id(repr((self._table.digest, identity.id)).encode()))
                    self._stored_as[_mark(identity)], new = free, new._replace(identity=free)
                if not self._is_alone:
                    self._earlier[brand][new.identity] = new
        for spent in (self._texts, self._claimed, self._taken, self._unknown):
            spent.clear()

    def match(
        self, session: Session, names: Names, numbers: Sequence[int], rows: Sequence[Row]
    ) -> list[tuple[Row, Row | None]]:
        """Return what each row gives, and to which stored review."""
        matches, sought = list[tuple[Row, Row | None]](), rows
        if self._stored_as:
            sought = [under(self._stored_as.get(_mark(identity_of(row, names))), row, names) for row in rows]
        for row, key, (old, _, is_own) in zip(rows, sought, self._find(session, names, numbers, sought), strict=True):
            has_id = not is_made_up(row["external_id"])
            if old is None:
                given = row if has_id or key is row else {**row, "external_id": key["external_id"]}
            elif is_made_up(old["external_id"]):
                kept = {"external_id": old["external_id"], "source": row["source"] or old["source"]}
                given = row if has_id else {**row, **kept}
            elif has_id and is_own:
                given = row
            elif row["external_id"] == old["external_id"]:
                given = {**row, "source": old["source"] or row["source"]}
            else:
                given = {"source": old["source"]}
            matches.append((given, old))
        return matches

    def _follow_links(self, session: Session, names: Names, brand_id: int, stored: Sequence[Sketch]) -> None:
        """A row whose link names a stored review is that review, whatever has become of its date and text."""
        unknown, claimed = self._unknown[brand_id], self._claimed[brand_id]
        if not (linked := _by_link(unknown.values())):
            return
        alike = {id: old for id, old in _by_link(stored).items() if id in linked}
        for id, old in (alike | find_under_any_source(session, names, brand_id, linked)).items():
            if old.claim not in claimed:
                claimed.add(old.claim)
                self._stored_as[_mark(linked[id])] = old
                del unknown[linked[id]]

    def _find(self, session: Session, names: Names, numbers: Sequence[int], rows: Sequence[Row]) -> list[_Found]:
        placed = self._by_place(session, numbers)
        found = [placed.get((number, row["brand_id"])) for number, row in zip(numbers, rows, strict=True)]
        by_id = iter(find_by_id(session, [row for row, each in zip(rows, found, strict=True) if not each], names))
        return [each or _Found(next(by_id)) for each in found]

    def _by_place(self, session: Session, numbers: Sequence[int]) -> dict[tuple[int, int], _Found]:
        """Return, by row and brand, the review that the row was before."""
        if not self.imports:
            return {}
        query = select(ImportRow.number, ImportRow.review_id, ImportRow.created | ImportRow.before.is_not(None)).where(
            ImportRow.import_id.in_(each.id for each in self.imports),
            ImportRow.number.between(numbers[0], numbers[-1]),
            ImportRow.table_digest == self._table.digest,
        )
        places = session.execute(query.order_by(ImportRow.id)).all()
        own, ids = {at for _, at, has_written in places if has_written}, list({at for _, at, _ in places})
        stored = {row["id"]: row for some in in_chunks(ids) for row in stored_rows(session, Review.id.in_(some))}
        return {(number, stored[at]["brand_id"]): _Found(stored[at], True, at in own) for number, at, _ in places}

    def _refuse_a_second_text(self, row: Row) -> None:
        title, text = row.get("title"), row.get("text")
        said = hash((title, text) if title or text else row["posted_at"])
        if self._texts.setdefault(hash((row["name_id"], row["source"].casefold(), row["external_id"])), said) != said:
            raise Conflict(
                f"Cannot import {self._table.name}: two reviews have the id {row['external_id']!r}. {_NOT_IDS}"
            )

    def _note_a_known_id(self, row: Row, holder: Row | Sketch, names: Names) -> None:
        if _RUNNING_NUMBER.fullmatch(row["external_id"]):
            new = sketch(row, self._market, names)
            old = holder if isinstance(holder, Sketch) else sketch(holder, self._market, names)
            new = new if "rating" in row else new._replace(rating=old.rating)
            is_borne_out = _bear_out_an_id(new, old) or _bear_out_an_id(new, old.swapped())
            self._numbers[is_borne_out] += 1
            if not (is_borne_out or self._stranger):
                self._stranger = f"{new.identity.id!r} of {new.identity.brand!r}"


def _by_id(pairs: Pairs, arriving: Iterable[Sketch], stored: Iterable[Sketch]) -> Pairs:
    """Where the content shows that a file's ids are stored under another source, they find its edited reviews too."""
    if 2 * sum(new.has_id and new.identity.id == old.identity.id for new, old in pairs) <= len(pairs):
        return []
    paired = {each.identity for pair in pairs for each in pair}
    new, old = (
        {each.identity.id: each for each in side if each.identity not in paired and _is_telling(each.identity.id)}
        for side in (arriving, stored)
    )
    return [(each, old[id]) for id, each in new.items() if id in old]


def _is_telling(id: str) -> bool:
    return is_unique(id) and not is_made_up(id) and not _RUNNING_NUMBER.fullmatch(id)


def _by_link(reviews: Iterable[Sketch]) -> dict[str, Identity]:
    """A link that several have is a page's, and names none of them."""
    named = [(id, each.identity) for each in reviews if is_unique(id := id_in_link(each.url) or "")]
    counts = Counter(id for id, _ in named)
    return {id: identity for id, identity in named if counts[id] == 1}


def _bear_out_an_id(new: Sketch, old: Sketch) -> bool:
    short, long = sorted((new.opening, old.opening), key=len)
    has_its_words = bool(short) and short in long and (is_long(short) or new.day == old.day)
    return has_its_words or new.is_a_version_of(old)


def _mark(identity: Identity) -> int:
    """The same before and after a new brand is stored."""
    return hash((plain_key(identity.brand), identity.source, identity.id))
