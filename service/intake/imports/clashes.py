"""Stop an import whose ids would overwrite other reviews, or would store the same ones twice."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.base.errors import Conflict
from service.records.brands import Brand, brand_key
from service.records.calendar import Calendar
from service.records.identity import Content, Identity, Stored, find_stored
from service.records.reviews import Review
from service.records.validation import NewReview

_ANOTHER_SOURCE = "If the file is from another source, import it with --source NAME."
_NOT_IDS = "If its ids do not identify reviews, leave them out with --column id="
_HASHES = 1 << 32
_TELLING_LENGTH = 20  # characters: two people may well write a shorter text on one day


class IdClashes:
    def __init__(self, names: Mapping[str, Brand], calendar: Calendar) -> None:
        self._names, self._calendar = names, calendar
        self._seen: dict[int, int] = {}  # hashes, since a file may have millions of rows
        self._files: list[str] = []
        self._first_ids: dict[int, str | None] = {}  # of each file's first texts

    def check(self, session: Session, file: str, batch: Sequence[NewReview], *, has_own_ids: bool) -> None:
        is_first_batch = self._files[-1:] != [file]
        self._files += [file] * is_first_batch
        contents = [Content.of(review, self._calendar) for review in batch]
        rows = []
        for review, content in zip(batch, contents, strict=True):
            if has_own_ids:
                self._check_earlier_rows(review, content)
            if name := self._names.get(brand_key(review.brand)):
                rows.append((Identity.of(review, name), content))
        stored = find_stored(session, rows, list(self._names.values()))
        brands = {name.id: name.name for name in self._names.values()}
        for identity, content in rows:
            if identity in stored and not content.could_be_edit_of(stored[identity].content):
                raise _clash(file, identity.external_id, brands[identity.name_id], "a stored review", _ANOTHER_SOURCE)
        if is_first_batch:  # enough to show that a file is a copy
            _refuse_stored_copies(session, file, rows, stored)
            self._refuse_a_copy_of_another_file(file, batch, contents)

    def _check_earlier_rows(self, review: NewReview, content: Content) -> None:
        """Another file may hold an edit, as `could_be_edit_of` has it. Within one file, an id has one text."""
        file, moment, text = (
            len(self._files) - 1,
            hash(content.posted_at) % _HASHES,
            hash(content.text_digest) % _HASHES,
        )
        identity = hash((brand_key(review.brand), review.source, review.id))
        rest, first_text = divmod(self._seen.setdefault(identity, (file * _HASHES + moment) * _HASHES + text), _HASHES)
        holder, first_moment = divmod(rest, _HASHES)
        same_text = text == first_text and (content.text_length > 0 or moment == first_moment)
        if not same_text and (holder == file or moment != first_moment):
            advice = _NOT_IDS if holder == file else _ANOTHER_SOURCE
            raise _clash(self._files[file], review.id, review.brand, f"an earlier row of {self._files[holder]}", advice)

    def _refuse_a_copy_of_another_file(
        self, file: str, batch: Sequence[NewReview], contents: Sequence[Content]
    ) -> None:
        ids = {
            hash((brand_key(review.brand), review.source, *_gist(content.posted_at, content.text_digest))): review.id
            for review, content in zip(batch, contents, strict=True)
            if content.text_length >= _TELLING_LENGTH
        }
        if _are_most(sum(self._first_ids.get(key, given) != given for key, given in ids.items()), len(ids)):
            raise Conflict(f"Cannot import {file}: an earlier file has its reviews under other ids. Give only one.")
        self._first_ids |= ids


def _refuse_stored_copies(
    session: Session, file: str, rows: Sequence[tuple[Identity, Content]], found: Mapping[Identity, Stored]
) -> None:
    telling = [(identity, content) for identity, content in rows if content.text_length >= _TELLING_LENGTH]
    new = [(who, what) for who, what in telling if who not in found]
    query = select(Review.name_id, Review.source, Review.posted_at, Review.text_digest).where(
        Review.name_id.in_({who.name_id for who, _ in new}),
        Review.text_digest.in_({what.text_digest for _, what in new}),
    )
    stored = {(name, source, *_gist(moment, digest)) for name, source, moment, digest in session.execute(query)}
    copies = stored & {(who.name_id, who.source, *_gist(what.posted_at, what.text_digest)) for who, what in new}
    if _are_most(len(copies), len(telling)):
        raise Conflict(
            f"Cannot import {file}: its reviews are already stored under other ids, most likely from another copy of "
            "it or with other columns, and would count twice. Import that copy again, or use a new market."
        )


def _gist(posted_at: datetime, text_digest: bytes) -> tuple[date, bytes]:
    """Compare days rather than times, since a spreadsheet drops the seconds when it saves a file."""
    return posted_at.date(), text_digest


def _are_most(copies: int, of: int) -> bool:
    return copies >= max(3, of / 2)


def _clash(file: str, given_id: str | None, brand: str, holder: str, advice: str) -> Conflict:
    return Conflict(
        f"Cannot import {file}: the id {given_id!r} of {brand!r} belongs to {holder}, "
        f"which is another review by its date or its text. {advice}"
    )
