"""Turn one table's rows into checked reviews, accounting for every row."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, tzinfo
from typing import Any

from service.base import limits
from service.base.errors import Invalid
from service.base.json_text import Spelt
from service.base.spreadsheet import unguarded
from service.intake.imports import attributes, names
from service.intake.imports.columns import lay_out
from service.intake.imports.dates import read_date
from service.intake.imports.files import blaming
from service.intake.imports.metrics import PREFIX, read_number
from service.intake.imports.options import FIELDS, ImportOptions
from service.intake.imports.ratings import Rating, likely_scale, read_rating, read_verdict
from service.intake.imports.schemas import RejectedRow
from service.intake.imports.tables import Table, too_many_rejected
from service.records.brands import plain_key
from service.records.scale import Scale
from service.records.validation import NewReview, OffTheScale, ReviewChecker
from service.results.reviews import ReviewOut

_TELLING_LENGTH = 30  # characters: a scraper's whole text may already hold its pros and cons
_NOT_IN_EVERY_EXPORT = {"metrics", "copy_of", "passages", "problems", "language", "attributes"}
_EXAMPLES = {"metrics": '{"refund": 12.5}', "attributes": '{"version": "5.2"}'}
_A_DATE = re.compile(r"[1-9]\d{3}|\d/\d")  # 0000-00-00 is a database's "never"
# A few ratings far off the scale are typing errors. More mean that the file has another scale.
_OFF_SCALE_ROWS, _OFF_SCALE_SHARE = 3, 0.02


class RowParser:
    def __init__(self, table: Table, options: ImportOptions, scale: Scale, zone: tzinfo) -> None:
        """`zone` is the market's."""
        self._constants, self.scale = options.constants, scale
        # brandtide's own export must come back to the letter, so nothing in it is tidied.
        self.is_own_export = is_own_export = set(table.headers) >= ReviewOut.model_fields.keys() - _NOT_IN_EVERY_EXPORT
        self._clean = _tidied if not is_own_export else unguarded if table.is_csv else str
        self.layout = lay_out(table, options, scale, zone, is_own_export=is_own_export)
        self._places = {field: [each.place for each in columns] for field, columns in self.layout.columns.items()}
        self._left_out = {field: None for field, headers in options.columns.items() if not headers and field in FIELDS}
        self.attribute_fields = list(filter(attributes.is_of_attributes, self._places | options.columns))
        marking = ({} if header in self.attribute_fields else names.marks(header) for header in table.headers)
        self._marks = [(at, marks) for at, marks in enumerate(marking) if marks]
        self._taken_down = frozenset() if is_own_export else names.TAKEN_DOWN

    def fields(self, cells: Sequence[str]) -> dict[str, Any]:
        for at, marks in self._marks:
            if reason := marks.get("*" if _A_DATE.search(cells[at]) else cells[at].strip().casefold()):
                raise Invalid(f"it is marked as {reason}")
        fields: dict[str, Any] = {field: self._clean(cells[places[0]]) for field, places in self._places.items()}
        if len(text := fields.get("text", "")) < _TELLING_LENGTH and text.casefold() in self._taken_down:
            raise Invalid("it is marked as deleted")
        for at in self._places.get("text", ())[1:]:
            more = self._clean(cells[at])
            is_repeated = more == fields["text"] or (len(more) > _TELLING_LENGTH and more in fields["text"])
            if more and more.casefold() not in names.NOTHINGS and not is_repeated:
                fields["text"] = f"{fields['text']}\n\n{more}".lstrip()
        if not fields["posted_at"]:
            raise Invalid("posted_at: the date is missing")
        fields["posted_at"] = self._moment(fields["posted_at"])
        cell = fields.get("rating", "")
        rating = read_verdict(cell, self.scale) if self.layout.has_verdicts else read_rating(cell)
        if rating and rating.out_of not in (None, self.scale.high):
            reason = f"rating: {fields['rating'][:40]!r} is not on the scale {self.scale}"
            raise OffTheScale(reason, rating=rating.value, out_of=rating.out_of)
        metrics = _json_object("metrics", fields.pop("metrics", ""))
        for field, mark in self.layout.decimal_marks.items():
            if (
                number := read_number(field, fields.pop(field), mark, self.layout.columns[field][0].marks.unit)
            ) is not None:
                metrics[field.removeprefix(PREFIX)] = number
        # A field without a column stays as it is stored, unless the user has left it out.
        numbers: dict[str, Any] = {"rating": rating and rating.value} if "rating" in fields else {}
        numbers |= {"metrics": metrics or None} if self.layout.decimal_marks or "metrics" in self._places else {}
        named = {attributes.WHOLE: self._take_attributes(fields, cells)} if self.attribute_fields else {}
        return fields | numbers | named | self._left_out | self._constants

    def _take_attributes(self, fields: dict[str, Any], cells: Sequence[str]) -> dict[str, object]:
        found = _json_object(attributes.WHOLE, fields.pop(attributes.WHOLE, ""))
        for field in (field for field in self.attribute_fields if field != attributes.WHOLE):
            name = field.removeprefix(attributes.PREFIX)
            if field not in self._places:
                found.pop(name, None)
            elif value := attributes.read_value(
                name, cells[self._places[field][0]], fields.pop(field), is_own_export=self.is_own_export
            ):
                found[name] = value
        return found

    def _moment(self, cell: str) -> datetime:
        moment, zone = read_date(cell, self.layout.date_order or "dmy", self.layout.zones), self.layout.zone
        # Another zone would move it to the day before. In UTC, a midnight that is spelled out is a real time.
        is_a_bare_day = moment.time() == time() and (zone is not UTC or ":" not in cell)
        return moment if moment.tzinfo or not zone or is_a_bare_day else moment.replace(tzinfo=zone)


