"""Stop an import whose ids would overwrite other reviews, or whose files hold the same ones under other ids."""

import re
import struct
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from service.base.bulk import Row
from service.base.errors import Conflict
from service.intake.imports.identity import TELLING_LENGTH, Match
from service.intake.imports.times_of_day import TimesOfDay
from service.records.copies import is_made_up
from service.records.validation import NewReview

_NOT_IDS = "If its ids do not identify reviews, leave them out with --column id="
_EDITS_OR_OTHERS = (
    "If these are edits, import an export that has the unchanged reviews too, or post them to the API: "
    "another source or no ids would count them twice. "
    f"If they are other reviews, from another site, give --source NAME. {_NOT_IDS}"
)
_UNIQUE_ID_LENGTH = 12  # characters: two sites may well both give out a shorter id
_EDITED_SHARE = 0.1  # of an export of new and changed rows
_KEPT_WORDS = 0.75  # of the shorter text, for the other to be a version of it
_NUMBERED = re.compile(r"\D*(\d+)")
# An id's first row: its file's place, and hashes of its moment and its text. Packed, since there may be millions.
_FIRST_ROW = struct.Struct("=III")


class _Doubt(NamedTuple):
    """A row with a known id and another text."""

    given_id: str
    brand: str
    holder: str  # what else has the id
    same_moment: datetime | None


class IdClashes:
    """Show it each table's batches in turn, and call `conclude` after each table."""

    def __init__(self) -> None:
        self._first_rows: dict[int, bytes] = {}  # by a hash of brand, source and id
        self._files: list[str] = []
        self._first_ids: dict[int, str] = {}  # of each file's first texts
        self._rows, self._alike, self._doubts = 0, 0, list[_Doubt]()

    def check(self, file: str, batch: Sequence[NewReview], rows: Sequence[Row], matches: Sequence[Match]) -> None:
        if not self._rows:  # the first batch is enough to show that a file is a copy
            self._files.append(file)
            self._refuse_a_copy_of_another_file(file, rows)
        self._rows += len(rows)
        for review, row, match in zip(batch, rows, matches, strict=True):
            if not is_made_up(row["external_id"]):
                self._check_earlier_rows(review.brand, row)
                if (old := match.stored) and match.by_id:
                    same_moment = old["posted_at"] == row["posted_at"]
                    self._note(row, review.brand, "a stored review", _is_alike(old, row), same_moment)
                elif old:  # by its place in this very file
                    self._alike += 1

    def conclude(self, times: TimesOfDay) -> None:
        """An id with another text is an edit if most of the file's known ids are alike, or chance explains it badly."""
        unlike = [each for each in self._doubts if not (each.same_moment and times.is_real(each.same_moment))]
        if len(unlike) > self._alike + len(self._doubts) - len(unlike):
            are_few = len(unlike) <= _EDITED_SHARE * self._rows
            for given_id, brand, holder, _ in unlike:
                if self._may_be_a_row_number(given_id) or not (are_few or len(given_id) >= _UNIQUE_ID_LENGTH):
                    raise _clash(self._files[-1], given_id, brand, holder, _EDITS_OR_OTHERS)
        self._rows, self._alike, self._doubts = 0, 0, []

    def _may_be_a_row_number(self, given_id: str) -> bool:
        numbered = _NUMBERED.fullmatch(given_id)
        return numbered is not None and int(numbered[1]) <= self._rows

    def _note(self, row: Row, brand: str, holder: str, is_alike: bool, same_moment: bool) -> None:
        if is_alike:
            self._alike += 1
        else:
            self._doubts.append(_Doubt(row["external_id"], brand, holder, row["posted_at"] if same_moment else None))

    def _check_earlier_rows(self, brand: str, row: Row) -> None:
        """Another file may hold an edit. Within one file, an id has one text."""
        file, moment = len(self._files) - 1, _short_hash(row["posted_at"])
        text = _short_hash((row.get("title"), row.get("text")))
        identity = hash((row["name_id"], row["source"].casefold(), row["external_id"]))
        first_row = self._first_rows.setdefault(identity, _FIRST_ROW.pack(file, moment, text))
        first_file, first_moment, first_text = _FIRST_ROW.unpack(first_row)
        same_text = text == first_text and (bool(_text(row)) or moment == first_moment)
        holder = f"an earlier row of {self._files[first_file]}"
        if first_file != file:
            self._note(row, brand, holder, same_text, moment == first_moment)
        elif not same_text:
            raise _clash(self._files[file], row["external_id"], brand, holder, _NOT_IDS)

    def _refuse_a_copy_of_another_file(self, file: str, rows: Sequence[Row]) -> None:
        # Days rather than times, since a spreadsheet drops the seconds when it saves a file.
        ids = {
            hash((row["name_id"], row["source"], row["posted_at"].date(), _text(row))): row["external_id"]
            for row in rows
            if len(_text(row)) >= TELLING_LENGTH
        }
        if sum(self._first_ids.get(key, given) != given for key, given in ids.items()) >= max(3, len(ids) / 2):
            raise Conflict(f"Cannot import {file}: an earlier file has its reviews under other ids. Give only one.")
        self._first_ids |= ids


def _is_alike(old: Row, new: Row) -> bool:
    """Say whether they have one text, or one date and much the same content."""
    if _text(new) and _text(old) == _text(new):
        return True
    if old["posted_at"] != new["posted_at"]:
        return False
    words, others = (set(re.findall(r"\w+", _text(row).casefold())) for row in (old, new))
    if not (words and others):
        return bool(new.get("rating", old["rating"]) == old["rating"])
    return len(words & others) >= _KEPT_WORDS * min(len(words), len(others))


def _short_hash(value: object) -> int:
    return hash(value) & 0xFFFF_FFFF


def _text(row: Row) -> str:
    return str(row.get("text") or row.get("title") or "")


def _clash(file: str, given_id: str, brand: str, holder: str, advice: str) -> Conflict:
    return Conflict(
        f"Cannot import {file}: the id {given_id!r} of {brand!r} belongs to {holder}, "
        f"which is another review by its date or its text. {advice}"
    )
