"""Stop an import whose ids would overwrite other reviews, or whose files hold the same ones under other ids."""

from collections.abc import Sequence

from service.base.bulk import Row
from service.base.errors import Conflict
from service.intake.imports.identity import TELLING_LENGTH, Match
from service.records.copies import is_made_up
from service.records.validation import NewReview

_ANOTHER_SOURCE = "If the file is from another site, import it with --source NAME."
_NOT_IDS = "If its ids do not identify reviews, leave them out with --column id="
_HASHES = 1 << 32
_UNIQUE_ID_LENGTH = 12  # characters: two sites may well both give out a shorter id


class IdClashes:
    """Show it each table's batches in turn, and call `conclude` after each table."""

    def __init__(self) -> None:
        self._seen: dict[int, int] = {}  # hashes, since a file may have millions of rows
        self._files: list[str] = []
        self._first_ids: dict[int, str] = {}  # of each file's first texts
        self._is_first_batch, self._alike = True, 0
        self._unlike: list[tuple[str, str, str]] = []  # an id, its brand, and what else has it

    def check(self, file: str, batch: Sequence[NewReview], rows: Sequence[Row], matches: Sequence[Match]) -> None:
        if self._is_first_batch:  # enough to show that a file is a copy
            self._files.append(file)
            self._refuse_a_copy_of_another_file(file, rows)
        self._is_first_batch = False
        for review, row, match in zip(batch, rows, matches, strict=True):
            if not is_made_up(row["external_id"]):
                self._check_earlier_rows(review.brand, row)
                if match.stored and match.by_id:
                    old = match.stored
                    is_alike = old["posted_at"] == row["posted_at"] or (bool(_text(row)) and _text(old) == _text(row))
                    self._note(is_alike, row, review.brand, "a stored review")

    def conclude(self) -> None:
        """An id with another date and another text is an edit, if most of the file's known ids are alike."""
        unlike = self._unlike
        if len(unlike) > self._alike and (len(unlike) >= 3 or any(len(each[0]) < _UNIQUE_ID_LENGTH for each in unlike)):
            raise _clash(self._files[-1], *unlike[0], _ANOTHER_SOURCE)
        self._is_first_batch, self._alike, self._unlike = True, 0, []

    def _note(self, is_alike: bool, row: Row, brand: str, holder: str) -> None:
        self._alike += is_alike
        self._unlike += [] if is_alike else [(row["external_id"], brand, holder)]

    def _check_earlier_rows(self, brand: str, row: Row) -> None:
        """Another file may hold an edit. Within one file, an id has one text."""
        file, moment = len(self._files) - 1, hash(row["posted_at"]) % _HASHES
        text = hash((row.get("title"), row.get("text"))) % _HASHES
        identity = hash((row["name_id"], row["source"].casefold(), row["external_id"]))
        rest, first_text = divmod(self._seen.setdefault(identity, (file * _HASHES + moment) * _HASHES + text), _HASHES)
        holder, first_moment = divmod(rest, _HASHES)
        same_text = text == first_text and (bool(_text(row)) or moment == first_moment)
        where = f"an earlier row of {self._files[holder]}"
        if holder != file:
            self._note(same_text or moment == first_moment, row, brand, where)
        elif not same_text:
            raise _clash(self._files[file], row["external_id"], brand, where, _NOT_IDS)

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


def _text(row: Row) -> str:
    return str(row.get("text") or row.get("title") or "")


def _clash(file: str, given_id: str, brand: str, holder: str, advice: str) -> Conflict:
    return Conflict(
        f"Cannot import {file}: the id {given_id!r} of {brand!r} belongs to {holder}, "
        f"which is another review by its date or its text. {advice}"
    )
