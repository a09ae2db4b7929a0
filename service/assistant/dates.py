"""Periods as people write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from service.base.errors import Invalid
from service.records.calendar import Calendar, Period, SliceLength

EXAMPLES = "2025, 2025-03, March 2025, Q1 2025, 2025-W14, 2025-03-14, 2024-11 to 2025-02, since 2024 or until 2024"

_FORMS: dict[SliceLength, list[str]] = {
    "year": ["%Y"],
    "month": ["%Y-%m", "%B %Y", "%b %Y"],
    "day": ["%Y-%m-%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"],
}


def days_of(period: str) -> Period:
    """Return its first and last day."""
    match re.split(r" ?\b(to|until|since)\b ?", re.sub("^from ", "since ", period.lower().replace(",", ""))):
        case ["all"]:
            days = Period()
        case [one]:
            days = _days(one)
        case ["", "since", first]:
            days = Period(first=_days(first).first)
        case ["", _, last]:
            days = Period(last=_days(last).last)
        case [first, "to" | "until", last] | ["", "since", first, "to" | "until", last]:
            days = Period(_days(first).first, _days(last).last)
        case _:
            days = _days(period)
    if days.first > days.last:
        raise Invalid(f"{period!r} ends before it begins. Put the earlier date first.")
    return days


def _days(text: str) -> Period:
    label = re.sub(r"(Q\d) (\d{4})|(\d{4}) (Q\d)", r"\2\3-\1\4", text.upper())
    with suppress(Invalid):
        if "-Q" in label or "-W" in label:
            return _whole("quarter" if "-Q" in label else "week", label)
    for length, forms in _FORMS.items():
        for form in forms:
            with suppress(ValueError, Invalid):
                return _whole(length, datetime.strptime(text, form).replace(tzinfo=UTC).date().isoformat())
    raise Invalid(f"{text!r} is no date with its year. Write a period like {EXAMPLES}.")


def _whole(length: SliceLength, label: str) -> Period:
    calendar = Calendar(length, ZoneInfo("UTC"))
    start = calendar.parse(label)
    return Period(start, calendar.last_day(start))