class ParsedReviews:
    """Iterate for the accepted reviews, each with its row's number. `rejected` is complete after that."""

    def __init__(self, table: Table, parser: RowParser, checker: ReviewChecker) -> None:
        self._table, self._parser, self._checker = table, parser, checker
        self.rejected: list[RejectedRow] = []

    def __iter__(self) -> Iterator[tuple[int, NewReview]]:
        with blaming(self._table.name):
            yield from self._reviews()

    def _reviews(self) -> Iterator[tuple[int, NewReview]]:
        twins, off_scale = Counter[int](), _OffScale()
        for row in self._table.rows():
            try:
                if row.fault:
                    raise Invalid(row.fault)
                review = self._checker.accept(self._parser.fields(row.cells))
            except Invalid as reason:
                self.rejected.append(RejectedRow(self._table.name, row.number, str(reason)))
                if isinstance(reason, OffTheScale):
                    off_scale.note(self.rejected[-1], **reason.details)
                if len(self.rejected) > limits.REJECTED_ROWS:
                    off_scale.check()
                    raise too_many_rejected(row.number, str(reason)) from None
                continue
            if review.rating is not None:
                off_scale.others[review.rating] += 1
            review.id = review.id or _content_id(review, twins)
            yield row.number, review
        off_scale.check()
        if len(self.rejected) == self._parser.layout.rows:
            raise Invalid(f"no row is acceptable ({_example(self.rejected[0])})")


class _OffScale:
    def __init__(self) -> None:
        self._rows: list[RejectedRow] = []
        self._ratings: list[Rating] = []
        self.others = Counter[float]()  # the ratings on the scale

    def note(self, row: RejectedRow, rating: float, out_of: float | None = None) -> None:
        self._rows.append(row)
        self._ratings.append(Rating(rating, out_of))

    def check(self) -> None:
        count, others = len(self._rows), self.others.total()
        is_plausible = any(0 <= rating.value <= 10 for rating in self._ratings)
        if count >= _OFF_SCALE_SHARE * (count + others) and (
            count >= _OFF_SCALE_ROWS or is_plausible or count > others
        ):
            raise Invalid(
                f"{count:,} of its ratings {'is' if count == 1 else 'are'} off the scale ({_example(self._rows[0])}). "
                + self._advice()
            )

    def _advice(self) -> str:
        """A wider scale lets any numbers in, so it is named only where they look like ratings on it."""
        otherwise = "If they are no ratings but counts, such as votes, give --column rating= to leave them out"
        if not (scale := likely_scale([*self._ratings, *map(Rating, self.others.elements())])):
            return f"They fit no one usual scale. {otherwise}. If they are ratings, mend them or name their scale"
        if {rating.value for rating in self._ratings} == {0} and scale.high > 1:
            return f"If 0 means no rating, empty those cells. If it is the lowest rating, give --scale {scale}"
        return f"If all its rows are on the scale {scale}, give --scale {scale}. {otherwise}"


def _tidied(cell: str) -> str:
    cell = cell.strip().replace("\r\n", "\n").replace("\r", "\n")
    return "" if len(cell) < 100 and cell.casefold() in names.FILLERS else cell


def _json_object(field: str, cell: str) -> dict[str, object]:
    if not cell:
        return {}
    with suppress(ValueError, RecursionError):
        if len(cell) <= limits.TEXT_CHARACTERS and isinstance(found := json.loads(cell, parse_float=Spelt), dict):
            return found
    raise Invalid(f"{field}: must be a JSON object, such as {_EXAMPLES[field]}")


def _content_id(review: NewReview, twins: Counter[int]) -> str:
    """Make an id from the content and a count, so that twins stay two and a second import adds nothing."""
    content = review.rating, review.title, review.text, review.product, review.category, review.url
    digest = hashlib.blake2b(json.dumps([review.posted_at.isoformat(), *content]).encode(), digest_size=12).hexdigest()
    twin = hash((plain_key(review.brand), review.source, digest))
    twins[twin] += 1
    return f"{digest}-{twins[twin]}"


def _example(row: RejectedRow) -> str:
    return f"row {row.row}, {row.reason}"
