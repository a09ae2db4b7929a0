"""Work out what incoming reviews change, and store posted ones."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import compress
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from service.base.bulk import Row, insert_rows
from service.base.errors import Invalid
from service.records.brands import Brand, Names, plain_key
from service.records.calendar import Calendar
from service.records.copies import made_up_id, twins_of
from service.records.deleting import were_deleted
from service.records.identity import find_posted
from service.records.imports import AS_A_TWIN, Import, ImportRow, as_version
from service.records.markets import Market
from service.records.reviews import OF_THE_LANGUAGE, language_columns, text_columns, time_columns
from service.records.slices import has_room_for, slices_with_reviews
from service.records.validation import NewReview, ReviewChecker
from service.records.writing import ReviewWriter

_MOST_FIELDS_NAMED = 20
_AS_GIVEN = ("rating", "title", "text", "product", "category", "url", "metrics", "attributes")
_COMPARED = (*_AS_GIVEN, "posted_at", "source", "external_id", *OF_THE_LANGUAGE)
_BLANK = dict.fromkeys(_AS_GIVEN)

Outcome = Literal["created", "updated", "unchanged"]


class Rejection(BaseModel):
    index: int
    reason: str


class Receipt(BaseModel):
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    rejected: list[Rejection] = []
    ignored_fields: list[str] = Field(
        default=[],
        exclude_if=lambda names: not names,
        description="Present when reviews had fields that are not stored.",
    )


class Change(NamedTuple):
    """What one incoming review does, after those before it."""

    subject: object  # the same for all that are one review
    stored: Row | None
    before: Row | None
    after: Row

    @property
    def outcome(self) -> Outcome:
        return "created" if self.before is None else "unchanged" if self.before is self.after else "updated"


def ingest(
    session: Session, market: Market, given: Sequence[object], now: datetime, *, of_feed: Import | None = None
) -> Receipt:
    """Store the acceptable reviews, and say why each other one is not. A user's post brings back a deleted one."""
    writer, accepted, rejected = ReviewWriter(session, market, now), [], []
    slices = [] if has_room_for(session, market, len(given)) else slices_with_reviews(session, market)
    calendar = market.calendar
    checker = ReviewChecker(calendar, market.rating_scale, now, writer.names, slices)
    for index, review in enumerate(given):
        try:
            accepted.append(checker.accept(review))
        except Invalid as reason:
            rejected.append(Rejection(index=index, reason=str(reason)))
    brands, rows = [review.brand for review in accepted], [as_row(review, calendar) for review in accepted]
    add_names(writer.names, brands)
    name_rows(rows, brands, market, writer.names)
    stored = find_posted(session, market, writer.names, rows)
    if of_feed:
        were_gone = were_deleted(session, market, writer.names, [(row, None) for row in rows])
        kept = [old or not was_gone for old, was_gone in zip(stored, were_gone, strict=True)]
        rows, stored = list(compress(rows, kept)), list(compress(stored, kept))
    changes, of_twins = plan_changes(rows, stored), plan_for_twins(session, writer.names, rows, stored)
    ids = store_changes(writer, market, changes + of_twins)
    if of_feed:
        numbered = [*((0, change) for change in changes), *((AS_A_TWIN, change) for change in of_twins)]
        _record_for_a_feed(session, market, of_feed, numbered, ids)
    # What is posted no longer hangs on any import, though a file still knows it by its place.
    elif known := [ids[change.subject] for change in changes + of_twins if change.stored]:
        session.execute(update(ImportRow).where(ImportRow.review_id.in_(known)).values(created=False, before=None))
    writer.finish()
    ignored = {name for review in given if isinstance(review, dict) for name in review} - NewReview.model_fields.keys()
    return Receipt(
        **Counter[str](change.outcome for change in changes),
        rejected=rejected,
        ignored_fields=sorted(name[:50] for name in ignored if name.isprintable())[:_MOST_FIELDS_NAMED],
    )


def record_changes(
    session: Session, market: Market, place: Row, changes: Iterable[tuple[int, Change]], ids: Mapping[object, int]
) -> None:
    """Keep what undoing needs. `place` names the import and its table, and each change has its row's number."""
    history = [
        {**place, "number": number, "review_id": ids[change.subject], "created": change.before is None}
        | {"before": as_version(change.before, market) if change.before and change.outcome == "updated" else None}
        for number, change in changes
    ]
    insert_rows(session.connection(), ImportRow.__table__, history)


