"""Take a brand's names out of a file's name or an option, however they are spelled there."""

import re
import unicodedata
from collections.abc import Iterable

import regex

from service.records.brands import plain_key

_DISTINCT_LETTERS = 6  # a shorter name may be part of another word
_WORD = regex.compile(r"\p{N}+|(?:\p{Lu}\p{M}*)+(?!\p{Ll}|\p{M})|\p{Lu}?[\p{Ll}\p{M}]+|[\p{L}\p{M}]")


def without_names(text: str, names: Iterable[str], replacement: str) -> str:
    text = unicodedata.normalize("NFC", text)
    for name in sorted(names, key=len, reverse=True):
        for spelling in (name, plain_key(name), name.replace("&", "and")):
            text = _without(text, key) if (key := _letters(spelling)) else text.replace(spelling, "\0")
    return text.replace("\0", replacement)


def _without(text: str, key: str) -> str:
    """Put a null character in the place of each run of the text whose letters are the key."""
    places = [at for at, character in enumerate(text) for _ in _letters(character)]
    edges = {edge for word in _WORD.finditer(text) for edge in word.span()}
    for found in reversed(list(re.finditer(re.escape(key), _letters(text)))):
        start, end = places[found.start()], places[found.end() - 1] + 1
        if len(key) >= _DISTINCT_LETTERS or {start, end} <= edges:
            text = f"{text[:start]}\0{text[end:]}"
    return text


def _letters(text: str) -> str:
    return "".join(letter for each in text if each.isalnum() for letter in plain_key(each) if letter.isalnum())
