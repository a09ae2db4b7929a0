"""Ratings as files spell them: 4,5 or 2/5 or "Rated 4 out of 5"."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from service.base.errors import Invalid

NO_NUMBER = re.compile(
    r"[-\N{EN DASH}\N{EM DASH}]*|n/?a|nan|none|null|no rating|#[\w/]+[!?]?"
)  # the last: a formula's error
_LABEL = re.compile("rat|star|stern|score|bewert|not[aé]|toile|estrel|stell|bintang|bubble")
_NUMBER = re.compile(r"(?:^-)?\d*[.,]?\d+(?:e[+-]\d\d)?", re.ASCII)
_WORDS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_FULL_STARS, _EMPTY_STARS = "★⭐", "☆"
_NOT_A_RATING = re.compile(r"\d\s*-\s*\d|^\d+[-. ]+[a-zä]{3}\.?$|^[a-zä]{3}[-.] ?\d+$")  # Excel turns 2/5 into 05-Feb
_LONGEST = 100  # characters


class Rating(NamedTuple):
    value: float
    out_of: float | None = None


def read_rating(cell: str) -> Rating | None:
    return _read(cell[: _LONGEST + 1])


@lru_cache(maxsize=1024)
def _read(cell: str) -> Rating | None:
    text = unicodedata.normalize("NFKC", re.sub(" ?½", ".5", cell)).casefold().replace("\N{VARIATION SELECTOR-16}", "")
    if NO_NUMBER.fullmatch(text):
        return None
    if not text.strip(_FULL_STARS + _EMPTY_STARS):
        return Rating(len(text) - text.count(_EMPTY_STARS), len(text) if _EMPTY_STARS in text else None)
    if (word := re.sub(r"[ _]stars?$", "", text)) in _WORDS:
        return Rating(_WORDS[word])
    numbers = [float(number.replace(",", ".")) for number in _NUMBER.findall(text[:_LONGEST])]
    if len(text) <= _LONGEST and not _NOT_A_RATING.search(text):
        if len(numbers) == 1 and (_NUMBER.match(text) or _LABEL.search(text)):
            return Rating(numbers[0], 100 if text.endswith("%") else None)
        if len(numbers) == 2 and numbers[0] <= numbers[1]:
            return Rating(*numbers)
    raise Invalid(f"rating: {cell[:40]!r} is not a rating")
