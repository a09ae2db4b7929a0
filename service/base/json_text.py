"""What a JSON text holds that its parsed values would not show."""

import re
from typing import Self

_UP_TO_A_VALUE = r'(?:[^"\[{,]++|"(?:[^"\\]++|\\.)*+")*+[\[{,]'


class Spelt(float):
    """A number that prints as it was written, for `parse_float`. Version 5.10 is not version 5.1."""

    __slots__ = ("_spelling",)
    _spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number._spelling = spelling
        return number

    def __str__(self) -> str:
        return self._spelling


def has_more_values(text: str, most: int) -> bool:
    """Count without parsing, since that turns the 3 bytes of `{},` into 70.

    Each value but the outermost follows a comma or an opening bracket that is not in a string.
    """
    could_have = len(text) > most and sum(map(text.count, "[{,")) > most
    return could_have and re.match(f"(?:{_UP_TO_A_VALUE}){{{most + 1}}}+", text, re.DOTALL) is not None
