"""Find the stored review, if any, that each of an import's rows is.

By id, as for a posted review; by its place, in a file that was imported before; and by its content, in a file that
holds stored reviews under other ids.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from service.base.bulk import Row, in_chunks
from service.intake.imports.times_of_day import TimesOfDay
from service.records.brands import Names
from service.records.calendar import Period
from service.records.copies import copy_key, is_made_up, is_of_a_long_text, text_key, twins_of
from service.records.imports import Import, ImportRow
from service.records.ingest import find_stored
from service.records.markets import Market
from service.records.reviews import Review, stored_rows

TELLING_LENGTH = 20  # characters: two people may well write a shorter text on one day
_LEAST_TEXTS = 3  # telling ones, to show that a file is another export of stored reviews


class Match(NamedTuple):
    stored: Row | None
    by_id: bool = False
    is_only_alike: bool = False  # it is there under another source or id of its own, and its content stays as it is


class _Unmatched(NamedTuple):
    number: int
    key: bytes
    is_telling: bool
    rating: float | None
    posted_at: datetime
    source: str
    external_id: str


class RowMatcher:
    """For one table. Show it every batch with `survey`, and call `conclude`, before it is asked to `match`."""

    def __init__(self, session: Session, market: Market, table_digest: int) -> None:
        self._market, self._digest = market, table_digest
        imports = session.scalars(select(Import).where(Import.market_id == market.id, Import.state != "undone"))
        self.earlier = [each for each in imports if table_digest in (each.tables or ())]
        self.times = TimesOfDay(market.calendar.zone)
        self._claimed: set[int] = set()  # the marks of stored reviews that rows have matched
        self._known_times = defaultdict[int, list[datetime]](list)  # by brand: the first and last of its matched rows
        self._unmatched = defaultdict[int, list[_Unmatched]](list)
        self._by_content: dict[int, int] = {}  # a row's number → its review

    def match(self, session: Session, names: Names, numbers: Sequence[int], rows: Sequence[Row]) -> list[Match]:
        by_place = self._by_place(session, numbers)
        wanted = {self._by_content[number] for number in numbers if number in self._by_content}
        by_content = {row["id"]: row for row in stored_rows(session, Review.id.in_(wanted))} if wanted else {}
        twins, matches = twins_of(session, names, list(by_content.values())), []
        for number, row, by_id in zip(numbers, rows, find_stored(session, rows, names), strict=True):
            if placed := by_place.get((number, row["brand_id"])):
                matches.append(Match(placed))
            elif by_id or not (alike := by_content.get(self._by_content.get(number))):
                matches.append(Match(by_id, by_id=by_id is not None))
            else:
                alike = next((each for each in twins.get(alike["id"], ()) if each["name_id"] == row["name_id"]), alike)
                same_source = alike["source"].casefold() == row["source"].casefold()
                has_no_id = is_made_up(alike["external_id"]) or is_made_up(row["external_id"])
                matches.append(Match(alike, is_only_alike=not (same_source and has_no_id)))
        return matches

    def survey(self, numbers: Sequence[int], rows: Sequence[Row], matches: Sequence[Match]) -> None:
        zone = self._market.calendar.zone
        self.times.note(row["posted_at"] for row in rows)
        for number, row, match in zip(numbers, rows, matches, strict=True):
            brand_id, moment = row["brand_id"], row["posted_at"]
            if match.stored:
                self._claimed.add(_mark(brand_id, match.stored["source"], match.stored["external_id"]))
                times = [*self._known_times[brand_id], moment]
                self._known_times[brand_id] = [min(times), max(times)]
            elif brand_id:
                key = copy_key(row, zone)
                is_telling = is_of_a_long_text(key) or len(row.get("text") or "") >= TELLING_LENGTH
                details = row.get("rating"), moment, sys.intern(row["source"].casefold()), row["external_id"]
                self._unmatched[brand_id].append(_Unmatched(number, key, is_telling, *details))

    def conclude(self, session: Session) -> None:
        for brand_id, rows in self._unmatched.items():
            self._match_another_export(session, brand_id, rows)
            self._match_edits(session, brand_id, [row for row in rows if row.number not in self._by_content])
        self._unmatched.clear()
        self._claimed.clear()

    def _by_place(self, session: Session, numbers: Sequence[int]) -> dict[tuple[int, int], Row]:
        if not self.earlier:
            return {}
        query = select(ImportRow.number, ImportRow.review_id).where(
            ImportRow.import_id.in_(each.id for each in self.earlier),
            ImportRow.number.between(numbers[0], numbers[-1]),
            ImportRow.table_digest == self._digest,
        )
        places = session.execute(query.order_by(ImportRow.id)).all()
        stored = {
            row["id"]: row
            for some in in_chunks(list({at for _, at in places}))
            for row in stored_rows(session, Review.id.in_(some))
        }
        return {(number, stored[at]["brand_id"]): stored[at] for number, at in places}

    def _match_another_export(self, session: Session, brand_id: int, rows: Sequence[_Unmatched]) -> None:
        """Where most telling texts are stored, so is a short one with its like on the same day, amid those."""
        if len(telling := [row for row in rows if row.is_telling]) < _LEAST_TEXTS:
            return
        around = self._around(brand_id, [row.posted_at for row in rows])
        stored = {old.id: old for old in self._unclaimed(session, *around)}
        for some in in_chunks(list({row.key for row in rows if is_of_a_long_text(row.key)})):
            twins = self._unclaimed(session, Review.copy_key.in_(some))
            stored |= {old.id: old for old in twins if old.brand_id == brand_id}
        by_gist = defaultdict(list)
        for old in stored.values():
            by_gist[self._gist(old.copy_key, old.rating, old.posted_at)].append(old)
        gists = {row.number: self._gist(row.key, row.rating, row.posted_at) for row in rows} if stored else {}
        known = [row for row in telling if gists.get(row.number) in by_gist]
        if len({gists[row.number] for row in known}) < _LEAST_TEXTS:
            return
        sources = {old.source.casefold() for row in known for old in by_gist[gists[row.number]]}
        waiting = {gist: [old for old in olds if old.source.casefold() in sources] for gist, olds in by_gist.items()}
        # A few reviews that were posted on two sites show nothing, so judge by all that those sources' dates cover.
        covered = self._period([*known, *chain.from_iterable(waiting.values())])
        if 2 * len(known) < sum(covered.holds(self._day(row.posted_at)) for row in telling):
            return
        shared = self._period(known)
        for row in rows:
            olds = waiting.get(gists[row.number], [])
            if not shared.holds(self._day(row.posted_at)):
                olds = [old for old in olds if old.posted_at == row.posted_at and self.times.is_real(row.posted_at)]
            self._claim(row, olds)

    def _match_edits(self, session: Session, brand_id: int, rows: Sequence[_Unmatched]) -> None:
        """Amid stored rows, one without an id is an edit of the review of that very moment, if the file lacks it.

        Both must be alone at that moment, and the file must hold most of what their source has stored for its period.
        """
        if not (times := self._known_times[brand_id]):
            return
        amid = [row for row in rows if is_made_up(row.external_id) and times[0] <= row.posted_at <= times[1]]
        rows_at = Counter((row.source, row.posted_at) for row in amid)
        timed = [row for row in amid if rows_at[row.source, row.posted_at] == 1 and self.times.is_real(row.posted_at)]
        if not timed:
            return
        stored_at, stored, matched = defaultdict(list), defaultdict(set), defaultdict(set)
        for old in self._stored(session, *self._around(brand_id, times)):
            if times[0] <= old.posted_at <= times[1]:
                source = old.source.casefold()
                stored_at[source, old.posted_at].append(old)
                stored[source].add(old.external_id)  # by id, since a merged brand may have one under each name
                if self._is_claimed(old):
                    matched[source].add(old.external_id)
        for row in timed:
            olds = stored_at[row.source, row.posted_at]
            ids, held = {old.external_id for old in olds}, matched[row.source]
            is_lacking = len(ids) == 1 and ids.isdisjoint(held) and is_made_up(olds[0].external_id)
            if is_lacking and 2 * len(held) > len(stored[row.source]):
                self._claim(row, olds)

    def _claim(self, row: _Unmatched, waiting: list[Any]) -> None:
        while waiting and self._is_claimed(waiting[-1]):
            waiting.pop()
        # With the same id of its own under another source, it is to be stored as a copy.
        if waiting and (waiting[-1].external_id != row.external_id or is_made_up(row.external_id)):
            self._by_content[row.number] = waiting[-1].id
            self._claimed.add(_mark(waiting[-1].brand_id, waiting[-1].source, waiting[-1].external_id))

    def _is_claimed(self, old: Any) -> bool:
        return _mark(old.brand_id, old.source, old.external_id) in self._claimed

    def _around(self, brand_id: int, moments: Sequence[datetime]) -> list[ColumnElement[bool]]:
        first, last = map(self._market.calendar.slice_at, (min(moments), max(moments)))
        return [Review.brand_id == brand_id, Review.slice.between(first, last)]

    def _stored(self, session: Session, *chosen: ColumnElement[bool]) -> list[Any]:
        query = select(Review.id, Review.brand_id, Review.copy_key, Review.rating, Review.posted_at, Review.source)
        return list(session.connection().execute(query.add_columns(Review.external_id).where(*chosen)))

    def _unclaimed(self, session: Session, *chosen: ColumnElement[bool]) -> list[Any]:
        return [old for old in self._stored(session, *chosen) if old.copy_key and not self._is_claimed(old)]

    def _gist(self, key: bytes, rating: float | None, posted_at: datetime) -> object:
        """Compare days rather than times, since a spreadsheet drops the seconds when it saves a file."""
        return key if is_of_a_long_text(key) else (text_key(key), rating, self._day(posted_at))

    def _period(self, reviews: Sequence[Any]) -> Period:
        return Period(*(self._day(end(each.posted_at for each in reviews)) for end in (min, max)))

    def _day(self, moment: datetime) -> date:
        return moment.astimezone(self._market.calendar.zone).date()


def _mark(brand_id: int, source: str, external_id: str) -> int:
    """Twins have one mark, so that they pass for one row and not for two."""
    return hash((brand_id, source.casefold(), external_id))
