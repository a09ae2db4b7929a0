"""Which of a table's columns feed which of a review's fields."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from service.base.errors import Invalid
from service.intake.imports import metrics, names
from service.intake.imports.dates import DateOrder, read_date
from service.intake.imports.options import FIELDS, ImportOptions
from service.intake.imports.profiles import ColumnProfile, profile_columns
from service.intake.imports.ratings import read_rating
from service.intake.imports.tables import Table

_URL = re.compile(r"\s*(https?://|www\.)", re.IGNORECASE)
_ROUNDED_BY_A_SPREADSHEET = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_PROSE_WORDS = 5
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")
_HEADERS_SHOWN = 30


@dataclass(frozen=True)
class Layout:
    columns: dict[str, list[ColumnProfile]]  # by field; only `text` takes several
    date_order: DateOrder
    decimal_marks: dict[str, metrics.DecimalMark]  # by metric's field
    rows: int
    notes: list[str]


def lay_out(table: Table, options: ImportOptions, *, is_own_export: bool) -> Layout:
    chosen = {field: [_place(table, name) for name in given] for field, given in options.columns.items()}
    for at, header in enumerate(table.headers):
        if header.startswith(metrics.PREFIX) or (header == "metrics" and is_own_export):
            chosen.setdefault(header, [at])
    dates = {at for at, header in enumerate(table.headers) if names.rank("posted_at", header) is not None}
    numbers = {field: places[0] for field, places in chosen.items() if places and field.startswith(metrics.PREFIX)}
    columns, rows = profile_columns(table, dates.union(chosen.get("posted_at", ())), numbers.values())
    if not rows:
        raise Invalid("it has no rows")
    matcher = _Matcher(columns, {field: [columns[at] for at in places] for field, places in chosen.items()})
    wanted = [field for field in FIELDS if field not in chosen and field not in options.constants]
    try:
        matcher.match(wanted, trusting=is_own_export)
        found = {field: taken for field, taken in matcher.found.items() if taken and field not in options.constants}
        _check_enough(found, options, columns)
        if "text" in wanted:
            _check_the_text(found.get("text", []), columns, matcher.unused())
        order = found["posted_at"][0].dates.order(options.date_order, (column.dates for column in columns))
        marks = {field: columns[at].marks.mark(options.decimal_mark) for field, at in numbers.items()}
    except Invalid as error:
        mapping = {field: [column.header for column in taken] for field, taken in matcher.found.items()}
        raise Invalid(str(error), headers=table.headers, columns=mapping) from None
    return Layout(found, order, marks, rows, matcher.notes)


class _Matcher:
    def __init__(self, columns: Sequence[ColumnProfile], chosen: dict[str, list[ColumnProfile]]) -> None:
        self._columns, self.found = columns, chosen
        self.notes: list[str] = []

    def unused(self) -> list[ColumnProfile]:
        taken = {column.place for columns in self.found.values() for column in columns}
        return [column for column in self._columns if column.place not in taken]

    def match(self, fields: Sequence[str], *, trusting: bool) -> None:
        # A file with `posted_at` was written for brandtide, so its fields' own names mean what they say.
        is_native = any(names.plain(column.header) == "postedat" for column in self._columns)
        for field in fields:
            own = [column for column in self.unused() if names.plain(column.header) == names.plain(field)]
            if own and (trusting or (is_native and field != "source")):
                self.found[field] = [_only_one(field, own)]
            else:
                self.found[field] = self._best(field)
        if "text" in fields:
            self.found["text"] += self._best("pros") + self._best("cons")

    def _best(self, field: str) -> list[ColumnProfile]:
        ranks = {column.place: names.rank(field, column.header) for column in self.unused()}
        ranked = sorted((rank, place) for place, rank in ranks.items() if rank is not None)
        for _, equals in groupby(ranked, lambda pair: pair[0]):
            if fitting := [self._columns[at] for _, at in equals if self._fits(field, self._columns[at])]:
                return [_only_one(field, fitting)]
        # With nothing better, a well-named column is taken, so that each row says what is wrong with its cell.
        named = (self._columns[at] for _, at in ranked if names.known_as(self._columns[at].header))
        return [column for column in named if column.filled][:1] if field in ("posted_at", "rating") else []

    def _fits(self, field: str, column: ColumnProfile) -> bool:
        if not column.filled:
            return False
        if field == "id" and column.counts_rows and "review" not in names.plain(column.header):
            self.notes.append(f"{column.header!r} only numbers the rows, so reviews are known by their content.")
            return False
        # A scraper's `title` may be that of the page, and its `product rating` the product's average.
        kinds = len(set(column.sample))
        if field == "title" and names.plain(column.header) == "title" and kinds <= len(column.sample) / 10:
            return False
        if field == "rating" and not names.known_as(column.header) and kinds == 1 < column.filled:
            return False
        if field == "text" and names.known_as(column.header) and any(map(_is_prose, column.sample)):
            return True
        tests: dict[str, Callable[[str], object]] = {
            "posted_at": _days,
            "rating": lambda cell: [read_rating(cell)],
            "source": lambda cell: not _URL.match(cell),
            "url": _URL.match,
            "id": lambda cell: not _ROUNDED_BY_A_SPREADSHEET.fullmatch(cell),
            "pros": _has_letters,
            "cons": _has_letters,
            "text": _has_letters if names.known_as(column.header) else _is_prose,
        }
        return field not in tests or column.mostly(tests[field])


def _only_one(field: str, columns: list[ColumnProfile]) -> ColumnProfile:
    """Empty or agreeing columns are no conflict."""
    columns = [column for column in columns if column.filled] or columns[:1]
    if len({_meaning(field, column) for column in columns}) > 1:
        headers = [column.header for column in columns]
        name = columns[0].place + 1 if len(set(map(names.plain, headers))) == 1 else headers[0]
        raise Invalid(
            f"its columns {' and '.join(map(repr, headers))} could each be the {field}, and they differ. "
            f"Choose one, as in --column '{field}={name}'"
        )
    return columns[0]


def _meaning(field: str, column: ColumnProfile) -> object:
    """One date or rating can be spelled in many ways."""
    try:
        if field == "posted_at":
            return column.filled, *(min(_days(cell), key=lambda day: (day.day, day)) for cell in column.sample)
        if field == "rating":
            return column.filled, *(rating and rating.value for rating in map(read_rating, column.sample))
    except Invalid:
        pass
    return column.digest


def _days(cell: str) -> list[date]:
    """Return the day that the cell is in each order, or raise Invalid if it is one in neither."""
    days = []
    for order in _ORDERS:
        try:
            days.append(read_date(cell, order).date())
        except Invalid:
            if order == _ORDERS[-1] and not days:
                raise
    return days


def _has_letters(cell: str) -> bool:
    return not re.fullmatch(r"[-\d.,/ ]+|true|false", cell, re.IGNORECASE)


def _is_prose(cell: str) -> bool:
    return len(cell.split()) >= _PROSE_WORDS


def _place(table: Table, name: str) -> int:
    """Find the column that the user means, by its header or by its position from 1."""
    for spell in (str, names.plain):
        places = [at for at, header in enumerate(table.headers) if spell(header) == spell(name) != ""]
        if len(places) > 1:
            raise Invalid(f"{len(places)} columns are named {name!r}. Give a position instead, such as {places[0] + 1}")
        if places:
            return places[0]
    if name.isdecimal() and len(name) < 10 and 1 <= int(name) <= len(table.headers):
        return int(name) - 1
    raise Invalid(f"it has no column {name!r}. {_listing(table.headers)}", headers=table.headers)


def _check_enough(
    found: dict[str, list[ColumnProfile]], options: ImportOptions, columns: Sequence[ColumnProfile]
) -> None:
    listing, missing = _listing([column.header for column in columns]), []
    if "brand" not in found and "brand" not in options.constants:
        missing.append("the brand (give --brand NAME, or --column brand=HEADER)")
    if "posted_at" not in found:
        missing.append("the date (give --column posted_at=HEADER)")
    if found.keys().isdisjoint(("rating", "text", "title")):
        missing.append("a rating or a text (give --column rating=HEADER or text=HEADER)")
    if missing:
        advice = "" if found else ". If that is no header but a review, give positions, as in --column text=3"
        raise Invalid(f"it has no column for {', nor for '.join(missing)}. {listing}{advice}")


def _check_the_text(
    taken: Sequence[ColumnProfile], columns: Sequence[ColumnProfile], unused: Sequence[ColumnProfile]
) -> None:
    """Without a column by a sure name for the text, no other that holds sentences may be passed over."""
    sure = any((names.known_as(column.header) or ("",))[0] in ("text", "pros", "cons") for column in columns)
    unclaimed = (column for column in unused if not names.is_about_something_else(column.header))
    if not sure and (prose := next((column for column in unclaimed if column.mostly(_is_prose)), None)):
        rival = f", as {taken[0].header!r} does" if taken else ""
        raise Invalid(
            f"it has no column by a known name for the text, but {prose.header!r} holds sentences{rival}. "
            f"Give --column 'text={prose.header or prose.place + 1}', or --column text= to store no text"
        )


def _listing(headers: Sequence[str]) -> str:
    return f"Its columns are {', '.join(repr(header[:40]) for header in headers[:_HEADERS_SHOWN])}"
