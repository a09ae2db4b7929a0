"""Ratings as files spell them: 4,5 or 2/5 or "Rated 4 out of 5", and verdicts such as true."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from statistics import median
from typing import NamedTuple

from service.base.errors import Invalid
from service.intake.imports.dates import month_named
from service.records.scale import Scale

NO_NUMBER = re.compile(
    r"[-\N{EN DASH}\N{EM DASH}]*|n/?a|nan|none|null|no rating|#[\w/]+[!?]?"
)  # the last: a formula's error
_LABEL = re.compile(
    "rat|star|stern|score|bewert|not[aé]|toile|estrel|stell|bintang|bubble|point|punkt|ocen|puan|grade|星|評|评|별|점"
)
_NUMBER = re.compile(r"(?:^-|(?<=: )-)?(?:\d+[.,]|(?<![a-z])[.,])?\d+(?:e[+-]\d\d)?", re.ASCII)
_WORDS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_STARS = re.compile(r"[★⭐☆]+(\.5)?☆*")
_RANGE = re.compile(r"\d\s*-\s*\d")
_SCALE_REMARK = re.compile(r"\(\d ?- ?(\d+)\)")
_TOP_IN_WORDS = re.compile(r"\bof (five|ten)\b")
_WORD_OUT_OF = re.compile(rf"\b(?:{'|'.join(_WORDS)})(?=(?: stars?)? (?:out )?of \d)")
_TOP_ALONE = re.compile(r"(?:out of|/|\bvon|\bsur) ?\d")
_TOP_FIRST = re.compile("のうち|만점|üzerinden")
_BESIDE_A_WORD = re.compile(r"\d+[-. ]+([a-zä]{3})\.?|([a-zä]{3})[-.] ?\d+")  # Excel turns 2/5 into 05-Feb
_FOR = {"true", "yes", "y", "recommended", "recommend", "positive", "thumbs up", "like", "👍", "ja", "oui", "sí"}
_AGAINST = {"false", "no", "n", "not recommended", "negative", "thumbs down", "dislike", "👎", "nein", "non"}
_LABEL_WORDS = 3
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
    if stars := _STARS.fullmatch(text):
        full, half, empty = len(re.findall("[★⭐]", text)), bool(stars[1]), text.count("☆")
        return Rating(full + half / 2, full + half + empty if empty else None)
    if (word := re.sub(r"[ _]stars?$", "", text)) in _WORDS:
        return Rating(_WORDS[word])
    if len(text) <= _LONGEST and (rating := _labelled(text)):
        return rating
    raise Invalid(f"rating: {cell[:40]!r} is not a rating")


def _labelled(text: str) -> Rating | None:
    """Read one number with words around it, or two of which one is the scale's top."""
    if remark := _SCALE_REMARK.search(text):
        text = f"{text.replace(remark[0], '')} of {remark[1]}"
    text = _TOP_IN_WORDS.sub(lambda top: "of 5" if top[1] == "five" else "of 10", text)
    text = _WORD_OUT_OF.sub(lambda word: str(_WORDS[word[0]]), text)
    if _RANGE.search(text) or ((date := _BESIDE_A_WORD.fullmatch(text)) and month_named(date[1] or date[2])):
        return None
    numbers = [float(number.replace(",", ".")) for number in _NUMBER.findall(text)]
    if len(numbers) == 1 and not _TOP_ALONE.search(text):
        before, after = (len(re.findall(r"[^\W\d_]+", side)) for side in _NUMBER.split(text))
        if not before or (not after and before <= _LABEL_WORDS) or _LABEL.search(text):
            return Rating(numbers[0], 100 if text.endswith("%") else None)
    if _TOP_FIRST.search(text):
        numbers.reverse()
    return Rating(*numbers) if len(numbers) == 2 and numbers[0] <= numbers[1] else None


def read_verdict(cell: str, scale: Scale) -> Rating | None:
    """For is the scale's top, and against is its bottom."""
    if NO_NUMBER.fullmatch(text := cell.casefold().replace("_", " ")):
        return None
    if text in _FOR or text in ("1", "1.0"):
        return Rating(scale.high)
    if text in _AGAINST or text in ("0", "0.0", "-1"):
        return Rating(scale.low)
    raise Invalid(f"rating: {cell[:40]!r} is neither for nor against")


def is_verdict(cell: str) -> bool:
    text = cell.casefold().replace("_", " ")
    return text in _FOR or text in _AGAINST


def likely_scale(ratings: Sequence[Rating]) -> Scale | None:
    """Return the usual scale that these could be on. Counts of votes fit none: most are small, and a few huge."""
    values = [rating.value for rating in ratings]
    tops = {rating.out_of for rating in ratings if rating.out_of}
    if len(tops) > 1:
        return None
    if min(values) < 0:
        return Scale(min(values), max(values)) if -min(values) == max(values) <= 10 else None
    top = max(tops, default=next((top for top in (1, 5, 10, 20, 100) if top >= max(values)), 0))
    if max(values) > top or (not tops and top > 10 and median(values) < top / 4):
        return None
    return Scale(0 if min(values) < 1 or top > 10 or top == 1 else 1, top)
