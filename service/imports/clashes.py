"""Stop an import whose ids would overwrite other reviews, or would store the same ones twice."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.brands.names import brand_key
from service.brands.tables import Brand
from service.errors import Conflict
from service.reviews.rows import Content, Identity, Stored, find_stored
from service.reviews.schemas import NewReview
from service.reviews.tables import Review
from service.slices.calendar import Calendar

_ANOTHER_SOURCE = "If the file is from another source, import it with --source NAME."
_NOT_IDS = "If its ids do not identify reviews, leave them out with --column id="
_HASHES = 1 << 32
_TELLING_LENGTH = 20  # characters: two people may well write a shorter text in one slice


class IdClashes:
    def __init__(self, names: Mapping[str, Brand], calendar: Calendar) -> None:
        self._names, self._calendar = names, calendar
        self._seen: dict[int, int] = {}  # hashes, since a file may have millions of rows
        self._files: list[str] = []

    def check(self, session: Session, file: str, batch: Sequence[NewReview], *, has_own_ids: bool) -> None:
        is_first_batch = self._files[-1:] != [file]
        self._files += [file] * is_first_batch
        rows = []
        for review in batch:
            key, content = brand_key(review.brand), Content.of(review, self._calendar)
            if has_own_ids:
                self._check_earlier_rows(review, content)
            if key in self._names:
                rows.append((Identity.of(review, self._names[key]), content))
        stored = find_stored(session, rows, list(self._names.values()))
        brands = {name.id: name.name for name in self._names.values()}
        for identity, content in rows:
            if identity in stored and not content.could_be_edit_of(stored[identity].content):
                raise _clash(file, identity.external_id, brands[identity.name_id], "a stored review", _ANOTHER_SOURCE)
        if is_first_batch:
            _refuse_copies(session, file, rows, stored)

    def _check_earlier_rows(self, review: NewReview, content: Content) -> None:
        """Apply `could_be_edit_of` to hashes."""
        file = len(self._files) - 1
        ours = file, hash(content.posted_at) % _HASHES, hash(content.text_digest) % _HASHES
        packed = (ours[0] * _HASHES + ours[1]) * _HASHES + ours[2]
        rest, text = divmod(
            self._seen.setdefault(hash((brand_key(review.brand), review.source, review.id)), packed), _HASHES
        )
        holder, moment = divmod(rest, _HASHES)
        if moment != ours[1] and not (content.text_length and text == ours[2]):
            advice = _NOT_IDS if holder == file else _ANOTHER_SOURCE
            raise _clash(self._files[file], review.id, review.brand, f"an earlier row of {self._files[holder]}", advice)


def _refuse_copies(
    session: Session, file: str, rows: Sequence[tuple[Identity, Content]], found: Mapping[Identity, Stored]
) -> None:
    """A file's first batch is enough to show that it was imported before, under other ids.

    Slices are compared rather than times, since a spreadsheet drops seconds and zones when it saves a file.
    """
    telling = [(identity, content) for identity, content in rows if content.text_length >= _TELLING_LENGTH]
    new = {(who.name_id, who.source, what.slice, what.text_digest) for who, what in telling if who not in found}
    columns = Review.name_id, Review.source, Review.slice, Review.text_digest
    query = select(*columns).where(*(columns[at].in_({key[at] for key in new}) for at in (0, 2, 3)))
    if len(new.intersection(map(tuple, session.execute(query)))) >= max(3, len(telling) / 2):
        raise Conflict(
            f"Cannot import {file}: its reviews are already stored under other ids, most likely from another copy of "
            "it or with other columns, and would count twice. Import that copy again, or use a new market."
        )


def _clash(file: str, given_id: str | None, brand: str, holder: str, advice: str) -> Conflict:
    return Conflict(
        f"Cannot import {file}: the id {given_id!r} of {brand!r} belongs to {holder}, "
        f"with another date and no text in common. {advice}"
    )
