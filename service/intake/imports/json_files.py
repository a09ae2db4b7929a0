"""Tables from JSON Lines and JSON lists, bare or wrapped. A nested key becomes a header such as `dates.posted`."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import ijson

from service.base import limits
from service.base.errors import Invalid
from service.intake.imports.files import File, as_text, lines_of
from service.intake.imports.names import Chosen, fields_named, look_like_reviews
from service.intake.imports.tables import Row, Table, as_cell, check_width

_CHUNK = 1 << 16  # characters

_Cells = dict[str, str]
_Records = Callable[[], Iterator[tuple[int, _Cells | None]]]  # None stands for what is not an object


def json_table(file: File, encoding: str, chosen: Chosen) -> Table:
    if _is_json_lines(file, encoding, chosen):
        return _table(file.name, partial(_from_lines, file, encoding), [])
    path = _list_of_reviews(file, encoding, chosen)
    notes = [f"The reviews are the list {path.removesuffix('.item')!r}."] if "." in path else []
    return _table(file.name, partial(_from_list, file, encoding, path), notes)


def _table(name: str, records: _Records, notes: list[str]) -> Table:
    headers: _Cells = {}
    for _, cells in records():
        headers |= cells or {}
        check_width(len(headers))

    def rows() -> Iterator[Row]:
        for number, cells in records():
            fault = "it is not a JSON object" if cells is None else None
            yield Row(number, [(cells or {}).get(header, "") for header in headers], fault)

    return Table(name, [header.encode(errors="replace").decode() for header in headers], rows, notes=notes)


def _is_json_lines(file: File, encoding: str, chosen: Chosen) -> bool:
    """Files of JSON Lines are often named .json too."""
    with as_text(file, encoding) as text:
        first = text.read(limits.LINE_CHARACTERS).lstrip().partition("\n")[0]
    if first.startswith("[") or _wraps_reviews(record := _parsed(first), chosen):
        return False
    return file.suffix != ".json" or look_like_reviews(list(_cells(record) or ()), chosen)


def _wraps_reviews(value: object, chosen: Chosen) -> bool:
    lists = (inner for inner in value.values() if inner and isinstance(inner, list)) if isinstance(value, dict) else ()
    return any(look_like_reviews(list(_cells(inner[0]) or ()), chosen) for inner in lists)


def _from_lines(file: File, encoding: str) -> Iterator[tuple[int, _Cells | None]]:
    with as_text(file, encoding) as text:
        lines = enumerate(lines_of(text), start=1)
        yield from ((number, _cells(_parsed(line))) for number, line in lines if line.strip())


def _parsed(line: str) -> object:
    try:
        return json.loads(line)
    except ValueError:
        return None
    except RecursionError:
        raise _too_deep() from None


def _cells(value: object) -> _Cells | None:
    return dict(_flattened(value)) if isinstance(value, dict) else None


def _flattened(record: dict[str, Any], parent: str = "", depth: int = 1) -> Iterator[tuple[str, str]]:
    if depth > limits.JSON_DEPTH:
        raise _too_deep()
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{parent}{key}.", depth + 1)
        elif isinstance(value, list):
            yield parent + key, "\n".join(item for item in value if isinstance(item, str))
        else:
            yield parent + key, as_cell(value)


def _list_of_reviews(file: File, encoding: str, chosen: Chosen) -> str:
    """Return the path of the list whose objects have the most fields of a review. "" is the document itself."""
    keys: dict[str, set[str]] = defaultdict(set)
    records, depth = [""], 0
    for path, event, _ in _events(file, encoding):
        if event in ("start_map", "start_array"):
            if (depth := depth + 1) > limits.JSON_DEPTH:
                raise _too_deep()
            records.append(path if event == "start_map" and path.rpartition(".")[2] == "item" else records[-1])
        elif event in ("end_map", "end_array"):
            depth -= 1
            records.pop()
        elif event != "map_key" and len(keys[records[-1]]) <= limits.COLUMNS:
            keys[records[-1]].add(path.removeprefix(f"{records[-1]}."))
            check_width(len(keys))
    merits = {
        path: (look_like_reviews(list(names), chosen), len(fields_named(list(names), chosen)), bool(path))
        for path, names in keys.items()
    }
    best = [path for path, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1 and merits[best[0]][0]:
        lists = ", ".join(repr(path.removesuffix(".item")[:60]) for path in best[:10])
        raise Invalid(f"it has several lists of reviews ({lists}). Save each as a file of its own")
    return best[0] if best else "item"


def _from_list(file: File, encoding: str, path: str) -> Iterator[tuple[int, _Cells | None]]:
    """A review also gets the plain values that come before its list, such as `parent.name`."""
    around: dict[str, _Cells] = {}  # by the path of the object that holds them
    number, builder = 0, None
    for at, event, value in _events(file, encoding):
        if at == path and event not in ("map_key", "end_map", "end_array"):
            number, builder = number + 1, ijson.ObjectBuilder()
        if builder:
            builder.event(event, value)
            if at == path and event not in ("start_map", "start_array", "map_key"):
                outer = {key: cell for cells in around.values() for key, cell in cells.items()}
                yield number, dict(_flattened(builder.value)) | outer if event == "end_map" else None
                builder = None
        elif event == "start_map" and path.startswith(at):
            around[at] = {}
        elif event in ("string", "number") and (holder := at.rpartition(".")[0]) in around:
            around[holder][f"parent.{at.rpartition('.')[2]}"] = as_cell(value)


def _events(file: File, encoding: str) -> Iterator[tuple[str, str, Any]]:
    with as_text(file, encoding) as text:
        try:
            chunks = (chunk.encode() for chunk in iter(partial(text.read, _CHUNK), ""))
            yield from ijson.parse(ijson.from_iter(chunks), multiple_values=True)
        except (ijson.JSONError, ArithmeticError) as error:
            reason = " ".join(str(error).replace("\\n", " ").removeprefix("b'").split())[:140]
            raise Invalid(f"it is not valid JSON ({reason})") from None


def _too_deep() -> Invalid:
    return Invalid(f"its JSON is nested deeper than the limit of {limits.JSON_DEPTH}")
