"""What users send: its fields, and the kinds of text that both databases can store."""

import re
from typing import Annotated

import regex
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from service.base import limits

_SURROGATE = re.compile("[\ud800-\udfff]")
_MARK = r"[\p{M}\uff9e\uff9f]"  # the last two become marks when normalised
_STACK_OF_MARKS = regex.compile(rf"{_MARK}(?<!{_MARK}{{2}}){_MARK}{{{limits.STACKED_MARKS}}}")


class Input(BaseModel):
    # A misspelt field, such as `dry_run`, must not pass for one that was left out.
    model_config = ConfigDict(extra="forbid")


def _storable(value: object) -> object:
    if isinstance(value, str):
        if "\0" in value:
            raise ValueError("holds a NUL character")
        if not value.isascii() and _SURROGATE.search(value):
            raise ValueError("holds a lone surrogate, which is half of a character")
    return value


def _not_stacked(text: str) -> str:
    """Normalising sorts a letter's marks, in a time that grows with the square of their number."""
    if not text.isascii() and _STACK_OF_MARKS.search(text):
        raise ValueError(f"has more than the limit of {limits.STACKED_MARKS} accents or other marks on one letter")
    return text


def _whole_number_as_text(value: object) -> object:
    if type(value) is int or (isinstance(value, float) and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    return value


def _single_spaced(text: str) -> str:
    if not (spaced := " ".join(text.split())):
        raise ValueError("is blank")
    return spaced


_STORABLE = BeforeValidator(_storable)
_NOT_STACKED = AfterValidator(_not_stacked)
_OR_A_NUMBER = BeforeValidator(_whole_number_as_text)

Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS), _STORABLE, _NOT_STACKED]
Title = Annotated[str, Field(max_length=limits.TITLE_CHARACTERS), _STORABLE, _OR_A_NUMBER, _NOT_STACKED]
Name = Annotated[
    str, Field(max_length=limits.NAME_CHARACTERS), _STORABLE, _OR_A_NUMBER, _NOT_STACKED, AfterValidator(_single_spaced)
]
