"""Stop an import whose ids would overwrite other reviews, or would store the same ones twice."""

from collections.abc import Mapping, Sequence
from pathlib import Path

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
_TELLING_LENGTH = 20  # characters: two people may well write a shorter text on one day


class IdClashes:
    def __init__(self, names: Mapping[str, Brand], calendar: Calendar) -> None:
        self._names, self._calendar = names, calendar
        self._seen: dict[tuple[str, str | None, str | None], tuple[Path, Content]] = {}
        self._begun: set[Path] = set()

    def check(self, session: Session, path: Path, batch: Sequence[NewReview]) -> None:
        of_known_brands = []
        for review in batch:
            key, content = brand_key(review.brand), Content.of(review, self._calendar)
            holder, earlier = self._seen.setdefault((key, review.source, review.id), (path, content))
            if not content.could_be_edit_of(earlier):
                raise _clash(
                    path, review, f"an earlier row of {holder}", _NOT_IDS if holder == path else _ANOTHER_SOURCE
                )
            if key in self._names:
                of_known_brands.append((review, (Identity.of(review, self._names[key]), content)))
        rows = [row for _, row in of_known_brands]
        stored = find_stored(session, rows, list(self._names.values()))
        for review, (identity, content) in of_known_brands:
            if identity in stored and not content.could_be_edit_of(stored[identity].content):
                raise _clash(path, review, "a stored review", _ANOTHER_SOURCE)
        if path not in self._begun:
            self._begun.add(path)
            _refuse_copies(session, path, rows, stored)


def _refuse_copies(
    session: Session, path: Path, rows: Sequence[tuple[Identity, Content]], found: Mapping[Identity, Stored]
) -> None:
    """A file's first batch is enough to show that it was imported before, under other ids."""
    telling = [(identity, content) for identity, content in rows if content.text_length >= _TELLING_LENGTH]
    new = {(who.name_id, who.source, what.posted_at, what.text_digest) for who, what in telling if who not in found}
    query = select(Review.name_id, Review.source, Review.posted_at, Review.text_digest).where(
        Review.name_id.in_({key[0] for key in new}), Review.posted_at.in_({key[2] for key in new})
    )
    if len(new.intersection(map(tuple, session.execute(query)))) >= max(3, len(telling) / 2):
        raise Conflict(
            f"Cannot import {path}: its reviews are already stored under other ids, most likely by an import with "
            "other columns, and would count twice. Use the same columns, or import into a new market."
        )


def _clash(path: Path, review: NewReview, holder: str, advice: str) -> Conflict:
    return Conflict(
        f"Cannot import {path}: the id {review.id!r} of {review.brand!r} belongs to {holder}, "
        f"with another date and no text in common. {advice}"
    )
