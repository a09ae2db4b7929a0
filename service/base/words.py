"""Figures and labels as people say them."""

import re
from calendar import month_abbr
from collections.abc import Sequence
from datetime import date

from model.text.privacy import masked

_MOST_NAMED = 4
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_FRACTIONS = {0.1: "a tenth of", 0.2: "a fifth of", 0.25: "a quarter of", 1 / 3: "a third of", 0.5: "half"}
_LABEL = re.compile(r"(\d{4})-(?:(Q\d)|W(\d\d)|(\d\d)(?:-(\d\d))?)")


def slice_name(label: str) -> str:
    if not (match := _LABEL.fullmatch(label)):
        return label
    year, quarter, week, month, number = match.groups()
    if quarter or week:
        return f"{quarter or f'Week {int(week)},'} {year}"
    return f"{int(number)} {month_abbr[int(month)]} {year}" if number else f"{month_abbr[int(month)]} {year}"


def period(first: str, last: str) -> str:
    return slice_name(last) if first == last else f"{slice_name(first)} to {slice_name(last)}"


def during(first: str, last: str) -> str:
    is_a_day = len(last) == len("2026-04-03")
    return f"{'from' if first != last else 'on' if is_a_day else 'in'} {period(first, last)}"


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def day(when: date, *, year: bool = True) -> str:
    return f"{when.day} {month_abbr[when.month]}" + f" {when.year}" * year


def days(first: date, last: date) -> str:
    start = first.day if first.replace(day=1) == last.replace(day=1) else day(first, year=first.year != last.year)
    return f"on {day(last)}" if first == last else f"from {start} to {day(last)}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def rivals_in_words(rivals: Sequence[str]) -> str:
    return f"its {len(rivals)} chosen rivals" if len(rivals) > _MOST_NAMED else listed(rivals) or "the other brands"


def attribute(name: str, value: str) -> str:
    """Say what reviews with this value are. An attribute of the user's own may hold a private detail."""
    opening = {"version": "on version", "country": "from", "source": "from", "product": "of"}.get(name)
    return f"{opening} {value}" if opening else f"with {name} “{masked(value, f'{name} {value}')}”"


def ordinal(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def in_general(subject: str | None) -> str:
    """Return what follows a problem's count of reviews, with a space before it."""
    return f" on “{subject}” in general" if subject else ""


def counted(count: int, noun: str = "review") -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def rate(share: float) -> str:
    """A decimal tells small rates apart, and is only noise in a large one."""
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def figure(value: float, decimals: int = 2) -> str:
    return f"{value:z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def signed(change: float, decimals: int = 2) -> str:
    return f"{change:+z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def times(ratio: float) -> str:
    if ratio < 1.95:
        return f"{ratio:.1f} times"
    whole = round(ratio)
    return "twice" if whole == 2 else f"{_NUMBERS[whole] if whole < len(_NUMBERS) else f'{whole:,}'} times"


def amount(size: float, unit: str) -> str:
    """Say a size as people do: as a plain part of a star where one is near, and else to a tenth unless it is small."""
    fraction = min(_FRACTIONS, key=lambda each: abs(each - size))
    is_near = unit == "stars" and abs(fraction - size) <= fraction / 15
    return f"{_FRACTIONS[fraction]} a star" if is_near else f"{figure(size, 2 if size < 0.295 else 1)} {unit}"


def span(low: float, high: float) -> str:
    """A dash cannot be told from a minus sign beside it."""
    return f"{signed(low, 1)} to {signed(high, 1)}" if low < 0 else f"{low:.1f}\N{EN DASH}{high:.1f}"
