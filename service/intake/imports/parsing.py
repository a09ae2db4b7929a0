"""Turn one table's rows into checked reviews, accounting for every row."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import Any

from service.base import limits
from service.base.errors import Invalid
from service.base.spreadsheet import unguarded
from service.intake.imports import names
from service.intake.imports.columns import lay_out
from service.intake.imports.dates import read_date
from service.intake.imports.files import blaming
from service.intake.imports.metrics import PREFIX, read_json_metrics, read_number
from service.intake.imports.options import ImportOptions
from service.intake.imports.ratings import read_rating
from service.intake.imports.schemas import RejectedRow
from service.intake.imports.tables import Table
from service.records.brands import brand_key
from service.records.scale import Scale
from service.records.validation import NewReview, OffTheScale, ReviewChecker
from service.results.reviews import ReviewOut

_TELLING_LENGTH = 30  # characters: a scraper's whole text may already hold its pros and cons
# A few ratings far off the scale are typing errors. More mean that the file has another scale.
_OFF_SCALE_ROWS, _OFF_SCALE_SHARE = 3, 0.02


class RowParser:
    def __init__(self, table: Table, options: ImportOptions, scale: Scale) -> None:
        self._constants, self.scale = options.constants, scale
        # brandtide's own export must come back to the letter, so nothing in it is tidied.
        is_own_export = set(table.headers) >= ReviewOut.model_fields.keys() - {"metrics"}
        self._clean = _tidied if not is_own_export else unguarded if table.is_csv else str
        self.layout = lay_out(table, options, is_own_export=is_own_export)
        self._places = {field: [each.place for each in columns] for field, columns in self.layout.columns.items()}
        self._is_utc = "utc" in names.words_of(self.layout.columns["posted_at"][0].header)
        self._spam = [(at, marks) for at, marks in enumerate(map(names.spam_marks, table.headers)) if marks]

    def fields(self, cells: Sequence[str]) -> dict[str, Any]:
        if any(cells[at].strip().casefold() in marks for at, marks in self._spam):
            raise Invalid("it is marked as spam")
        fields: dict[str, Any] = {field: self._clean(cells[places[0]]) for field, places in self._places.items()}
        for at in self._places.get("text", ())[1:]:
            more = self._clean(cells[at])
            is_repeated = more == fields["text"] or (len(more) > _TELLING_LENGTH and more in fields["text"])
            if more and more.casefold() not in names.NOTHINGS and not is_repeated:
                fields["text"] = f"{fields['text']}\n\n{more}".lstrip()
        if not fields["posted_at"]:
            raise Invalid("posted_at: the date is missing")
        moment = read_date(fields["posted_at"], self.layout.date_order)
        fields["posted_at"] = moment.replace(tzinfo=UTC) if self._is_utc and not moment.tzinfo else moment
        rating = read_rating(fields.get("rating", ""))
        if rating and rating.out_of not in (None, self.scale.high):
            reason = f"rating: {fields['rating'][:40]!r} is not on the scale {self.scale}"
            raise OffTheScale(reason, rating=rating.value, out_of=rating.out_of)
        metrics = dict(read_json_metrics(fields.pop("metrics", "")))
        for field, mark in self.layout.decimal_marks.items():
            if (number := read_number(field, fields.pop(field), mark)) is not None:
                metrics[field.removeprefix(PREFIX)] = number
        return fields | {"rating": rating and rating.value, "metrics": metrics or None} | self._constants


class ParsedReviews:
    """Iterate for the accepted reviews. `rejected` is complete after that."""

    def __init__(self, table: Table, parser: RowParser, checker: ReviewChecker) -> None:
        self._table, self._parser, self._checker = table, parser, checker
        self.rejected: list[RejectedRow] = []

    def __iter__(self) -> Iterator[NewReview]:
        with blaming(self._table.name):
            yield from self._reviews()

    def _reviews(self) -> Iterator[NewReview]:
        twins, off_scale, rated = Counter[int](), _OffScale(self._parser.scale), 0
        for row in self._table.rows():
            try:
                if row.fault:
                    raise Invalid(row.fault)
                review = self._checker.accept(self._parser.fields(row.cells))
            except Invalid as reason:
                self._reject(RejectedRow(self._table.name, row.number, str(reason)))
                if isinstance(reason, OffTheScale):
                    off_scale.note(self.rejected[-1], **reason.details)
                continue
            rated += review.rating is not None
            review.id = review.id or _content_id(review, twins)
            yield review
        off_scale.check(rated)
        if len(self.rejected) == self._parser.layout.rows:
            raise Invalid(f"no row is acceptable ({_example(self.rejected[0])})")

    def _reject(self, row: RejectedRow) -> None:
        self.rejected.append(row)
        if len(self.rejected) > limits.REJECTED_ROWS:
            advice = ". If it has another scale, give --scale" if "scale" in row.reason else ""
            raise Invalid(f"over {limits.REJECTED_ROWS:,} rows are not acceptable ({_example(row)}){advice}")


class _OffScale:
    def __init__(self, scale: Scale) -> None:
        self._rows: list[RejectedRow] = []
        self._plausible, self._likely = False, scale

    def note(self, row: RejectedRow, rating: float, out_of: float | None = None) -> None:
        self._rows.append(row)
        self._plausible |= 0 <= rating <= 10
        usual = next((top for top in (5, 10, 100) if top >= rating), rating)
        self._likely = Scale(min(self._likely.low, rating), out_of or max(self._likely.high, usual))

    def check(self, on_the_scale: int) -> None:
        count = len(self._rows)
        if count >= _OFF_SCALE_SHARE * (count + on_the_scale) and (
            count >= _OFF_SCALE_ROWS or self._plausible or count > on_the_scale
        ):
            raise Invalid(
                f"{count:,} of its ratings {'is' if count == 1 else 'are'} off the scale ({_example(self._rows[0])}). "
                f"Give the file's own scale, as in --scale {self._likely}"
            )


def _tidied(cell: str) -> str:
    cell = cell.strip().replace("\r\n", "\n").replace("\r", "\n")
    return "" if len(cell) < 100 and cell.casefold() in names.FILLERS else cell


def _content_id(review: NewReview, twins: Counter[int]) -> str:
    """Make an id from the content and a count, so that twins stay two and a second import adds nothing."""
    content = review.rating, review.title, review.text, review.product, review.category, review.url
    digest = hashlib.blake2b(json.dumps([review.posted_at.isoformat(), *content]).encode(), digest_size=12).hexdigest()
    twin = hash((brand_key(review.brand), review.source, digest))
    twins[twin] += 1
    return f"{digest}-{twins[twin]}"


def _example(row: RejectedRow) -> str:
    return f"row {row.row}, {row.reason}"
