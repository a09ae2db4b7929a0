"""Find each field's column, by its name and by what its cells hold."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from itertools import groupby

from service.base.errors import Invalid
from service.intake.imports import names
from service.intake.imports.dates import DateOrder, read_date
from service.intake.imports.profiles import ColumnProfile
from service.intake.imports.ratings import Rating, is_verdict, likely_scale, read_rating, read_verdict
from service.records.scale import Scale

_URL = re.compile(r"\s*(https?://|www\.)", re.IGNORECASE)
_ROUNDED_BY_A_SPREADSHEET = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_PROSE_WORDS = 5
_LABEL_WORDS = 7  # as in "Rated 4 out of 5 by me"
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")


class Matcher:
    def __init__(self, columns: Sequence[ColumnProfile], chosen: dict[str, list[ColumnProfile]], scale: Scale) -> None:
        self._columns, self.found, self._scale = columns, chosen, scale
        self._places = [column for column in columns if names.plain(column.header) in names.PLACES]
        # A file with `posted_at` was written for brandtide, so its fields' own names mean what they say.
        self.is_native = any(names.plain(column.header) == "postedat" for column in columns)
        self.notes: list[str] = []

    def unused(self) -> list[ColumnProfile]:
        taken = {column.place for columns in self.found.values() for column in columns}
        return [column for column in self._columns if column.place not in taken]

    def possible_brands(self) -> list[ColumnProfile]:
        """Return the unused columns that may tell brands apart, the likeliest first."""
        unused = self.unused()
        named = [column for column in unused if names.rank("brand", column.header) is not None]
        places = [column for column in self._places if column in unused]
        return named + list(filter(self._names_a_place, unused)) + places + list(filter(_repeats_names, unused))

    def match(self, fields: Sequence[str], *, trusting: bool) -> None:
        for field in fields:
            own = [column for column in self.unused() if names.plain(column.header) == names.plain(field)]
            if own and (trusting or (self.is_native and field != "source")):
                self.found[field] = [self._only_one(field, own)]
            else:
                self.found[field] = self._best(field)
            if field == "brand" and not self.found[field]:
                self.found[field] = sorted(filter(self._names_a_place, self.unused()), key=lambda each: -each.kinds)[:1]
            if field == "rating" and not self.found[field]:
                self.found[field] = self._best("verdict")
        if "text" in fields:
            overall = (column for column in self.unused() if names.plain(column.header) == "overall")
            self.found["text"] = self.found["text"] or [column for column in overall if _holds_prose(column)][:1]
            self.found["text"] += self._best("pros") + self._best("cons")

    def _best(self, field: str) -> list[ColumnProfile]:
        ranks = {column.place: names.rank(field, column.header) for column in self.unused()}
        ranked = sorted((rank, place) for place, rank in ranks.items() if rank is not None)
        for _, equals in groupby(ranked, lambda pair: pair[0]):
            if fitting := [self._columns[at] for _, at in equals if self._fits(field, self._columns[at])]:
                return [self._only_one(field, fitting)]
        # With nothing better, a well-named column is taken, so that each row says what is wrong with its cell.
        named = (self._columns[at] for _, at in ranked if names.known_as(self._columns[at].header))
        if field == "rating":
            named = (column for column in named if not _holds_prose(column) and not self._counts_votes(column))
        return [column for column in named if column.filled][:1] if field in ("posted_at", "rating") else []

    def _only_one(self, field: str, columns: list[ColumnProfile]) -> ColumnProfile:
        """Empty or agreeing columns are no conflict."""
        columns = [column for column in columns if column.filled] or columns[:1]
        if len({_meaning(field, column) for column in columns}) > 1:
            rivals = " and ".join(repr(names.shown(column.header)) for column in columns)
            option = names.as_option(field, columns[0].place, [column.header for column in self._columns])
            raise Invalid(
                f"its columns {rivals} could each be the {field}, and they differ. Choose one, as in {option}"
            )
        return columns[0]

    def _names_a_place(self, column: ColumnProfile) -> bool:
        is_a_name = names.plain(column.header) in names.PLACE_NAMES and 3 * column.kinds <= 2 * len(column.sample)
        return is_a_name and any(map(column.goes_with, self._places))

    def _counts_votes(self, column: ColumnProfile) -> bool:
        """Only where it is sure. A column that may be on another scale is taken, and the user is asked."""
        if names.plain(column.header) != "score":
            return False
        values = [rating.value for rating in _ratings(column) if not self._scale.holds(rating.value)]
        is_of_a_forum = any(names.plain(other.header) in names.FORUMS for other in self._columns)
        if votes := is_of_a_forum or (self._fit_no_scale(column) and not 0 <= min(values) <= max(values) <= 100):
            note = f"{column.header!r} seems to count votes, so it is not the rating."
            self.notes += [note] * (note not in self.notes)
        return votes

    def _fit_no_scale(self, column: ColumnProfile) -> bool:
        ratings = _ratings(column)
        off = {rating.value for rating in ratings if not self._scale.holds(rating.value)}
        return len(off) >= 3 and not likely_scale(ratings)

    def _identifies_something_else(self, column: ColumnProfile) -> bool:
        """A place's or a product's id stays while the reviews change. A repeated page repeats those too."""
        own = (each for each in self._columns if (names.known_as(each.header) or ("",))[0] in ("posted_at", "text"))
        return any(other.kinds >= 3 * column.kinds for other in own) and column.filled > column.kinds

    def _fits(self, field: str, column: ColumnProfile) -> bool:
        if not column.filled:
            return False
        if field == "id" and column.counts_rows and "review" not in names.plain(column.header):
            self.notes.append(f"{column.header!r} only numbers the rows, so reviews are known by their content.")
            return False
        if field == "id" and self._identifies_something_else(column):
            self.notes.append(f"{column.header!r} is the same for many reviews, so it is not their id.")
            return False
        # A scraper's `title` may be that of the page, and its `product rating` the product's average.
        if field == "title" and names.plain(column.header) == "title":
            return column.kinds > len(column.sample) / 10 and not self._names_a_place(column)
        if field == "rating":
            if not names.known_as(column.header) and column.kinds == 1 < column.filled:
                return False
            if _holds_prose(column) or self._counts_votes(column) or self._fit_no_scale(column):
                return False
        if field == "text" and names.known_as(column.header) and any(map(is_prose, column.sample)):
            return True
        tests: dict[str, Callable[[str], object]] = {
            "posted_at": _days,
            "rating": lambda cell: [read_rating(cell)],
            "verdict": lambda cell: read_verdict(cell, self._scale),
            "source": lambda cell: not _URL.match(cell),
            "url": _URL.match,
            "id": lambda cell: not _ROUNDED_BY_A_SPREADSHEET.fullmatch(cell),
            "pros": _has_letters,
            "cons": _has_letters,
            "text": _has_letters if names.known_as(column.header) else is_prose,
        }
        return field not in tests or column.mostly(tests[field])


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


def _ratings(column: ColumnProfile) -> list[Rating]:
    ratings = []
    for cell in column.sample:
        with suppress(Invalid):
            ratings.append(read_rating(cell))
    return list(filter(None, ratings))


def could_be_ratings(column: ColumnProfile, scale: Scale) -> bool:
    is_varied = column.kinds > 1 and not column.counts_rows
    return is_varied and column.mostly(read_rating) and all(scale.holds(each.value) for each in _ratings(column))


def holds_verdicts(column: ColumnProfile) -> bool:
    is_named_so = names.rank("verdict", column.header) is not None
    return column.mostly(is_verdict) or (is_named_so and all(each.value <= 1 for each in _ratings(column)))


def _holds_prose(column: ColumnProfile) -> bool:
    """A rating's label may be as long as a sentence, but there are few of them."""
    wordings = {re.sub(r"[\d.,]", "", cell) for cell in column.sample}
    is_varied = len(wordings) > len(column.sample) / 2 and column.mostly(lambda cell: len(cell.split()) > _LABEL_WORDS)
    return is_varied or (column.mostly(is_prose) and not column.mostly(read_rating))


def _repeats_names(column: ColumnProfile) -> bool:
    return names.plain(column.header) in names.PLACE_NAMES and 1 < column.kinds <= len(column.sample) / 3


def _has_letters(cell: str) -> bool:
    return not re.fullmatch(r"[-\d.,/ ]+|true|false", cell, re.IGNORECASE)


def is_prose(cell: str) -> bool:
    return len(cell.split()) >= _PROSE_WORDS
