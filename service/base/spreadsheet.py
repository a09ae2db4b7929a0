"""CSV in which users' text stays text. An apostrophe guards what a spreadsheet would run as a formula."""

import csv
import io
import re
from collections.abc import Iterable

# Apostrophes before such a start are guarded too, so that taking one off always gives the text back.
_FORMULA = re.compile(r"['\s]*[=+\-@\N{FULLWIDTH EQUALS SIGN}]|[' ]*[\t\r\n]")


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO(newline="")
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()
