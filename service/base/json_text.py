"""What a JSON text holds that its parsed values would not show."""

import json
import re
from typing import Self

from service.base import limits

_UP_TO_A_VALUE = r'(?:[^"\[{,]++|"(?:[^"\\]++|\\.)*+")*+[\[{,]'
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+("?)', re.DOTALL)
_LONGEST_STRING = 12 * limits.TEXT_CHARACTERS + 2  # bytes: an escaped emoji takes 12
_CHEAP_TO_DECODE = 4 * 2**20  # bytes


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


def decoded(body: bytes) -> str:
    """Return a JSON text in which any string that no field could hold gives way to one just over the limit.

    Its review is still rejected, but the string is never decoded, which can take 8 times its size.
    """

    def shortened(string: re.Match[bytes]) -> bytes:
        is_too_long = string.end() - string.start() > _LONGEST_STRING
        return b'"' + b"x" * (limits.TEXT_CHARACTERS + 1) + string[1] if is_too_long else string[0]

    encoding = json.detect_encoding(body)
    if len(body) > _CHEAP_TO_DECODE and encoding.startswith("utf-8"):
        body = _STRING.sub(shortened, body, count=2 * limits.JSON_VALUES)
    return body.decode(encoding, "surrogatepass")


def has_more_values(text: str, most: int) -> bool:
    """Count without parsing, since that turns the 3 bytes of `{},` into 70.

    Each value but the outermost follows a comma or an opening bracket that is not in a string.
    """
    could_have = len(text) > most and sum(map(text.count, "[{,")) > most
    return could_have and re.match(f"(?:{_UP_TO_A_VALUE}){{{most + 1}}}+", text, re.DOTALL) is not None
