"""Kinds of user text that both databases can store."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from service.base import limits

_SURROGATE = re.compile("[\ud800-\udfff]")


def _storable(value: object) -> object:
    if isinstance(value, str):
        if "\0" in value:
            raise ValueError("holds a NUL character")
        if not value.isascii() and _SURROGATE.search(value):
            raise ValueError("holds a lone surrogate, which is half of a character")
    return value


def _whole_number_as_text(value: object) -> object:
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    return value


def _single_spaced(text: str) -> str:
    if not (spaced := " ".join(text.split())):
        raise ValueError("is blank")
    return spaced


_STORABLE = BeforeValidator(_storable)
_OR_A_NUMBER = BeforeValidator(_whole_number_as_text)

Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS), _STORABLE]
Title = Annotated[str, Field(max_length=limits.TITLE_CHARACTERS), _STORABLE, _OR_A_NUMBER]
Name = Annotated[str, Field(max_length=limits.NAME_CHARACTERS), _STORABLE, _OR_A_NUMBER, AfterValidator(_single_spaced)]
