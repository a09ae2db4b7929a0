"""What one spelling is: its lemma and its part in a sentence."""

import hashlib
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, Self

import regex
import simplemma

from model.text.languages import Language
from model.text.scripts import PARTICLE

_LONGEST_WORD = 40
_STRETCH = regex.compile(r"(\p{L})\1{2,}")
_TRAILING_DIGITS = regex.compile(r"(?<=\p{L}{3})\d+$")
_SERIAL = regex.compile(r"\d{5}")  # "a7010198" may be an account, and must not become a term
_LETTER = regex.compile(r"[^\p{Han}\p{Hangul}]|\p{Hiragana}{2}")  # one Chinese or Korean sign can be a word
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+")


class Role(IntEnum):
    CONTENT = 0  # may become a topic's term
    FUNCTION = 1  # grammar: passed over
    FILLER = 2  # names no subject, but may carry feeling: "ok", "great"
    NEGATOR = 3
    EMOJI = 4
    BREAK = 5  # punctuation, numbers, "but": no phrase or negation reaches across


class Word(NamedTuple):
    spelling: str
    form: str  # in standard spelling
    lemma: str
    language: Language
    role: Role
    known: bool  # in the language's dictionary or lists
    form_key: int
    lemma_key: int
    name_key: int  # the same for "Häagen's", "haagens" and "Haagen"

    @classmethod
    @lru_cache(maxsize=200_000)  # each step loads the market's words anew
    def of(cls, spelling: str, form: str, lemma: str, language: Language, role: Role, *, known: bool) -> Self:
        plain = without_accents(spelling).replace("'", "")
        name = plain.removesuffix("s") if len(plain) > 3 else plain
        return cls(spelling, form, lemma, language, role, known, key_of(form), key_of(lemma), key_of(name))


def key_of(text: str) -> int:
    """Return a 64-bit hash that is the same in every process."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


@lru_cache(maxsize=200_000)
def analyse(spelling: str, language: Language) -> Word:
    form = _standard_form(spelling, language)
    lemma, role = _lemma_and_role(form, language)
    return Word.of(spelling, form, lemma, language, role, known=role != Role.CONTENT or _is_known(form, language))


def without_accents(text: str) -> str:
    return text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", text))


def _is_known(form: str, language: Language) -> bool:
    return language.dictionary is None or simplemma.is_known(form, language.dictionary)


def _standard_form(spelling: str, language: Language) -> str:
    if _STRETCH.search(spelling):  # "goooood" is "good", and "looove" is "love"
        doubled = _STRETCH.sub(r"\1\1", spelling)
        spelling = doubled if _is_known(doubled, language) else _STRETCH.sub(r"\1", spelling)
    return language.spellings.get(spelling, spelling)


def _lemma_and_role(form: str, language: Language) -> tuple[str, Role]:
    if form in language.negators:
        return form, Role.NEGATOR
    if form[0] == PARTICLE:
        return form, Role.FUNCTION
    if not form[0].isalpha() or form in language.contrast or len(form) > _LONGEST_WORD or _SERIAL.search(form):
        return form, Role.EMOJI if unicodedata.category(form[0]) == "So" else Role.BREAK
    stem = _TRAILING_DIGITS.sub("", max(form.split("'"), key=len))  # "dog's", "l'hôtel", "masuk2"
    lemma = simplemma.lemmatize(stem, language.dictionary).lower() if language.dictionary else stem
    # A lone Chinese sign in English is mostly an apostrophe that was wrongly decoded.
    is_a_letter = _LETTER.fullmatch(stem) or (len(stem) == 1 and language.code == "en")
    if is_a_letter or not language.function_words.isdisjoint((stem, lemma)):
        return lemma, Role.FUNCTION
    return lemma, Role.CONTENT if language.filler.isdisjoint((stem, lemma)) else Role.FILLER
