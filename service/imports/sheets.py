"""Grids from CSV files and workbooks, whose header may lie below a title."""

import csv
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import dropwhile, islice
from typing import Any

from clevercsv import Sniffer
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from service import limits
from service.errors import Invalid
from service.imports.files import File, as_text, check_unpacked_size, lines_of
from service.imports.grid import Grid, Row, as_cell, check_width
from service.imports.names import Chosen, fields_named

_HEADER_WITHIN = 30  # rows that are not empty
_DIALECT_SAMPLE = 50_000  # characters
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n])"?[,;\t ]*[\r\n]', re.IGNORECASE)

_Lines = Callable[[], Iterator[list[str]]]


def csv_grid(file: File, encoding: str, chosen: Chosen) -> Grid:
    with as_text(file, encoding) as text:
        dialect = _dialect(text.read(_DIALECT_SAMPLE))
    grid = _grid(file.name, partial(_csv_lines, file, encoding, dialect), chosen)
    return replace(grid, is_csv=True)


def workbook_grids(file: File, chosen: Chosen, notes: list[str]) -> list[Grid]:
    """Return the visible sheets that have a header, or the first if none has."""
    with file.open() as stream:
        if zipfile.is_zipfile(stream):
            with zipfile.ZipFile(stream) as archive:
                check_unpacked_size(archive, limits.WORKBOOK_BYTES)
    sheets = list(_sheets(file))
    grids = [
        _grid(f"{file.name}: {name}" if len(sheets) > 1 else file.name, partial(_sheet_lines, file, name), chosen)
        for name in sheets
    ]
    wanted = [grid for grid in grids if _holds_reviews(grid.headers, chosen)] or grids[:1]
    notes += [f"{grid.name} has no reviews' columns, and was left out." for grid in grids if grid not in wanted]
    return wanted


def _dialect(sample: str) -> dict[str, Any]:
    declared = _SEPARATOR_LINE.match(sample)
    whole_lines = sample if len(sample) < _DIALECT_SAMPLE else sample.rpartition("\n")[0] or sample
    found = Sniffer().sniff(whole_lines.replace("\0", ""), delimiters=[declared[1]] if declared else list(",;\t|"))
    delimiter = declared[1] if declared else (found and found.delimiter) or ","
    # Amazon's TSV files quote nothing, and their texts may open with a quotation mark.
    unquoted = found and delimiter == "\t" and not found.quotechar and '"' in sample
    return {
        "delimiter": delimiter,
        "quoting": csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
        "escapechar": "\\" if found and found.escapechar == "\\" else None,
    }


def _csv_lines(file: File, encoding: str, dialect: dict[str, Any]) -> Iterator[list[str]]:
    csv.field_size_limit(limits.LINE_CHARACTERS)  # so that an overlong text costs its row, not the file
    done = 0
    with as_text(file, encoding) as text:
        try:
            for cells in csv.reader(lines_of(text), strict=True, skipinitialspace=True, **dialect):
                yield cells
                done += 1
        except csv.Error as error:
            raise Invalid(f"row {done + 1} is not valid CSV, most often for a stray quote ({error})") from None


def _sheets(file: File) -> Iterator[str]:
    for sheet in _workbook(file).sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible:
            yield sheet.name


def _sheet_lines(file: File, name: str) -> Iterator[list[str]]:
    try:
        sheet: CalamineSheet = _workbook(file).get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        raise Invalid(f"its sheet {name!r} cannot be read ({error})") from None
    for values in sheet.iter_rows() if sheet.start else ():
        yield [""] * (sheet.total_width + 1 - len(values)) + list(map(as_cell, values))


def _workbook(file: File) -> CalamineWorkbook:
    try:
        with file.open() as stream:
            return CalamineWorkbook.from_filelike(stream)
    except CalamineError as error:
        raise Invalid(f"it is not a workbook that can be opened ({error})") from None


def _grid(name: str, lines: _Lines, chosen: Chosen) -> Grid:
    top = list(islice(_numbered(lines), _HEADER_WITHIN))
    if not top:
        return Grid(name, [], partial(iter, ()))
    width = max(len(row.cells) for row in top)
    check_width(width)
    header = max(top, key=lambda row: len(fields_named(row.cells, chosen)))
    if len(fields_named(header.cells, chosen)) < 2:
        if any(name.isdecimal() for names in chosen.values() for name in names):
            return Grid(
                name, [str(place + 1) for place in range(width)], partial(_rows_below, lines, Row(0, []), width)
            )
        header = max(top, key=lambda row: sum(map(bool, row.cells)))
    notes = [f"The header is row {header.number}, and what is above it was left out."] if header is not top[0] else []
    headers = [cell.strip() for cell in header.cells]
    return Grid(name, headers, partial(_rows_below, lines, header, len(headers)), notes=notes)


def _holds_reviews(headers: list[str], chosen: Chosen) -> bool:
    fields = fields_named(headers, chosen)
    return "posted_at" in fields and not fields.isdisjoint(("rating", "text", "pros", "title"))


def _numbered(lines: _Lines) -> Iterator[Row]:
    return (Row(number, cells) for number, cells in enumerate(lines(), start=1) if any(map(str.strip, cells)))


def _rows_below(lines: _Lines, header: Row, width: int) -> Iterator[Row]:
    """Spreadsheets may drop a row's empty cells at its end, or add some."""
    for row in dropwhile(lambda row: row.number <= header.number, _numbered(lines)):
        if row.cells == header.cells:
            yield row._replace(fault="it repeats the header")
        elif len(row.cells) == width:
            yield row
        elif any(map(str.strip, row.cells[width:])):
            yield row._replace(fault=f"it has {len(row.cells)} cells, and the header has {width}")
        else:
            yield Row(row.number, (row.cells + [""] * width)[:width])
