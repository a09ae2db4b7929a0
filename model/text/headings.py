"""Headings within a review, such as "Cons:" and "Update (May 2021):"."""

import re
from collections.abc import Iterator
from enum import IntEnum

from model.text.languages import read_list


class Section(IntEnum):
    NONE = 0
    PROS = 1
    CONS = 2
    UPDATE = 3
    ORIGINAL = 4  # what was written before an update
    SUMMARY = 5


_LISTS = read_list("headings")
HEADINGS = {each.strip(): Section[name.upper()] for name, listed in _LISTS.items() for each in listed.split(",")}
PRO_MARKS, CON_MARKS = "+✅✔✓☑\N{HEAVY PLUS SIGN}", "❌✖✗✘❎\N{HEAVY MINUS SIGN}"  # before an item of a list

_ANY = "|".join(re.escape(each.rstrip(":")) for each in sorted(HEADINGS, key=len, reverse=True))
_BEFORE_A_COLON = re.compile(rf"(?<=\s)(?:{_ANY})(?: \(?[\w/.,-]*\d[\w/., -]{{0,15}}\)?)? ?:$", re.IGNORECASE)
_LONGEST = 40  # characters, with a date


def heading_starts(text: str) -> Iterator[int]:
    """Find those within a line. In "after the last update: nothing", the word before the colon is none."""
    for colon in re.finditer(":", text):
        found = _BEFORE_A_COLON.search(text, max(colon.end() - _LONGEST, 0), colon.end())
        if found and (found[0][0].isupper() or found[0].startswith(("pros", "cons"))):
            yield found.start()
