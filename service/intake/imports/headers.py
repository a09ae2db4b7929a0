"""Which of a sheet's first rows are its header. A title may lie above it, and a survey's takes several rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from service.intake.imports.names import Chosen, fields_named, plain
from service.intake.imports.tables import Row

_DATE_OR_ID = re.compile(r"\d{4}|\d[-./ ]\w+[-./ ]\d\d")
_LONGEST_DATE = 80  # characters
_NUMBER = re.compile(r"[\d.,]+")
_KINDS_OF_ANSWER = ("response", "openendedresponse")  # SurveyMonkey writes these below its questions
_LAST_OF_QUALTRICS = '{"ImportId"'


class Header(NamedTuple):
    names: list[str]
    rows: Sequence[Row]  # none if the columns have only positions


def find_header(top: Sequence[Row], chosen: Chosen) -> Header:
    dated = Counter(at for row in top for at in range(len(row.cells)) if _is_dated(row, at))
    key = max(dated, key=dated.__getitem__, default=0)  # a column that every review fills
    first = max(top, key=lambda row: len(fields_named(row.cells, chosen)))
    if len(fields_named(first.cells, chosen)) < 2:
        above = list(filter(_could_be_names, _above_the_reviews(top, key)))
        if not above and any(name.isdecimal() for names in chosen.values() for name in names):
            return Header([str(at + 1) for at in range(max(len(row.cells) for row in top))], [])
        first = max([row for row in above if _cell(row, key)] or above or top, key=_filled)
    names, rows = [cell.strip() for cell in first.cells], top[top.index(first) :]
    for count, row in enumerate(rows[1:3], start=2):
        if _cell(row, key).startswith(_LAST_OF_QUALTRICS):
            return Header(names, rows[:count])
    if rows[1:] and not _cell(rows[1], key) and _has_choices(names, rows[1]):
        return Header(list(_with_choices(names, rows[1])), rows[:2])
    return Header(names, rows[:1])


def _above_the_reviews(top: Sequence[Row], key: int) -> Sequence[Row]:
    """A title may hold a date too, but it has far fewer cells than a review."""
    if not (dated := [row for row in top if _is_dated(row, key)]):
        return []
    usual = median(map(_filled, dated))
    return top[: top.index(next(row for row in dated if 2 * _filled(row) > usual))]


def _has_choices(questions: Sequence[str], row: Row) -> bool:
    """A question with several choices heads the first of their columns, and leaves the others blank."""
    return any(
        plain(_cell(row, at)) in _KINDS_OF_ANSWER or (_cell(row, at) and not question and any(questions[:at]))
        for at, question in enumerate(questions)
    )


def _with_choices(questions: Sequence[str], row: Row) -> Iterator[str]:
    question = ""
    for at in range(max(len(questions), len(row.cells))):
        question, choice = (at < len(questions) and questions[at]) or question, _cell(row, at)
        yield f"{question}: {choice}" if choice and plain(choice) not in _KINDS_OF_ANSWER else question


def _could_be_names(row: Row) -> bool:
    return _filled(row) > 1 and not any(map(_NUMBER.fullmatch, row.cells))


def _is_dated(row: Row, at: int) -> bool:
    return len(cell := _cell(row, at)) <= _LONGEST_DATE and _DATE_OR_ID.search(cell) is not None


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _cell(row: Row, at: int) -> str:
    return row.cells[at].strip() if at < len(row.cells) else ""
