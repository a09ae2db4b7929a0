"""Kinds of user text that both databases can store."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from service import limits

_SURROGATE = re.compile("[\ud800-\udfff]")


def _storable(value: object) -> object:
    if isinstance(value, str):
        if "\0" in value:
            raise ValueError("holds a NUL character")
        if not value.isascii() and _SURROGATE.search(value):
            raise ValueError("holds a lone surrogate, which is half of a character")
    return value


def _single_spaced(text: str) -> str:
    if not (spaced := " ".join(text.split())):
        raise ValueError("is blank")
    return spaced


_STORABLE = BeforeValidator(_storable)

Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS), _STORABLE]
Title = Annotated[str, Field(max_length=limits.TITLE_CHARACTERS), _STORABLE]
Name = Annotated[
    str, Field(max_length=limits.NAME_CHARACTERS, coerce_numbers_to_str=True), _STORABLE, AfterValidator(_single_spaced)
]
