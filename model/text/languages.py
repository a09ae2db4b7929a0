"""What is known of each language before any review is read."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import stopwordsiso
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

LANGUAGES = tuple(sorted(SUPPORTED_LANGUAGES))

CURATED = ("en", "id")
_STOP_LIST_CODES = {"hbs": "hr", "nb": "no", "nn": "no"}


@dataclass(frozen=True)
class Phrasing:
    """How to find phrases about nouns without a parser. The lists say what each field is."""

    noun_first: bool
    noun_suffix: str
    action_suffixes: list[str]
    before_nouns: frozenset[str]
    after_nouns: frozenset[str]
    between_nouns: frozenset[str]
    links: frozenset[str]
    degrees: frozenset[str]
    generic: frozenset[str]


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    function_words: frozenset[str]
    negators: frozenset[str]
    turns: frozenset[str]
    filler: frozenset[str] = frozenset()
    contrast: frozenset[str] = frozenset()
    spellings: Mapping[str, str] = field(default_factory=dict)  # variant → standard form
    verdicts: frozenset[str] = frozenset()  # among the filler
    vague: frozenset[str] = frozenset()  # nouns that make no topic
    conjunction: str = "&"
    phrasing: Phrasing | None = None


@cache
def language(code: str) -> Language:
    turns = frozenset(_read_list("turns").get(code, "").split())
    if code not in CURATED:
        return Language(
            code,
            turns=turns,
            function_words=frozenset(stopwordsiso.stopwords(_STOP_LIST_CODES.get(code, code))),
            negators=frozenset(_read_list("negators").get(code, "").split()),
        )
    lists = _read_list(code)
    cues: dict[str, Any] = {name: frozenset(words.split()) for name, words in lists["phrases"].items()}
    return Language(
        code,
        turns=turns,
        function_words=frozenset(lists["function"].split()),
        negators=frozenset(lists["negators"].split()),
        filler=frozenset(lists["filler"].split() + lists["verdicts"].split()),
        contrast=frozenset(lists["contrast"].split()),
        verdicts=frozenset(lists["verdicts"].split()),
        vague=frozenset(lists["vague"].split()),
        conjunction=lists["conjunction"],
        phrasing=Phrasing(**lists["nouns"], **cues),
        spellings={
            variant: standard for standard, variants in lists["spellings"].items() for variant in variants.split()
        },
    )


def _read_list(name: str) -> dict[str, Any]:
    return tomllib.loads((files("model.text") / "lists" / f"{name}.toml").read_text(encoding="utf-8"))
