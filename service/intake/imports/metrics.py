"""Named numbers from columns such as `metrics.refund`, or from one `metrics` column of JSON."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import regex

from service.base.errors import Invalid
from service.intake.imports.ratings import NO_NUMBER

PREFIX = "metrics."

DecimalMark = Literal["point", "comma"]

_WITH_A_POINT = regex.compile(r"[+-]?(?=\.?\d)(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?([eE][+-]?\d+)?", regex.ASCII)
_SWAPPED = str.maketrans(".,", ",.")
_LABELLED = regex.compile(r"(\p{L}[\p{L} ]*[.:]? *)?([^\p{L}]*\d(?:[eE][+-]?\d+)?[^\p{L}]*?)(\p{L}[\p{L} ./]*)?")
_MAGNITUDE = regex.compile(
    r"(?i)\b(k|m|mn|mm|b|bn|mio|mrd|tsd|rb|jt|ribu|juta|lakhs?|crores?|thousands?|\w+illions?)\b|[万千億]"
)
_LONGEST = 100  # characters
_DECORATION = regex.compile(r"[\s%\p{Currency_Symbol}]")


@dataclass
class MarkEvidence:
    """What a column's cells show of its decimal mark. 15.000 alone could be fifteen, or fifteen thousand."""

    proofs: set[DecimalMark] = field(default_factory=set)
    ambiguous: str | None = None
    unit: str | None = None  # the words around its first number that has any

    def note(self, cells: Iterable[str]) -> None:
        for cell in cells:
            self.unit = self.unit or _split(cell)[1] or None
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


def read_number(field: str, cell: str, mark: DecimalMark, unit: str | None) -> float | None:
    """`mark` decides only what the cell leaves open."""
    if NO_NUMBER.fullmatch(cell.casefold()):
        return None
    if not (readings := _readings(cell)):
        raise Invalid(f"{field}: {cell[:40]!r} is not a number")
    if _split(cell)[1] not in ("", unit):
        raise Invalid(f"{field}: {cell[:40]!r} is in another unit than the rows before")
    return readings.get(mark, next(iter(readings.values())))


def _split(cell: str) -> tuple[str, str]:
    """Return the number, and the words around it. 3k is not 3."""
    if len(cell) > _LONGEST or not (match := _LABELLED.fullmatch(cell)):
        return "", ""
    unit = " ".join(regex.findall(r"\p{L}+", f"{match[1] or ''} {match[3] or ''}"))
    return ("", "") if _MAGNITUDE.search(unit) else (match[2], unit.casefold().removesuffix("s"))


def _readings(cell: str) -> dict[DecimalMark, float]:
    plain = _DECORATION.sub("", _split(cell)[0]).replace("\N{MINUS SIGN}", "-")
    spellings: dict[DecimalMark, str] = {"point": plain, "comma": plain.translate(_SWAPPED)}
    return {mark: float(text.replace(",", "")) for mark, text in spellings.items() if _WITH_A_POINT.fullmatch(text)}
