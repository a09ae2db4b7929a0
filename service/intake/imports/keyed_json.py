"""Read a JSON object whose keys are its reviews' ids as the list that it stands for."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import ijson

from service.base import limits

Token = tuple[str, Any]

_TOKENS_LOOKED_AT = 5_000
_AN_ID = re.compile(r"(?!\d{1,5}$)(?=.*\d)[^\s@]+")  # neither a row's number nor an author


class Keyed(NamedTuple):
    depth: int  # of the object, from 0 for the document
    header: str  # of the column that its keys become


def find_keyed(tokens: Iterable[Token], is_review: Callable[[object], bool]) -> Keyed | None:
    """Look in the document's beginning for an object whose members are mostly reviews."""
    builder = ijson.ObjectBuilder()
    for event, value in islice(tokens, _TOKENS_LOOKED_AT):
        builder.event(event, value[: limits.NAME_CHARACTERS] if isinstance(value, str) else value)
    values = [getattr(builder, "value", None)]
    for depth in range(limits.JSON_DEPTH):
        objects = [value for value in values if isinstance(value, dict)]
        for members in objects:
            keys = [key for key, member in members.items() if is_review(member)]
            if len(keys) > max(1, len(members) / 2):
                return Keyed(depth, "id" if all(map(_AN_ID.fullmatch, keys)) else "key")
        values = [member for members in objects for member in members.values()]
    return None


def as_lists(tokens: Iterable[Token], keyed: Keyed) -> Iterator[Token]:
    """Every object at that depth becomes a list, so that a second one of reviews is noticed."""
    depth, key = 0, None
    for event, value in tokens:
        depth -= event in ("end_map", "end_array")
        if depth == keyed.depth:
            yield {"start_map": "start_array", "end_map": "end_array"}.get(event, event), value
        elif depth == keyed.depth + 1 and event == "map_key":
            key = value
        else:
            yield event, value
            if key is not None and event == "start_map":
                yield from (("map_key", keyed.header), ("string", key))
            key = None
        depth += event in ("start_map", "start_array")
