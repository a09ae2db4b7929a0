"""Tables from JSON Lines, JSON lists and data frames. A nested key becomes a header such as `dates.posted`."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

import ijson

from service.base import limits
from service.base.errors import Invalid
from service.base.json_text import Spelt, has_more_values
from service.intake.imports.files import File, as_text, lines_of
from service.intake.imports.keyed_json import Keyed, Token, as_lists, find_keyed
from service.intake.imports.names import Chosen, fields_named, look_like_reviews, unprefixed
from service.intake.imports.tables import Row, Table, as_cell, check_row, check_width, numbered, too_many_rejected

_CHUNK = 1 << 19  # characters
_DECODER = json.JSONDecoder(parse_float=Spelt)
_REPLIES = re.compile(r"(?i)(?:repl|respon|answer|comment)[^.]*(?:\.item)?$")

_Cells = dict[str, str]
_Events = Callable[[], Iterator[tuple[str, str, Any]]]  # each with its path
_Records = Callable[[], Iterator[tuple[int, _Cells | None]]]  # None stands for what is not an object


def json_table(file: File, encoding: str, chosen: Chosen) -> Table:
    if _is_json_lines(file, encoding, chosen):
        return json_lines_table(file, encoding)
    with closing(_tokens(file, encoding)) as tokens:
        events = partial(_events, file, encoding, find_keyed(tokens, partial(_is_a_review, chosen=chosen)))
    path, holds_reviews = _list_of_reviews(events, chosen)
    if not path and not holds_reviews and (records := _data_frame(file, encoding)):
        return _table(file.name, lambda: enumerate(map(_cells, records()), start=1), [])
    notes = [f"The reviews are the list {path.removesuffix('.item')!r}."] if "." in path else []
    return _table(file.name, partial(_from_list, events, path), notes)


def json_lines_table(file: File, encoding: str) -> Table:
    return _table(file.name, partial(_from_lines, file, encoding), [])


def _table(name: str, records: _Records, notes: list[str]) -> Table:
    headers: _Cells = {}
    unfit = 0
    for number, cells in records():
        if (unfit := unfit + (not cells)) > limits.REJECTED_ROWS:
            raise too_many_rejected(number, "it is empty, or not a JSON object")
        headers |= dict.fromkeys(cells or (), "")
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
    if first.startswith("[") or len(first) == limits.LINE_CHARACTERS or has_more_values(first, limits.JSON_VALUES):
        return False
    if _wraps_reviews(record := _parsed(first), chosen):
        return False
    if isinstance(record, dict) and all(isinstance(value, list) for value in record.values()) and record:
        return False  # a data frame's columns
    return file.suffix != ".json" or _is_a_review(record, chosen)


def _is_a_review(value: object, chosen: Chosen) -> bool:
    return _merit(list(_cells(value) or ()), chosen)[0]


def _merit(headers: list[str], chosen: Chosen) -> tuple[bool, int]:
    """Say whether these are the headers of reviews, and how many fields they name."""
    return max(
        (look_like_reviews(each, chosen), len(fields_named(each, chosen))) for each in (headers, unprefixed(headers))
    )


def _wraps_reviews(value: object, chosen: Chosen) -> bool:
    items = value.items() if isinstance(value, dict) else ()
    firsts = ((key, inner[0]) for key, inner in items if inner and isinstance(inner, list))
    return any(
        _is_a_review(first, chosen) and not _are_replies(key, _cells(first) or (), _cells(value) or (), chosen)
        for key, first in islice(firsts, limits.COLUMNS)
    )


def _are_replies(path: str, headers: Iterable[str], holders: Iterable[str], chosen: Chosen) -> bool:
    """A review's replies look like reviews, but have no rating. A product's comments have a holder without a text."""
    if not _REPLIES.search(path):
        return False
    own, above = (fields_named(list(each), chosen) for each in (headers, holders))
    return "rating" not in own and {"posted_at", "text"} <= above


def _from_lines(file: File, encoding: str) -> Iterator[tuple[int, _Cells | None]]:
    with as_text(file, encoding) as text:
        for number, line in numbered(lines_of(text), str.strip):
            if has_more_values(line, limits.JSON_VALUES):
                raise Invalid(f"line {number} is over the limit of {limits.JSON_VALUES:,} JSON values")
            yield number, _cells(_parsed(line))


def _parsed(line: str) -> object:
    try:
        return _DECODER.decode(line)
    except ValueError:
        return None
    except RecursionError:
        raise _too_deep() from None


def _cells(value: object) -> _Cells | None:
    """One cell more than the limit is enough to refuse the file."""
    return dict(islice(_flattened(value), limits.COLUMNS + 1)) if isinstance(value, dict) else None


def _flattened(record: dict[str, Any], parent: str = "", depth: int = 1) -> Iterator[tuple[str, str]]:
    if depth > limits.JSON_DEPTH:
        raise _too_deep()
    for key, value in record.items():
        if len(parent) + len(key) > limits.TITLE_CHARACTERS:
            raise _too_long_a_key()
        if isinstance(value, dict):
            yield from _flattened(value, f"{parent}{key}.", depth + 1)
        elif isinstance(value, list):
            yield parent + key, "\n".join(item for item in value if isinstance(item, str))
        else:
            yield parent + key, as_cell(value)


def _data_frame(file: File, encoding: str) -> Callable[[], Iterable[object]] | None:
    """Return the records of a table that is no list of objects, in any of the layouts that pandas writes."""
    with as_text(file, encoding) as text:
        whole = text.read(limits.DATA_FRAME_CHARACTERS + 1)
    if len(whole) > limits.DATA_FRAME_CHARACTERS or has_more_values(whole, limits.DATA_FRAME_VALUES):
        raise Invalid(
            f"it has no list of reviews, and other layouts have a limit of {limits.DATA_FRAME_CHARACTERS:,} characters "
            f"and {limits.DATA_FRAME_VALUES:,} values. In pandas, save it with orient='records'"
        )
    frame = _parsed(whole)
    if not isinstance(frame, dict) or not frame:
        return None
    parts = list(frame.values())
    if all(isinstance(part, list) for part in parts):
        if {"columns", "data"} <= frame.keys() and all(isinstance(row, list) for row in frame["data"]):
            return lambda: (dict(zip(map(str, frame["columns"]), row, strict=False)) for row in frame["data"])
        if len(set(map(len, parts))) == 1:
            return lambda: (dict(zip(frame, row, strict=True)) for row in zip(*parts, strict=True))
    elif all(isinstance(part, dict) for part in parts):
        if next(iter(frame)).isdecimal():
            return lambda: parts
        if all(part.keys() == parts[0].keys() for part in parts):
            return lambda: ({header: column[index] for header, column in frame.items()} for index in parts[0])
    return None


def _list_of_reviews(events: _Events, chosen: Chosen) -> tuple[str, bool]:
    """Return the path of the list that is most like reviews, and whether it is enough so. "" is the document itself."""
    keys: dict[str, set[str]] = defaultdict(set)
    records = [""]
    for path, event, _ in events():
        if event in ("start_map", "start_array"):
            if len(records) > limits.JSON_DEPTH:
                raise _too_deep()
            records.append(path if event == "start_map" and path.rpartition(".")[2] == "item" else records[-1])
        elif event in ("end_map", "end_array"):
            records.pop()
        elif event != "map_key" and len(keys[records[-1]]) <= limits.COLUMNS:
            keys[records[-1]].add(path.removeprefix(f"{records[-1]}."))
            check_width(len(keys))
    merits = {
        path: (*_merit(list(names), chosen), bool(path))
        for path, names in keys.items()
        if not _are_replies(path, names, keys.get(path.rsplit(".", 2)[0], ()), chosen)
    }
    best = [path for path, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1 and merits[best[0]][0]:
        lists = ", ".join(repr(path.removesuffix(".item")[:60]) for path in best[:10])
        raise Invalid(f"it has several lists of reviews ({lists}). Save each as a file of its own")
    return (best[0], merits[best[0]][0]) if best else ("item", False)


def _from_list(events: _Events, path: str) -> Iterator[tuple[int, _Cells | None]]:
    """A review also gets the plain values that come before its list, such as `parent.name`."""
    around: dict[str, _Cells] = {}  # by the path of the object that holds them
    number, builder, characters, values = 0, None, 0, 0
    for at, event, value in events():
        if at == path and event not in ("map_key", "end_map", "end_array"):
            number, builder, characters, values = number + 1, ijson.ObjectBuilder(), 0, 0
        if builder:
            builder.event(event, value)
            characters, values = characters + (len(value) if event == "string" else 0), values + (event != "map_key")
            check_row(characters, values)
            if at == path and event not in ("start_map", "start_array", "map_key"):
                outer = {key: cell for cells in around.values() for key, cell in cells.items()}
                yield number, (_cells(builder.value) or {}) | outer if event == "end_map" else None
                builder = None
        elif event == "start_map" and path.startswith(at):
            around[at] = {}
        elif event in ("string", "number") and (holder := at.rpartition(".")[0]) in around:
            around[holder][f"parent.{at.rpartition('.')[2]}"] = as_cell(value)
            check_width(len(around[holder]))


def _events(file: File, encoding: str, keyed: Keyed | None) -> Iterator[tuple[str, str, Any]]:
    """Paths are added an event at a time: for a whole chunk at once, those of deep or long keys could fill memory."""
    tokens, unnamed = _tokens(file, encoding), 0
    for event in ijson.parse(as_lists(tokens, keyed) if keyed else tokens):
        if len(event[0]) > limits.TITLE_CHARACTERS:
            raise _too_long_a_key()
        if (unnamed := 0 if event[1] == "map_key" else unnamed + 1) > limits.JSON_VALUES:
            raise Invalid(f"its JSON has over {limits.JSON_VALUES:,} values in a row without a key, which is the limit")
        yield event


def _tokens(file: File, encoding: str) -> Generator[Token, None, None]:
    tokens, unfinished = ijson.sendable_list(), 0
    parser = ijson.basic_parse_coro(tokens, multiple_values=True)
    with as_text(file, encoding) as text:
        try:
            for chunk in iter(partial(text.read, _CHUNK), ""):
                parser.send(chunk.encode())
                # The parser goes over an unfinished value again with each chunk.
                if (unfinished := 0 if tokens else unfinished + len(chunk)) >= limits.LINE_CHARACTERS:
                    raise Invalid(f"a JSON value is over the limit of {limits.LINE_CHARACTERS:,} characters")
                yield from tokens
                tokens.clear()
            parser.close()
            yield from tokens
        except SystemError:  # how ijson passes on that Python will not convert so many digits
            raise Invalid("its JSON has a number of thousands of digits") from None
        except (ijson.JSONError, ArithmeticError) as error:
            reason = " ".join(str(error).replace("\\n", " ").removeprefix("b'").split())[:140]
            raise Invalid(f"it is not valid JSON ({reason})") from None


def _too_long_a_key() -> Invalid:
    return Invalid(f"a JSON key, with those above it, is over the limit of {limits.TITLE_CHARACTERS:,} characters")


def _too_deep() -> Invalid:
    return Invalid(f"its JSON is nested deeper than the limit of {limits.JSON_DEPTH}")
