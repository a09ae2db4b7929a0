"""Accepted reviews as table rows, and the stored rows that they would replace."""

import hashlib
import uuid
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple, Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.records.brands import Brand
from service.records.calendar import Calendar
from service.records.reviews import Review, whole_text
from service.records.validation import NewReview


class Content(NamedTuple):
    """All that can change in a review, with its text as a digest."""

    posted_at: datetime
    slice: date
    rating: float | None
    text_length: int
    text_digest: bytes
    product: str | None
    category: str | None
    url: str | None
    metrics: dict[str, float] | None

    @classmethod
    def of(cls, review: NewReview, calendar: Calendar) -> Self:
        moment = calendar.moment(review.posted_at).astimezone(UTC)
        digest = hashlib.blake2b(f"{review.title or ''}\0{review.text or ''}".encode(), digest_size=12).digest()
        length = len(whole_text(review.title, review.text))
        start = calendar.slice_at(moment)
        details = review.product, review.category, review.url, review.metrics or None
        return cls(moment, start, review.rating, length, digest, *details)

    def could_be_edit_of(self, other: Self) -> bool:
        """With another date and no text in common, an id most likely belongs to another review."""
        return self.posted_at == other.posted_at or (self.text_length > 0 and self.text_digest == other.text_digest)

    def is_surely(self, other: Self) -> bool:
        """Between two names of a brand, an id and a date can agree by chance."""
        return self.posted_at == other.posted_at and self.text_digest == other.text_digest


class Identity(NamedTuple):
    name_id: int
    source: str
    external_id: str

    @classmethod
    def of(cls, review: NewReview, name: Brand) -> Self:
        return cls(name.id, review.source or "", review.id or uuid.uuid4().hex)


class Stored(NamedTuple):
    id: int
    content: Content


def find_stored(
    session: Session, incoming: Sequence[tuple[Identity, Content]], names: Sequence[Brand]
) -> dict[Identity, Stored]:
    """Find the stored review, if any, that each incoming one updates. `names` are all the market's."""
    main_id = {name.id: name.main_id for name in names}
    ids_by_brand = defaultdict(set)
    for identity, _ in incoming:
        ids_by_brand[main_id[identity.name_id]].add(identity.external_id)
    stored: dict[Identity, Stored] = {}
    aliases = {brand: [name.id for name in names if name.main_id == brand] for brand in ids_by_brand}
    columns = Review.id, *(getattr(Review, field) for field in (*Identity._fields, *Content._fields))
    for brand, ids in ids_by_brand.items():
        for row in session.execute(
            select(*columns).where(Review.name_id.in_(aliases[brand]), Review.external_id.in_(ids))
        ):
            stored[Identity(*row[1:4])] = Stored(row[0], Content(*row[4:]))

    found = {identity: stored.pop(identity) for identity, _ in incoming if identity in stored}
    # After a merge, a review may come back under the brand's other name.
    for identity, content in incoming:
        for alias in aliases[main_id[identity.name_id]] if identity not in found else ():
            twin = identity._replace(name_id=alias)
            if twin in stored and content.is_surely(stored[twin].content):
                found[identity] = stored.pop(twin)
                break
    return found
