"""Records from CSV and JSON Lines files, gzipped or not."""

import csv
import gzip
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from service import limits
from service.errors import Invalid

_JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}


@dataclass(frozen=True)
class Record:
    row: int  # as a spreadsheet or an editor numbers it
    cells: dict[str, Any]
    fault: str | None = None  # why the cells cannot be trusted


def read_records(path: Path, encoding: str) -> Iterator[Record]:
    """Raises Invalid if the file as a whole cannot be read."""
    suffixes = [suffix.lower() for suffix in path.suffixes]
    parse = _json_lines if _JSON_SUFFIXES.intersection(suffixes[-2:]) else _csv_rows
    try:
        if not path.is_file():
            raise Invalid("there is no such file" if not path.exists() else "it is not a plain file")
        with (gzip.open if suffixes[-1:] == [".gz"] else open)(path, "rt", encoding=encoding) as file:
            if file.read(1) != "\N{BYTE ORDER MARK}":
                file.seek(0)
            yield from parse(file)
    except UnicodeError:
        raise Invalid(
            f"it is not {encoding} text. Save it as CSV in UTF-8, "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except (OSError, EOFError, LookupError, zlib.error) as error:
        raise Invalid(str(error)) from None


def _csv_rows(file: IO[str]) -> Iterator[Record]:
    csv.field_size_limit(limits.BATCH_BODY_BYTES)  # so that an overlong text costs its row, not the file
    number, header = 0, None
    try:
        for number, cells in enumerate(csv.reader(file, strict=True, skipinitialspace=True), start=1):
            if not any(cell.strip() for cell in cells):
                continue
            if header is None:
                header = _header(cells)
            elif len(cells) < len(header) or any(cells[len(header) :]):
                yield Record(number, {}, f"it has {len(cells)} cells, and the header has {len(header)}")
            else:
                yield Record(number, dict(zip(header, cells, strict=False)))
    except csv.Error as error:
        raise Invalid(
            f"row {number + 1} is not valid comma-separated CSV, most often for a stray quote: {error}"
        ) from None


def _header(cells: list[str]) -> list[str]:
    """Keep columns with one name apart, by trailing spaces that matching ignores, so that neither is lost silently."""
    seen: Counter[str] = Counter()
    header = []
    for cell in map(str.strip, cells):
        header.append(cell + " " * seen[cell])
        seen[cell] += 1
    return header


def _json_lines(file: IO[str]) -> Iterator[Record]:
    for number, line in enumerate(file, start=1):
        if number == 1 and line.lstrip().startswith("["):
            raise Invalid("it holds a JSON array. Save it as JSON Lines, with one review on each line")
        if not line.strip():
            continue
        try:
            cells = json.loads(line)
        except (ValueError, RecursionError):
            cells = None
        yield Record(number, cells) if isinstance(cells, dict) else Record(number, {}, "it is not a JSON object")
