"""Named numbers from columns such as `metrics.refund`, or from one `metrics` column of JSON."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import regex

from service.base import limits
from service.base.errors import Invalid
from service.intake.imports.ratings import NO_NUMBER

PREFIX = "metrics."

DecimalMark = Literal["point", "comma"]

_WITH_A_POINT = regex.compile(r"[+-]?(?=\.?\d)(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?([eE][+-]?\d+)?", regex.ASCII)
_SWAPPED = str.maketrans(".,", ",.")
_DECORATION = regex.compile(r"[\s%\p{Currency_Symbol}]|^Rp\.?")


@dataclass
class MarkEvidence:
    """What a column's cells show of its decimal mark. 15.000 alone could be fifteen, or fifteen thousand."""

    proofs: set[DecimalMark] = field(default_factory=set)
    ambiguous: str | None = None

    def note(self, cells: Iterable[str]) -> None:
        for cell in cells:
            if len(readings := _readings(cell)) == 1:
                self.proofs.update(readings)
            elif len(set(readings.values())) > 1:
                self.ambiguous = self.ambiguous or cell

    def mark(self, given: DecimalMark | None) -> DecimalMark:
        if len(self.proofs) == 1:
            return next(iter(self.proofs))
        if self.ambiguous and not given:
            raise Invalid(
                f"in its numbers, such as {self.ambiguous[:40]!r}, the separator could mark thousands or decimals. "
                "Give --decimal-mark point or --decimal-mark comma"
            )
        return given or "point"


def read_number(field: str, cell: str, mark: DecimalMark) -> float | None:
    """`mark` decides only what the cell leaves open."""
    if NO_NUMBER.fullmatch(cell.casefold()):
        return None
    if not (readings := _readings(cell)):
        raise Invalid(f"{field}: {cell[:40]!r} is not a number")
    return readings.get(mark, next(iter(readings.values())))


def read_json_metrics(cell: str) -> Mapping[str, object]:
    if not cell:
        return {}
    with suppress(ValueError, RecursionError):
        if len(cell) <= limits.TEXT_CHARACTERS and isinstance(metrics := json.loads(cell), dict):
            return metrics
    raise Invalid('metrics: must be a JSON object, such as {"refund": 12.5}')


def _readings(cell: str) -> dict[DecimalMark, float]:
    plain = _DECORATION.sub("", cell).replace("\N{MINUS SIGN}", "-")
    spellings: dict[DecimalMark, str] = {"point": plain, "comma": plain.translate(_SWAPPED)}
    return {mark: float(text.replace(",", "")) for mark, text in spellings.items() if _WITH_A_POINT.fullmatch(text)}
