"""Which of a file's columns feed which of a review's fields."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from service.errors import Invalid
from service.reviews.schemas import NewReview

FIELDS = tuple(NewReview.model_fields)

Columns = dict[str, list[str]]  # field → headers; only `text` takes several


def match_columns(headers: Collection[str], chosen: Mapping[str, Sequence[str]]) -> Columns:
    """Take each field from the columns chosen for it, else from the one that bears its name."""
    columns: Columns = {}
    taken = {_plain(header) for names in chosen.values() for header in names}
    for field in FIELDS:
        for name in chosen.get(field, [] if field in taken else [field]):
            found = [header for header in headers if _plain(header) == _plain(name)]
            if len(found) > 1:
                raise Invalid(f"{len(found)} columns are named {name!r}. Rename or remove all but one")
            if found:
                columns.setdefault(field, []).extend(found)
    return columns


def check_columns(
    columns: Columns, headers: Collection[str], chosen: Mapping[str, Sequence[str]], given: Collection[str]
) -> None:
    """Refuse a file that lacks what every review needs. `given` fields come from options instead."""
    present = {_plain(header) for header in headers}
    missing = [repr(name) for names in chosen.values() for name in names if _plain(name) not in present]
    covered = {*columns, *given, *(field for field, names in chosen.items() if names)}
    missing += [field for field in ("brand", "posted_at") if field not in covered]
    if covered.isdisjoint(("rating", "text", "title")):
        missing.append("rating or text")
    if not missing:
        return
    advice = "Name a column with --column FIELD=HEADER, or the brand with --brand NAME"
    if len(headers) == 1:
        advice = "The first row must be the header, with commas between its columns"
    shown = ", ".join(repr(header[:60]) for header in list(headers)[:30])
    raise Invalid(f"it has no column for {', '.join(missing)}. Its columns are {shown}. {advice}")


def fields_of(cells: Mapping[str, Any], columns: Columns) -> dict[str, Any]:
    fields = {}
    for field, headers in columns.items():
        values = [cells[header] for header in headers]
        fields[field] = values[0] if len(values) == 1 else "\n\n".join(str(value) for value in values if value)
    return fields


def _plain(header: str) -> str:
    return "_".join(header.casefold().replace("-", " ").split())
