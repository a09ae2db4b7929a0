"""A review's attributes from columns. Only a version and a country are taken unasked, and no author's details."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from service.base import limits
from service.base.bulk import Row
from service.base.errors import Invalid
from service.intake.imports import names
from service.intake.imports.profiles import ColumnProfile
from service.intake.imports.tables import NumberCell, Table

WHOLE = "attributes"  # as the field of one column of JSON, which holds them all
PREFIX = f"{WHOLE}."

_USUAL = ("version", "country")
_NO_VALUE = frozenset({"-", "n/a", "none", "unknown"})  # but NA is Namibia
_ROWS_LOOKED_AT = 1_000


def is_of_attributes(field: str) -> bool:
    return field == WHOLE or field.startswith(PREFIX)


def own_columns(columns: Sequence[ColumnProfile]) -> dict[str, list[ColumnProfile]]:
    """Only for a file that was written for brandtide. Other APIs keep a whole review under this key, author too."""
    return {
        column.header: [column]
        for column in columns
        if column.header.startswith(PREFIX)
        or (column.header == WHOLE and all(cell.startswith(('{"', "{}")) for cell in column.sample))
    }


def usual_columns(columns: Sequence[ColumnProfile]) -> dict[str, list[ColumnProfile]]:
    """Of several that have cells, take the best named, and then the first."""
    found = {}
    for name in _USUAL:
        ranks = ((names.rank(name, column.header), at) for at, column in enumerate(columns) if column.filled)
        if best := min(((rank, at) for rank, at in ranks if rank is not None), default=None):
            found[PREFIX + name] = [columns[best[1]]]
    return found


def read_value(name: str, cell: str, tidied: str, *, is_own_export: bool) -> str:
    """Return the text of an attribute's cell, or an empty one for none."""
    if isinstance(cell, NumberCell):
        return cell.written or str(cell)
    return "" if name in _USUAL and tidied.casefold() in _NO_VALUE and not is_own_export else tidied


def doubts(table: Table, columns: Mapping[str, Sequence[ColumnProfile]]) -> Iterator[str]:
    for column in columns.get(f"{PREFIX}version", ()) if not table.is_csv else ():
        cells = (row.cells[column.place] for row in islice(table.rows(), _ROWS_LOOKED_AT) if not row.fault)
        if any(isinstance(cell, NumberCell) and not cell.written for cell in cells):
            yield (
                f"{column.header!r} has numbers, and as a number 5.10 is 5.1. "
                "If there are such versions, export them as text."
            )


def merged(stored: Row, given: Row, fields: Sequence[str]) -> Row:
    """An attribute for which the file has none of these `fields` stays as it is stored."""
    if WHOLE in fields or WHOLE not in given:
        return given
    kept = {name: value for name, value in (stored[WHOLE] or {}).items() if PREFIX + name not in fields}
    if len(both := kept | (given[WHOLE] or {})) > limits.ATTRIBUTES:
        raise Invalid(
            f"Review {stored['external_id']!r} would have more than the limit of {limits.ATTRIBUTES} attributes. "
            "To remove one, give --column attributes.NAME="
        )
    return {**given, WHOLE: both}
