"""The choices that the upload form offers for a file, and the importer's advice in that form's words."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from service.base import limits
from service.dashboard.errors import label_of
from service.intake.imports import attributes
from service.intake.imports.metrics import PREFIX

_OPTIONS = ("source", "scale", "date-order", "date-zone", "decimal-mark", "encoding")
_LABELS = {"brand": "Brand of every row"} | {option: label_of(option.replace("-", "_")) for option in _OPTIONS}
_OPTION = re.compile(rf"--({'|'.join(_LABELS)})(?: (NAME|ZONE|dmy|mdy|point|comma|cp\d+|gb18030|big5|-?\d+-\d+)\b)?")
_COLUMN_OPTION = re.compile(r"--column (?:'(\w+)=([^']*)'|(\w+)=(\w*))")
_VALUES = {"NAME": None, "ZONE": None, "dmy": "day first", "mdy": "month first"}
_FIELDS = {
    "posted_at": "Date",
    "brand": "Brand",
    "rating": "Rating",
    "text": "Text",
    "title": "Title",
    "product": "Product",
    "category": "Category",
    "source": "Source",
    "url": "Link",
    "id": "Review id",
    "attributes.version": "Version",
    "attributes.country": "Country",
}


class ColumnControl(NamedTuple):
    label: str
    options: dict[str, str]  # the words for each FIELD=HEADER
    chosen: str


def column_controls(
    headers: Sequence[str], found: Mapping[str, Sequence[str]], chosen: Sequence[str]
) -> list[ColumnControl]:
    """Every choice gets a control, also one that was recalled from the command, or the next try would lose it."""
    left, controls = list(chosen), list[ColumnControl]()
    unique = [header for header in headers if header and headers.count(header) == 1]

    def add(label: str, prefix: str, options: dict[str, str]) -> None:
        if choice := next((each for each in left if each.startswith(prefix)), ""):
            left.remove(choice)
            options.setdefault(choice, choice.partition("=")[2] or "Leave out")
        controls.append(ColumnControl(label, options, choice))

    for field, name in _FIELDS.items():
        prefix = f"{field}="
        options = {
            f"{prefix}{header if header in unique else place}": header or f"Column {place}"
            for place, header in enumerate(headers, start=1)
        }
        is_chosen = any(each.startswith(prefix) for each in left)
        blank = "Automatic" if is_chosen else f"Found: {' + '.join(found[field])}" if found.get(field) else "None found"
        add(f"{name} column", prefix, {"": blank} | options | {prefix: "Leave out"})
        if field == "text" and is_chosen:
            add("More text", prefix, {"": "None"} | options)
    to_keep = {"": "None"} | {f"{attributes.PREFIX}{_as_a_name(header)}={header}": header for header in unique}
    for _ in range(1 + sum(each.startswith(attributes.PREFIX) for each in left)):  # and one for the next
        add("Also keep, to filter by", attributes.PREFIX, dict(to_keep))
    add("A number to explain", PREFIX, {"": "None"} | {f"{PREFIX}{header}={header}": header for header in unique})
    for choice in list(left):
        add(f"{choice.partition('=')[0].removeprefix(PREFIX).capitalize()} column", choice, {"": "Automatic"})
    return controls


def _as_a_name(header: str) -> str:
    return " ".join(re.sub("[:=]", " ", header).split())[: limits.ATTRIBUTE_NAME_CHARACTERS]


def name_choices(options: Mapping[str, Any]) -> str:
    labelled = ((label, options.get(option.replace("-", "_"))) for option, label in _LABELS.items())
    named = [f"“{label}: {_VALUES.get(value) or value}”" for label, value in labelled if value]
    return ", ".join(named + ["the columns"] * ("column" in options))


def in_page_words(message: str) -> str:
    """The importer's advice names the command's options."""

    def option(match: re.Match[str]) -> str:
        value = _VALUES.get(match[2], match[2])
        return f"“{_LABELS[match[1]]}{f': {value}' if value else ''}”"

    def column(match: re.Match[str]) -> str:
        field, header = match[1] or match[3], match[2] or match[4] or "none"
        return f"“{_FIELDS.get(field, field)}{' column' if header == 'HEADER' else f': {header}'}”"

    return _COLUMN_OPTION.sub(column, _OPTION.sub(option, message))
