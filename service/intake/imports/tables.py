"""What every format is read into: named columns, and rows of text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple, TypeVar

from service.base import limits
from service.base.errors import Invalid
from service.base.json_text import Spelt

_Line = TypeVar("_Line")


class Row(NamedTuple):
    number: int  # as a spreadsheet or an editor numbers it, or its place in a JSON list
    cells: list[str]  # one for each header
    fault: str | None = None  # why the cells cannot be trusted


@dataclass(frozen=True)
class Table:
    name: str
    headers: list[str]
    rows: Callable[[], Iterator[Row]]
    is_csv: bool = False
    notes: list[str] = field(default_factory=list)
    part: str = ""  # its name within an archive or a workbook
    full_headers: list[str] = field(default_factory=list)  # with any prefix that was taken off `headers`
    digest: int = 0  # the same whenever the same bytes are read, with whatever options


class NumberCell(str):
    """A cell that was a number with decimals. JSON keeps how it was `written`, as in 5.0, and a workbook does not."""

    written: str | None


def as_cell(value: object) -> str:
    """Spell a typed value as a CSV file would have it."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # pandas writes NaN for a missing value
        return ""
    if not isinstance(value, float | Decimal):
        return str(value)
    cell = NumberCell(int(value) if -(2**63) < value < 2**63 and value == int(value) else value)
    cell.written = str(value) if isinstance(value, Spelt | Decimal) else None
    return cell


def check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise Invalid(f"it has more columns than the limit of {limits.COLUMNS:,}")


def check_row(characters: int, values: int) -> None:
    if characters > limits.LINE_CHARACTERS or values > limits.JSON_VALUES:
        raise Invalid(
            f"a row is over the limit of {limits.LINE_CHARACTERS:,} characters or {limits.JSON_VALUES:,} values"
        )


def numbered(lines: Iterable[_Line], is_filled: Callable[[_Line], object]) -> Iterator[tuple[int, _Line]]:
    """Pass over the empty lines, and number the others from 1."""
    last = 0
    for number, line in enumerate(lines, start=1):
        if line and is_filled(line):
            yield (last := number), line
        elif number - last > limits.EMPTY_ROWS:
            raise Invalid(f"after row {last} it has more empty rows than the limit of {limits.EMPTY_ROWS:,}")


def too_many_rejected(number: int, reason: str) -> Invalid:
    return Invalid(f"over {limits.REJECTED_ROWS:,} rows are not acceptable (row {number}, {reason})")
