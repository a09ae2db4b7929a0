"""A file's own ids count only within a source. Stop an import whose ids would overwrite other reviews."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sqlalchemy.orm import Session

from service.brands.names import brand_key
from service.brands.tables import Brand
from service.errors import Conflict
from service.reviews.rows import Content, Identity, find_stored
from service.reviews.schemas import NewReview
from service.slices.calendar import Calendar

_ANOTHER_SOURCE = "If the file is from another source, import it with --source NAME."
_NOT_IDS = "If its ids do not identify reviews, leave them out with --column id="


class IdClashes:
    def __init__(self, names: Mapping[str, Brand], calendar: Calendar) -> None:
        self._names, self._calendar = names, calendar
        self._seen: dict[tuple[str, str | None, str | None], tuple[Path, Content]] = {}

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
        stored = find_stored(session, [row for _, row in of_known_brands], list(self._names.values()))
        for review, (identity, content) in of_known_brands:
            if identity in stored and not content.could_be_edit_of(stored[identity].content):
                raise _clash(path, review, "a stored review", _ANOTHER_SOURCE)


def _clash(path: Path, review: NewReview, holder: str, advice: str) -> Conflict:
    return Conflict(
        f"Cannot import {path}: the id {review.id!r} of {review.brand!r} belongs to {holder}, "
        f"with another date and another text. {advice}"
    )
