"""Tables from CSV files and workbooks, whose header may lie below a title."""

import csv
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, dropwhile, islice, pairwise
from typing import Any

from clevercsv import Sniffer
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from service.base import limits
from service.base.errors import Invalid
from service.intake.imports.files import File, as_text, check_unpacked_size, lines_of
from service.intake.imports.names import Chosen, fields_named, look_like_reviews
from service.intake.imports.tables import Row, Table, as_cell, check_width

_HEADER_WITHIN = 30  # rows that are not empty
_WHOLE_ROWS_BEFORE = 10
_DIALECT_SAMPLE = 50_000  # characters
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n])"?[,;\t ]*[\r\n]', re.IGNORECASE)

_SWALLOWED_ROW = re.compile(r"\n[^\n\t]*\w\t\w")

_Lines = Callable[[], Iterator[list[str]]]


def csv_table(file: File, encoding: str, chosen: Chosen) -> Table:
    with as_text(file, encoding) as text:
        delimiter = _delimiter(text.read(_DIALECT_SAMPLE))
    lines = partial(_csv_lines, file, encoding, delimiter)
    quoted = delimiter != "\t" or _quotes_are_syntax(lines(quoted=True))
    return replace(_table(file.name, partial(lines, quoted=quoted), chosen), is_csv=True)


def workbook_tables(file: File, chosen: Chosen, notes: list[str]) -> list[Table]:
    """Return the visible sheets that have a header, or the first if none has."""
    with file.open() as stream:
        if zipfile.is_zipfile(stream):
            with zipfile.ZipFile(stream) as archive:
                check_unpacked_size(archive, limits.WORKBOOK_BYTES)
    sheets = list(_sheets(file))
    tables = [
        _table(f"{file.name}: {name}" if len(sheets) > 1 else file.name, partial(_sheet_lines, file, name), chosen)
        for name in sheets
    ]
    wanted = [table for table in tables if look_like_reviews(table.headers, chosen)] or tables[:1]
    # A sheet of dates and ratings beside one with texts is most often its summary.
    wanted = [table for table in wanted if fields_named(table.headers, chosen) & {"text", "pros"}] or wanted
    notes += [
        f"{table.name} does not seem to hold reviews, and was left out." for table in tables if table not in wanted
    ]
    return wanted


def _delimiter(sample: str) -> str:
    if declared := _SEPARATOR_LINE.match(sample):
        return declared[1]
    whole_lines = sample if len(sample) < _DIALECT_SAMPLE else sample.rpartition("\n")[0] or sample
    found = Sniffer().sniff(whole_lines.replace("\0", ""), delimiters=list(",;\t|"))
    return (found and found.delimiter) or ","


def _quotes_are_syntax(lines: Iterator[list[str]]) -> bool:
    """Amazon's TSV files quote nothing. Read as if they did, a text that opens with a quote swallows the next rows."""
    try:
        return not any("\n" in cell and _SWALLOWED_ROW.search(cell) for cells in lines for cell in cells)
    except Invalid:
        return False


def _csv_lines(file: File, encoding: str, delimiter: str, *, quoted: bool) -> Iterator[list[str]]:
    dialect: dict[str, Any] = {"delimiter": delimiter, "quoting": csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE}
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


def _table(name: str, lines: _Lines, chosen: Chosen) -> Table:
    top = list(islice(_numbered(lines), _HEADER_WITHIN))
    if not top:
        return Table(name, [], partial(iter, ()))
    width = max(len(row.cells) for row in top)
    check_width(width)
    header = max(top, key=lambda row: len(fields_named(row.cells, chosen)))
    if len(fields_named(header.cells, chosen)) < 2:
        if any(name.isdecimal() for names in chosen.values() for name in names):
            return Table(
                name, [str(place + 1) for place in range(width)], partial(_rows_below, lines, Row(0, []), width)
            )
        header = max(top, key=lambda row: sum(map(bool, row.cells)))
    notes = [f"The header is row {header.number}, and what is above it was left out."] if header is not top[0] else []
    headers = [cell.strip() for cell in header.cells]
    return Table(name, headers, partial(_rows_below, lines, header, len(headers)), notes=notes)


def _numbered(lines: _Lines) -> Iterator[Row]:
    return (Row(number, cells) for number, cells in enumerate(lines(), start=1) if any(map(str.strip, cells)))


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
            yield row._replace(fault=f"it has {len(row.cells)} cells, and the header has {width}")
        else:
            yield Row(row.number, (row.cells + [""] * width)[:width])
