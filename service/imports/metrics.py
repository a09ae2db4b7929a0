"""Named numbers from columns such as `metrics.refund`, or from one `metrics` column of JSON."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from service.errors import Invalid
from service.imports.ratings import NO_NUMBER

PREFIX = "metrics."

# A separator before exactly three digits marks thousands only where another shows the decimals, or it repeats.
_SPELLINGS = [
    (re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d+)?|-?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,})"), str.maketrans("", "", ",")),
    (re.compile(r"-?\d+,(\d\d?|\d{4,})|-?\d{1,3}((\.\d{3})+,\d+|(\.\d{3}){2,})"), str.maketrans(",", ".", ".")),
]
_DECORATION = re.compile(r"[\s$€£¥%]")


def read_metrics(cells: Mapping[str, str]) -> dict[str, object]:
    """Take the cells by their fields."""
    metrics: dict[str, object] = {}
    for field, cell in cells.items():
        if NO_NUMBER.fullmatch(cell.casefold()):
            continue
        metrics |= {field.removeprefix(PREFIX): _number(field, cell)} if field.startswith(PREFIX) else _document(cell)
    return metrics


def _number(field: str, cell: str) -> float:
    plain = _DECORATION.sub("", cell)
    for spelling, changes in _SPELLINGS:
        if spelling.fullmatch(plain):
            return float(plain.translate(changes))
    raise Invalid(f"{field}: {cell[:40]!r} is not a number, or its comma could mark either thousands or decimals")


def _document(cell: str) -> dict[str, object]:
    with suppress(ValueError, RecursionError):
        if isinstance(metrics := json.loads(cell), dict):
            return metrics
    raise Invalid('metrics: must be a JSON object, such as {"refund": 12.5}')
