"""What a header may mean, by the table in names.toml."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.resources import files

from service.base import limits

Chosen = Mapping[str, Sequence[str]]  # field → the headers that the user named for it

_TABLE = tomllib.loads((files("service.intake.imports") / "names.toml").read_text(encoding="utf-8"))
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\x00-\x7f]+")
_REMARK = re.compile(r"\(.*?\)|\[.*?\]")
_LONGEST_HEADER = 80
_SHOWN_START, _SHOWN_END = 40, 20  # a survey's headers often differ only at their ends
_PREFIXES_TRIED = 20
_REPLIES, _OTHERS, _DOUBTFUL, _WRAPPERS = (
    frozenset(_TABLE[name].split()) for name in ("replies", "others", "doubtful", "wrappers")
)
_SHARED_BY_A_LIST = ("brand", "source", "product", "category", "country")

FILLERS, NOTHINGS, TAKEN_DOWN = (frozenset(_TABLE[name]) for name in ("fillers", "nothings", "taken_down"))


def words_of(header: str) -> list[str]:
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", header[:_LONGEST_HEADER]) if not unicodedata.combining(c)
    )
    return [word.casefold() for word in _WORD.findall(letters)]


def plain(header: str) -> str:
    return "".join(words_of(header))


@lru_cache(maxsize=2 * limits.COLUMNS)
def shown(header: str) -> str:
    """Return the header as messages print it. `--column` takes that form too."""
    spaced = " ".join("".join(c if c.isprintable() else " " for c in header).split())
    return spaced if len(spaced) <= _SHOWN_START + _SHOWN_END + 1 else f"{spaced[:_SHOWN_START]}…{spaced[-_SHOWN_END:]}"


def as_option(field: str, at: int, headers: Sequence[str]) -> str:
    """Return the option that takes this column, to be pasted into a shell. An awkward header gives way to its place."""
    header = headers[at]
    is_handy = (
        header == shown(header) != "" and "'" not in header and list(map(plain, headers)).count(plain(header)) == 1
    )
    return f"--column '{field}={header if is_handy else at + 1}'"


_LINES = {
    field: [[name.replace(" ", "") for name in line.split(",")] for line in lines]
    for field, lines in _TABLE["fields"].items()
}
_EXACT = {
    name: (field, rank)
    for field, lines in _LINES.items()
    for rank, names in enumerate(lines)
    for name in names
    if "*" not in name
}
PLACES, PLACE_NAMES, FORUMS = (
    frozenset(map(plain, _TABLE[name].split(","))) for name in ("places", "place_names", "forums")
)
_MARKS = [
    (frozenset(map(plain, headers.split(","))), reason, frozenset(values.split()))
    for reason, lines in _TABLE["marked"].items()
    for headers, values in lines.items()
]


@lru_cache(maxsize=4096)
def known_as(header: str) -> tuple[str, int] | None:
    """Return the field that has this very name, and the name's rank. "Rating (1-5)" is "Rating"."""
    if header.startswith("parent."):
        known = known_as(header.removeprefix("parent."))
        return (known[0], known[1] + len(_LINES[known[0]])) if known and known[0] in _SHARED_BY_A_LIST else None
    return next((_EXACT[name] for name in _spellings(header) if name in _EXACT), None)


def _spellings(header: str) -> list[str]:
    header = header[: limits.NAME_CHARACTERS]
    parts = header.split(".")
    inner = (part for at, part in enumerate(parts) if _WRAPPERS.issuperset(map(plain, parts[:at] + parts[at + 1 :])))
    return list(map(plain, (header, _REMARK.sub("", header), *inner)))


def rank(field: str, header: str) -> int | None:
    """Return how good a name for the field this is, from 0, if it is one at all."""
    if known := known_as(header):
        return known[1] if known[0] == field else None
    words = words_of(header)
    if is_about_something_else(header) or _DOUBTFUL.intersection(words) or header.startswith("parent."):
        return None
    patterns = ((at, name.split("*")[1:]) for at, names in enumerate(_LINES[field]) for name in names if "*" in name)
    return next((at for at, needed in patterns if set(words).issuperset(needed)), None)


def is_a_question(header: str) -> bool:
    return "?" in header or not {"you", "your"}.isdisjoint(words_of(header))


def is_about_something_else(header: str) -> bool:
    return any(stem in plain(header) for stem in _REPLIES) or not _OTHERS.isdisjoint(words_of(header))


def look_like_reviews(headers: Sequence[str], chosen: Chosen) -> bool:
    fields = fields_named(headers, chosen)
    dated = "posted_at" in fields or any(rank("posted_at", header) is not None for header in headers)
    return dated and not fields.isdisjoint(("rating", "verdict", "text", "pros"))


def unprefixed(headers: Sequence[str]) -> list[str]:
    """Where a review's fields all lie under one key, as in `fields.Date` and `fields.Text`, take that key off."""
    parts = (header.split(".")[: limits.JSON_DEPTH] for header in headers)
    prefixes = Counter(".".join([*each[:count], ""]) for each in parts for count in range(1, len(each)))
    if not prefixes or look_like_reviews(headers, {}):
        return list(headers)
    inner = {
        prefix: [header.removeprefix(prefix) for header in headers if header.startswith(prefix)]
        for prefix, count in prefixes.most_common(_PREFIXES_TRIED)
        if count == len(headers) or not (prefix == "parent." or is_about_something_else(prefix))
    }
    fitting = [prefix for prefix, own in inner.items() if look_like_reviews(own, {})]
    if not fitting or not all(prefix.startswith(fitting[0]) for prefix in fitting):  # none, or reviews side by side
        return list(headers)
    prefix, own = fitting[0], fields_named(inner[fitting[0]], {})  # its fields beat those of the record around it
    return [
        header.removeprefix(prefix)
        if header.startswith(prefix) or own.isdisjoint(fields_named([header], {}))
        else f"parent.{header.removeprefix('parent.')}"
        for header in headers
    ]


def fields_named(cells: Sequence[str], chosen: Chosen) -> set[str]:
    """Return the fields that these cells would name, were they a header."""
    wordings = [cell for cell in cells if not cell.strip().isdecimal()] if chosen else []
    present = {*map(plain, wordings), *(plain(shown(cell[: limits.TITLE_CHARACTERS])) for cell in wordings)}
    named = {field for field, headers in chosen.items() if present.intersection(filter(None, map(plain, headers)))}
    return named | {known[0] for cell in cells if len(cell) <= _LONGEST_HEADER and (known := known_as(cell))}


def marks(header: str) -> dict[str, str]:
    """Return the values of this column that reject a row, with what each marks it as."""
    spellings = _spellings(header)
    return {value: reason for headers, reason, values in _MARKS if headers.intersection(spellings) for value in values}
