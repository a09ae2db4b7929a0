"""Which language a text is in, and which languages a market has."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pycld2
import regex

from model.text.cleaning import cleaned
from model.text.languages import ISO_CODES, NAMES

_READ = 600  # characters
_LEAST_LENGTH = 24  # in bytes, so that a script which tells its language needs fewer letters
_NO_TEXT = regex.compile(r"\p{C}")  # the detector refuses these
_LEAST_SHARE, _LEAST_TEXTS, _MOST_LANGUAGES = 0.04, 20, 12
# A detector takes each for the others, above all in everyday spelling.
_KIN = ("id ms jv su", "nb nn da", "hr bs sr hbs", "es gl", "nl af fy", "en sco", "cs sk")


class Detected(NamedTuple):
    code: str | None
    is_sure: bool


def detect_language(text: str) -> Detected:
    start = cleaned(text[:_READ])
    given = (start if start.isprintable() else _NO_TEXT.sub(" ", start)).encode()
    is_reliable, length, ((_, code, *_), *_) = pycld2.detect(given, isPlainText=True)
    if not is_reliable:
        code = pycld2.detect(given, isPlainText=True, bestEffort=True)[2][0][1]
    code = ISO_CODES.get(code, code)
    return Detected(code, is_reliable and length >= _LEAST_LENGTH) if code in NAMES else Detected(None, False)


def market_languages(sure: Mapping[str, int], setting: str) -> list[str]:
    """Return those that are more than a stray few of the texts whose language is sure. The main one comes first."""
    counts = Counter[str]()
    for code in sorted(sure, key=lambda code: (-sure[code], code)):
        counts[kin_among(code, list(counts)) or code] += sure[code]
    least = max(_LEAST_TEXTS, _LEAST_SHARE * counts.total())
    found = [code for code, count in counts.most_common(_MOST_LANGUAGES) if count >= least] or [setting]
    if (own := kin_among(setting, found)) and 2 * counts[own] >= counts[found[0]]:
        return [setting, *(code for code in found if code != own)]
    return found


def read_as(code: str | None, is_sure: bool, languages: Sequence[str]) -> str:
    """A mere guess counts only if the market has that language. "Top!" is then in its main one."""
    return (code and kin_among(code, languages)) or (code if code and is_sure else languages[0])


def kin_of(code: str) -> list[str]:
    return next((kin for kin in map(str.split, _KIN) if code in kin), [code])


def kin_among(code: str, languages: Sequence[str]) -> str | None:
    return code if code in languages else next((each for each in languages if each in kin_of(code)), None)
