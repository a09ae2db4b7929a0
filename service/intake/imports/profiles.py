"""A first look at a whole table, since a column's meaning may hang on its last row."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from service.base import limits
from service.base.errors import Invalid
from service.intake.imports.dates import DateEvidence
from service.intake.imports.metrics import MarkEvidence
from service.intake.imports.tables import Row, Table, too_many_rejected

_CHUNK_ROWS, _CHUNK_CHARACTERS = 2000, 8_000_000
_SAMPLE = 100
_SAMPLED_CHARACTERS = 300


@dataclass
class ColumnProfile:
    place: int
    header: str
    sample: list[str] = field(default_factory=list)  # its first cells that are not empty
    head: list[str] = field(default_factory=list)  # the first rows' cells, to compare with another column's
    filled: int = 0
    digest: int = 0  # equal for columns with equal cells
    dates: DateEvidence = field(default_factory=DateEvidence)
    marks: MarkEvidence = field(default_factory=MarkEvidence)
    _numbers: list[int] | None = field(default_factory=list)  # the least, the greatest and the sum, while all are whole

    @property
    def counts_rows(self) -> bool:
        """Its cells are 1 to n, or 0 to n - 1, in any order."""
        if not self._numbers or self.filled < 2:
            return False
        least, greatest, total = self._numbers
        return least <= 1 and greatest - least + 1 == self.filled and 2 * total == (least + greatest) * self.filled

    @property
    def kinds(self) -> int:
        return len(set(self.sample))

    def goes_with(self, other: "ColumnProfile") -> bool:
        """The other's cells repeat, and each has one cell here."""
        pairs = [(theirs, mine) for theirs, mine in zip(other.head, self.head, strict=True) if theirs and mine]
        return len(set(pairs)) == len(dict(pairs)) < len(pairs)

    def mostly(self, holds: Callable[[str], object]) -> bool:
        """`holds` may also refuse a cell by raising Invalid."""
        return 2 * sum(_passes(holds, cell) for cell in self.sample) > len(self.sample)

    def note(self, cells: Sequence[str], *, may_be_dates: bool, is_metric: bool) -> None:
        stripped = tuple(map(str.strip, cells))
        filled = list(filter(None, stripped))
        self.sample += (cell[:_SAMPLED_CHARACTERS] for cell in filled[: _SAMPLE - len(self.sample)])
        self.head += (cell[:_SAMPLED_CHARACTERS] for cell in stripped[: _SAMPLE - len(self.head)])
        self.filled, self.digest = self.filled + len(filled), hash((self.digest, stripped))
        if may_be_dates:
            self.dates.note(dict.fromkeys(filled))
        if is_metric:
            self.marks.note(dict.fromkeys(filled))
        if self._numbers is not None and not all(len(cell) < 10 and cell.isdecimal() for cell in filled):
            self._numbers = None
        if self._numbers is not None and (numbers := list(map(int, filled))):
            least, greatest, total = self._numbers or (numbers[0], numbers[0], 0)
            self._numbers = [min(least, *numbers), max(greatest, *numbers), total + sum(numbers)]


def profile_columns(table: Table, dates: Collection[int], metrics: Collection[int]) -> tuple[list[ColumnProfile], int]:
    """Return the columns, and the number of rows. `dates` are searched for an order, and `metrics` for a mark."""
    columns, count, faults = [ColumnProfile(*each) for each in enumerate(table.headers)], 0, 0
    for chunk in _chunks(table.rows()):
        unfit = [row for row in chunk if row.fault or len(row.cells) - row.cells.count("") < 2]
        count, faults = count + len(chunk), faults + len(unfit)
        if faults > limits.REJECTED_ROWS:
            raise too_many_rejected(unfit[0].number, unfit[0].fault or "it has one cell, and a review needs two")
        for column, *cells in zip(columns, *(row.cells for row in chunk if not row.fault), strict=True):
            column.note(cells, may_be_dates=column.place in dates, is_metric=column.place in metrics)
    return columns, count


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk, characters = [], 0
    for row in rows:
        chunk.append(row)
        characters += sum(map(len, row.cells))
        if len(chunk) == _CHUNK_ROWS or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    yield chunk


def _passes(holds: Callable[[str], object], cell: str) -> bool:
    try:
        return bool(holds(cell))
    except Invalid:
        return False
