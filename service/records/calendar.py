"""Calendar slices in a market's time zone. A slice is known by its first day."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from service.base.errors import Invalid

SliceLength = Literal["year", "quarter", "month", "week", "day"]

_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_DAYS = {"week": 7, "day": 1}
_LABEL = re.compile(r"([12]\d{3})(?:-Q([1-4])|-W(\d\d)|-(\d\d)(?:-(\d\d))?)?", re.ASCII)


class Period(NamedTuple):
    """The slices from `first` to `last`, both included. By default, all of them."""

    first: date = date.min
    last: date = date.max

    def holds(self, start: date) -> bool:
        return self.first <= start <= self.last


@dataclass(frozen=True)
class Calendar:
    length: SliceLength
    zone: ZoneInfo

    def moment(self, given: datetime) -> datetime:
        """A time without a zone is in the market's."""
        return given if given.tzinfo else datetime.combine(given, given.time(), self.zone)  # quicker than `replace`

    def day_at(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def slice_at(self, moment: datetime) -> date:
        return self.slice_on(self.day_at(moment))

    def middle_day(self, start: date) -> float:
        return (start.toordinal() + self.after(start).toordinal()) / 2

    def with_middle(self, day: float) -> date:
        return self.slice_on(date.fromordinal(int(day)))

    def last_day(self, start: date) -> date:
        return self.after(start) - timedelta(days=1)

    def before(self, start: date) -> date:
        return self.slice_on(start - timedelta(days=1))

    def after(self, start: date) -> date:
        if self.length in _DAYS:
            return start + timedelta(days=_DAYS[self.length])
        years, month = divmod(start.month - 1 + _MONTHS[self.length], 12)
        return date(start.year + years, month + 1, 1)

    def starts_at(self, start: date) -> datetime:
        return datetime.combine(start, time(), self.zone)

    def ends_at(self, start: date) -> datetime:
        return self.starts_at(self.after(start))

    def is_open(self, start: date, now: datetime) -> bool:
        return start >= self.slice_at(now)

    def label(self, start: date) -> str:
        if self.length == "quarter":
            return f"{start.year}-Q{(start.month + 2) // 3}"
        return start.strftime({"year": "%Y", "month": "%Y-%m", "week": "%G-W%V", "day": "%Y-%m-%d"}[self.length])

    def parse(self, label: str) -> date:
        """Return the slice with this label, or the one that holds this day."""
        with suppress(ValueError):
            if match := _LABEL.fullmatch(label):
                year, quarter, week, month, day = (int(part or 0) for part in match.groups())
                first_month = month if day else month or max(3 * quarter - 2, 1)
                start = self.slice_on(
                    date.fromisocalendar(year, week, 1) if week else date(year, first_month, day or 1)
                )
                if day or self.label(start) == label:
                    return start
        example = self.label(self.slice_on(date(2026, 4, 3)))
        raise Invalid(f"{label[:30]!r} is not a {self.length}. Write one like {example}.")

    def period(self, first: str | None, last: str | None) -> Period:
        """Parse the labels of a period's ends, of which either may be left open."""
        period = Period(
            date.min if first is None else self.parse(first), date.max if last is None else self.parse(last)
        )
        if period.first > period.last:
            raise Invalid(f"The period ends before it begins: {first} is after {last}.")
        return period

    def slice_on(self, day: date) -> date:
        return _first_day(self.length, day)


@lru_cache(maxsize=16_384)
def _first_day(length: SliceLength, day: date) -> date:
    if length in _DAYS:
        return day - timedelta(days=day.weekday() % _DAYS[length])
    return date(day.year, day.month - (day.month - 1) % _MONTHS[length], 1)
