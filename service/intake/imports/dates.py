"""Dates as files spell them. A column has one order of day and month."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Literal

import dateparser
from dateutil import parser

from service.base.errors import Invalid
from service.intake.imports import zones

DateOrder = Literal["dmy", "mdy"]

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?", re.ASCII)
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./ -]) ?(\d\d?)(?:\2 ?|, ?)(\d{4}|\d\d)(?![\d:])", re.ASCII)
_PLAIN_ISO = re.compile(r"\d{4}-\d\d-(\d\d)(?:[T ][\d:.+-]+Z?)?", re.ASCII)  # which has no zone's label
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4}) ?[-./年년] ?(\d\d?) ?[-./月월] ?(\d\d?)(?!\d)")
_MONTH_BY_NAME = re.compile(
    r"(?<![\d:])(\d\d?)(?:\.|er|º)?[ -]*(?:de )?([^\W\d_]{3,12})\.?[ -]+(?:de )?(\d{4}|\d\d(?![\d:]))"
)
_DAY_BESIDE_A_MONTH = re.compile(
    r"(?i)(?<!\d)\d\d?(st|nd|rd|th)?[ -]*(of )?{0}|{0}[a-z]*[ .-]*\d\d?(?!\d)".format(
        "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    )
)
_TIME = re.compile(r"(?i)(?<![\d.])(\d\d?)[:.](\d\d)(?!\d)|(?<!\d)(?<!\d[h:. -])(1[0-2]|0?[1-9])(?= ?[ap]\.?m\b)")
_HALVES = {"AM": re.compile("오전|上午|午前"), "PM": re.compile("오후|下午|午後")}  # which stand before the time
_LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "id", "sv", "da", "nb", "pl", "tr", "ru"]
_SERIAL_EPOCH = datetime.fromisoformat("1899-12-30")
_SERIALS = range(10_000, 100_000)  # the years 1927 to 2173
_LONGEST = 200  # characters
_MOST_LABELS = 1_000
_STAND_INS = datetime.fromisoformat("1904-01-01"), datetime.fromisoformat("1908-03-02")


def read_date(cell: str, order: DateOrder, labels: Mapping[str, tzinfo] = zones.USUAL) -> datetime:
    """`labels` are the zones that the cell's column names."""
    try:
        moment = _read(cell, order)
        moment.utcoffset()  # dateutil lets an offset of over a day pass
    except (ValueError, OverflowError):
        raise Invalid(f"posted_at: {cell[:40]!r} is not a date with a day, a month and a year") from None
    if labels and not (moment.tzinfo or _PLAIN_ISO.fullmatch(cell)) and (label := zones.label_in(cell)):
        return moment.replace(tzinfo=labels.get(label))
    return moment


@lru_cache(maxsize=8192)
def _read(cell: str, order: DateOrder) -> datetime:
    if len(cell) > _LONGEST:
        raise ValueError
    cell = unicodedata.normalize("NFKC", cell)
    if _NUMBER.fullmatch(cell) and not (len(cell) == len("YYYYMMDD") and cell.isdecimal()):
        return _from_number(float(cell.replace(",", ".")))
    with suppress(ValueError):
        return datetime.fromisoformat(cell)
    if spelled := _in_iso_order(cell, order):
        return _parse(spelled, _STAND_INS[0])
    # dateutil fills in what is missing, so "5 months ago" and "April 2026" would pass for dates.
    first, second = (_parse(cell, stand_in) for stand_in in _STAND_INS)
    if first != second or not _DAY_BESIDE_A_MONTH.search(cell):
        raise ValueError
    return first


def _from_number(number: float) -> datetime:
    if int(number) in _SERIALS:
        return _SERIAL_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 1e3, 1e6):
        if 1e8 <= number / per_second < 1e10:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError


