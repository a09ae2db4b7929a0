"""Tables from CSV files and workbooks, whose header may lie below a title."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, dropwhile, islice, pairwise, takewhile
from typing import Any

from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect

from service.base import limits
from service.base.errors import Invalid
from service.intake.imports.binary_files import decode_workbook
from service.intake.imports.files import File, as_text, lines_of
from service.intake.imports.headers import find_header
from service.intake.imports.names import Chosen, fields_named, look_like_reviews
from service.intake.imports.tables import Row, Table, as_cell, check_row, check_width, numbered

_HEADER_WITHIN = 30  # rows that are not empty
_WHOLE_ROWS_BEFORE = 10
_DIALECT_SAMPLE = 50_000  # characters
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n])"?[,;\t ]*[\r\n]', re.IGNORECASE)
# The sniffer would also try ' as the quote and \ as an escape, which no export has and many reviews hold.
_DIALECTS = [SimpleDialect(delimiter, quote, "") for delimiter in ",;\t|" for quote in ('"', "")]
_SWALLOWED_ROW = re.compile(r"\n[^\n\t]*\w\t\w")

_Lines = Callable[[], Iterator[list[str]]]


def csv_table(file: File, encoding: str, chosen: Chosen) -> Table:
    with as_text(file, encoding) as text:
        delimiter = _delimiter(text.read(_DIALECT_SAMPLE), chosen)
    lines = partial(_csv_lines, file, encoding, delimiter)
    quoted = delimiter != "\t" or _quotes_are_syntax(lines(quoted=True))
    return replace(_table(file.name, partial(lines, quoted=quoted), chosen), is_csv=True)


def workbook_tables(file: File, chosen: Chosen) -> list[Table]:
    """Return the visible sheets."""
    decoded = decode_workbook(file)
    sheets = dict(_sheet_starts(decoded))
    return [
        _table(f"{file.name}: {name}" if len(sheets) > 1 else file.name, partial(_sheet_lines, decoded, start), chosen)
        for name, start in sheets.items()
    ]


def sheets_of_reviews(tables: list[Table], chosen: Chosen, notes: list[str]) -> list[Table]:
    """Return those that have a header, or the first if none has."""
    wanted = [table for table in tables if look_like_reviews(table.headers, chosen)] or tables[:1]
    # A sheet of dates and ratings beside one with texts is most often its summary.
    wanted = [table for table in wanted if fields_named(table.headers, chosen) & {"text", "pros"}] or wanted
    notes += [
        f"{table.name} does not seem to hold reviews, and was left out." for table in tables if table not in wanted
    ]
    return wanted


def _delimiter(sample: str, chosen: Chosen) -> str:
    """Take the one that shows a header, and among equals the one that makes the most regular rows."""
    if declared := _SEPARATOR_LINE.match(sample):
        return declared[1]
    whole_lines = sample if len(sample) < _DIALECT_SAMPLE else sample.rpartition("\n")[0] or sample
    possible = [dialect for dialect in _DIALECTS if str(dialect.delimiter) in whole_lines]
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(whole_lines.replace("\0", ""), possible)
    top = whole_lines.splitlines()[:_HEADER_WITHIN]

    def merit(dialect: SimpleDialect) -> tuple[int, float]:
        named = (len(fields_named(line.split(dialect.delimiter), chosen)) for line in top)
        return max(1, *named), scores[dialect].Q or 0

    return str(max(possible, key=merit, default=_DIALECTS[0]).delimiter)


def _quotes_are_syntax(lines: Iterator[list[str]]) -> bool:
    """Amazon's TSV files quote nothing. Read as if they did, a text that opens with a quote swallows the next rows."""
    try:
        return not any(
            len(cells) != len(before) or cell.count("\t") >= min(len(cells) - 1, 2)  # else a text has a tab of its own
            for before, cells in pairwise(chain([[]], lines))
            for cell in cells
            if "\n" in cell and _SWALLOWED_ROW.search(cell)
        )
    except Invalid:
        return False


def _csv_lines(file: File, encoding: str, delimiter: str, *, quoted: bool) -> Iterator[list[str]]:
    dialect: dict[str, Any] = {"delimiter": delimiter, "quoting": csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE}
    csv.field_size_limit(limits.LINE_CHARACTERS)  # so that an overlong text costs its row, not the file
    done = characters = separators = 0

    def measured(lines: Iterator[str]) -> Iterator[str]:
        nonlocal characters, separators
        for line in lines:  # a row may take many
            characters, separators = characters + len(line), separators + line.count(delimiter)
            check_row(characters, separators)
            yield line

    with as_text(file, encoding) as text:
        try:
            for cells in csv.reader(measured(lines_of(text)), strict=True, skipinitialspace=True, **dialect):
                yield cells
                done, characters, separators = done + 1, 0, 0
        except csv.Error as error:
            raise Invalid(f"row {done + 1} is not valid CSV, most often for a stray quote ({error})") from None


def _sheet_starts(decoded: File) -> Iterator[tuple[str, int]]:
    with decoded.open() as stream:
        for line in iter(partial(stream.readline, limits.LINE_CHARACTERS + 1), b""):
            check_row(len(line), 0)
            if line.startswith(b'"'):
                yield json.loads(line), stream.tell()


def _sheet_lines(decoded: File, start: int) -> Iterator[list[str]]:
    with decoded.open() as stream:
        stream.seek(start)
        for line in takewhile(lambda line: line.startswith(b"["), stream):
            yield list(map(as_cell, json.loads(line)))


def _table(name: str, lines: _Lines, chosen: Chosen) -> Table:
    top = []
    for row in islice(_numbered(lines), _HEADER_WITHIN):
        check_width(len(row.cells))
        top.append(row._replace(cells=[cell[: limits.TITLE_CHARACTERS] for cell in row.cells]))
    if not top:
        return Table(name, [], partial(iter, ()))
    headers, rows = find_header(top, chosen)
    notes = (
        [f"The header is row {rows[0].number}, and what is above it was left out."]
        if top[0] not in (rows or top)
        else []
    )
    notes += [f"The header takes rows {rows[0].number} to {rows[-1].number}."] if rows[1:] else []
    header = Row(rows[-1].number, rows[0].cells) if rows else Row(0, [])
    return Table(name, headers, partial(_rows_below, lines, header, len(headers)), notes=notes)


def _numbered(lines: _Lines) -> Iterator[Row]:
    return (Row(number, cells) for number, cells in numbered(lines(), lambda cells: any(map(str.strip, cells))))


def _rows_below(lines: _Lines, header: Row, width: int) -> Iterator[Row]:
    """Spreadsheets may drop a row's empty cells at its end, or add some."""
    rows, short = dropwhile(lambda row: row.number <= header.number, _numbered(lines)), 0
    for row, following in pairwise(chain(rows, [header])):
        short += len(row.cells) < width
        if following is header and len(row.cells) < width and short == 1 and row.number > _WHOLE_ROWS_BEFORE:
            yield row._replace(fault="it is the last row and the only short one, so the file seems cut off")
        elif row.cells == header.cells:
            yield row._replace(fault="it repeats the header")
        elif len(row.cells) == width:
            yield row
        elif any(map(str.strip, row.cells[width:])):
            yield Row(row.number, [], f"it has {len(row.cells)} cells, and the header has {width}")
        else:
            yield Row(row.number, (row.cells + [""] * width)[:width])