def _record_for_a_feed(
    session: Session, market: Market, record: Import, changes: Sequence[tuple[int, Change]], ids: Mapping[object, int]
) -> None:
    """Every poll reads some reviews again. Those need no further row where their last one already says enough."""
    rows = session.scalars(select(ImportRow).where(ImportRow.review_id.in_(ids.values())).order_by(ImportRow.id)).all()
    last = {row.review_id: row for row in rows}
    # Another feed may read the same reviews at each of its polls too.
    last_telling = {row.review_id: row for row in rows if row.import_id == record.id or row.created or row.before}

    def is_news(change: Change) -> bool:
        row = (last_telling if change.outcome == "unchanged" else last).get(ids[change.subject])
        return not (row and row.import_id == record.id and (row.created or row.before or change.outcome == "unchanged"))

    place = {"import_id": record.id, "table_digest": record.feed_id}
    record_changes(session, market, place, (each for each in changes if is_news(each[1])), ids)


def add_names(names: Names, brands: Iterable[str]) -> list[Brand]:
    return [names.add(brand) for brand in dict.fromkeys(brands) if not names.find(brand)]


def as_row(review: NewReview, calendar: Calendar) -> dict[str, Any]:
    """Return the columns that the review gives, but for those of `name_rows`."""
    values, row = vars(review), time_columns(review.posted_at, calendar)
    for field in review.model_fields_set.intersection(_AS_GIVEN):
        row[field] = values[field]
    row["source"], row["external_id"] = review.source or "", review.id or made_up_id(os.urandom(16))
    if review.language:
        row["language"], row["language_is_sure"] = review.language, True
    return row


def name_rows(rows: Sequence[dict[str, Any]], brands: Sequence[str], market: Market, names: Names) -> None:
    """Give each row its market and brand. A brand that is not stored stands as its key."""
    columns = {}
    for brand in set(brands):
        name = names.find(brand)
        name_id = name.name_id if name else plain_key(brand)
        columns[brand] = {"market_id": market.id, "name_id": name_id, "brand_id": name and name.main_id}
    for row, brand in zip(rows, brands, strict=True):
        row |= columns[brand]


def plan_changes(rows: Sequence[Row], stored: Sequence[Row | None]) -> list[Change]:
    """A field that a review leaves out stays as it is stored."""
    changes, latest = [], dict[object, Row]()
    for row, old in zip(rows, stored, strict=True):
        subject = old["id"] if old else (row["name_id"], row["source"].casefold(), row["external_id"])
        before = latest.get(subject, old)
        after = {**(before or _BLANK), **row}
        after["metrics"], after["attributes"] = after["metrics"] or None, after["attributes"] or None
        if before:
            after["name_id"] = before["name_id"]
            if before["source"].casefold() == row["source"].casefold():
                after["source"] = before["source"]
        is_same = before and all(before[name] == after[name] for name in _COMPARED)
        latest[subject] = before if before and is_same else _with_text_columns(after, row, before)
        changes.append(Change(subject, old, before, latest[subject]))
    return changes


def _with_text_columns(after: dict[str, Any], given: Row, before: Row | None) -> Row:
    """A language that was posted stays for as long as its text."""
    after |= text_columns(after["title"], after["text"])
    is_same_text = before and before["text_digest"] == after["text_digest"] and before["language_is_sure"]
    if not ("language" in given or is_same_text):
        after |= language_columns(after["title"], after["text"])
    return after


def plan_for_twins(session: Session, names: Names, rows: Sequence[Row], stored: Sequence[Row | None]) -> list[Change]:
    """What comes for a review also comes for its twins, unless they have rows of their own."""
    known = {old["id"]: old for old in stored if old}
    twins = twins_of(session, names, list(known.values()))
    pairs = [
        (row, twin)
        for row, old in zip(rows, stored, strict=True)
        if old
        for twin in twins.get(old["id"], ())
        if twin["id"] not in known
    ]
    return plan_changes([row for row, _ in pairs], [twin for _, twin in pairs])


def store_changes(writer: ReviewWriter, market: Market, changes: Sequence[Change]) -> dict[object, int]:
    """Return the id of each subject's row."""
    last = {change.subject: change for change in changes}
    written = {
        subject: (change.stored, change.after) for subject, change in last.items() if change.after is not change.stored
    }
    market.reviews_written += sum(change.outcome != "unchanged" for change in changes)
    ids = {subject: change.stored["id"] for subject, change in last.items() if change.stored}
    return ids | dict(zip(written, writer.write(list(written.values())), strict=True))