def _in_iso_order(cell: str, order: DateOrder) -> str | None:
    """Rewrite a date that dateutil might take in another order, or whose month it does not know. Keep its time."""
    parts: tuple[int | str, ...]
    if match := _YEAR_FIRST.search(cell):
        parts = match.groups()
    elif match := _DAY_AND_MONTH.search(cell):
        parts = match.group(4, 3, 1) if order == "dmy" else match.group(4, 1, 3)
    elif (match := _MONTH_BY_NAME.search(cell)) and (month := month_named(match[2])):
        parts = match[3], month, match[1]
    else:
        return None
    year, month, day = map(int, parts)
    year += 0 if len(str(parts[0])) > 2 else 2000 if year < 70 else 1900
    rest = f"{cell[: match.start()]} {cell[match.end() :]}"
    time = f"{at[1] or at[3]}:{at[2] or 0:0>2}{rest[at.end() :]}" if (at := _TIME.search(rest)) else ""
    half = next((half for half, words in _HALVES.items() if time and words.search(rest)), "")
    return f"{date(year, month, day)} {time} {half}"


@lru_cache(maxsize=1024)
def month_named(word: str) -> int | None:
    found = dateparser.parse(
        f"15 {word} 2020", languages=_LANGUAGES, settings={"PARSERS": ["absolute-time"], "STRICT_PARSING": True}
    )
    return found.month if found and (found.year, found.day) == (2020, 15) else None


def _parse(text: str, stand_in: datetime) -> datetime:
    # dateutil reads GMT+2 as POSIX does, two hours behind, and takes a zone's label for the machine's own.
    text = re.sub(r"(:\d\d(?: ?[AP]M)? ?)(?![AP]M)[A-Z]{2,5}(?=[+-]\d)|(?:GMT|UTC) ?(?=[+-]\d)", r"\1", text)
    return parser.parse(text, default=stand_in, fuzzy=True, tzinfos=lambda _, seconds: seconds)


@dataclass
class DateEvidence:
    """What a column's cells show of the order of day and month, with an example of each kind, and of zones."""

    proofs: dict[DateOrder, str] = field(default_factory=dict)
    ambiguous: str | None = None
    dotted: bool = False
    latest_iso_day: int = 0
    labels: dict[str, None] = field(default_factory=dict)  # of zones

    def note(self, cells: Iterable[str]) -> None:
        for cell in cells:
            if match := _PLAIN_ISO.fullmatch(cell):
                self.latest_iso_day = max(self.latest_iso_day, int(match[1]))
                continue
            if len(self.labels) < _MOST_LABELS and (label := zones.label_in(cell[:_LONGEST])):
                self.labels[label] = None
            if match := _YEAR_FIRST.search(cell[:_LONGEST]):
                self.latest_iso_day = max(self.latest_iso_day, int(match[3]))
            elif match := _DAY_AND_MONTH.search(cell[:_LONGEST]):
                first, second = int(match[1]), int(match[3])
                if 12 < first <= 31 and second <= 12:
                    self.proofs.setdefault("dmy", match[0])
                elif 12 < second <= 31 and first <= 12:
                    self.proofs.setdefault("mdy", match[0])
                elif first != second and first <= 12 and not self.ambiguous:
                    self.ambiguous, self.dotted = match[0], match[2] == "."

    def order(
        self, given: DateOrder | None, elsewhere: Iterable["DateEvidence"], earlier: DateOrder | None
    ) -> DateOrder | None:
        """What this column leaves open is decided by the file's other dates, and then by its `earlier` order."""
        if given and self.proofs and given not in self.proofs:
            raise Invalid(f"--date-order {given} does not fit its date {next(iter(self.proofs.values()))!r}")
        if given:
            return given
        if len(self.proofs) > 1:
            raise Invalid(
                f"its dates come in two orders, as {self.proofs['dmy']!r} and {self.proofs['mdy']!r} show. "
                "Write them in one order, or import each kind as a file of its own"
            )
        if self.proofs and not self.ambiguous and 0 < self.latest_iso_day <= 12:
            raise Invalid(
                f"a spreadsheet seems to have swapped day and month where it could, and left the rest as text, such "
                f"as {next(iter(self.proofs.values()))!r}. Import the original file. "
                f"If none was swapped, give --date-order {next(iter(self.proofs))}"
            )
        shown = set(self.proofs) or {order for other in elsewhere for order in other.proofs}
        if len(shown) == 1:
            return shown.pop()
        if self.ambiguous and not (earlier or self.dotted):  # dots go with the day first
            raise Invalid(
                f"its dates, such as {self.ambiguous!r}, could have the day or the month first. "
                "Give --date-order dmy or --date-order mdy"
            )
        return earlier
