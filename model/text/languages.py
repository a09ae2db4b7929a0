"""What is known of each language before any review is read."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import stopwordsiso


@cache
def read_list(name: str) -> dict[str, Any]:
    return tomllib.loads((files("model.text") / "lists" / f"{name}.toml").read_text(encoding="utf-8"))


NAMES: dict[str, str] = read_list("names")
LANGUAGES = tuple(sorted(NAMES))
# Older codes, and varieties that are read as their standard language.
ISO_CODES = {"iw": "he", "jw": "jv", "no": "nb", "sh": "hbs", "arz": "ar", "wuu": "zh", "yue": "zh"}

_CURATED = ("en", "id")
_WORD_LISTS = "verdicts", "negators", "obstacles", "turns", "contrast", "vague", "light", "venting", "openers"
_DICTIONARY_CODES = dict.fromkeys(("bs", "hr", "sr"), "hbs")
_STOP_LIST_CODES = {"hbs": "hr", "nb": "no", "nn": "no"}


@dataclass(frozen=True)
class Phrasing:
    """How to find phrases about nouns without a parser. The lists say what each field is."""

    noun_first: bool = False
    noun_suffix: str = ""
    verb_suffix: str = ""
    action_suffixes: list[str] = field(default_factory=list)
    before_nouns: frozenset[str] = frozenset()
    after_nouns: frozenset[str] = frozenset()
    between_nouns: frozenset[str] = frozenset()
    links: frozenset[str] = frozenset()
    degrees: frozenset[str] = frozenset()
    generic: frozenset[str] = frozenset()

    @property
    def tells_nouns(self) -> bool:
        return bool(self.before_nouns or self.after_nouns)


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    dictionary: str | None  # the lemmatiser's code for it, if it has one
    function_words: frozenset[str]
    filler: frozenset[str]
    verdicts: frozenset[str]  # among the filler
    negators: frozenset[str]
    obstacles: frozenset[str]
    turns: frozenset[str]
    turn_pattern: str | None
    contrast: frozenset[str]
    vague: frozenset[str]  # nouns that make no topic
    light: frozenset[str]  # words that make a problem only when negated. In English, the thesaurus tells.
    venting: frozenset[str]  # words that make no problem
    openers: frozenset[str]  # tie a clause to the one before
    conjunction: str
    spellings: Mapping[str, str]  # variant → standard form
    phrasing: Phrasing

    def __reduce__(self) -> tuple[Any, ...]:
        """It passes between processes as its code, so each has one object for a language."""
        return language, (self.code,)


@cache
def language(code: str) -> Language:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES  # slow to load

    lists = read_list(code) if code in _CURATED else _ready_made(code)

    def words(name: str) -> frozenset[str]:
        return frozenset(lists.get(name, "").split())

    cues: dict[str, Any] = {name: frozenset(words.split()) for name, words in lists["phrases"].items()}
    dictionary, spellings = _DICTIONARY_CODES.get(code, code), lists.get("spellings", {})
    return Language(
        code,
        dictionary=dictionary if dictionary in SUPPORTED_LANGUAGES else None,
        function_words=words("function"),
        filler=words("filler") | words("verdicts"),
        turn_pattern=lists.get("turn_pattern"),
        conjunction=lists.get("conjunction", "&"),
        spellings={variant: standard for standard, variants in spellings.items() for variant in variants.split()},
        phrasing=Phrasing(**lists["nouns"], **cues),
        **{name: words(name) for name in _WORD_LISTS},
    )


def name_of(code: str) -> str:
    return NAMES.get(code, code)


def _ready_made(code: str) -> dict[str, Any]:
    """A stop list may hold "schlecht" or "bueno". As filler they make no topic, and still say something."""
    lists: dict[str, Any] = read_list("others").get(code, {})
    return lists | {
        "filler": " ".join(stopwordsiso.stopwords(_STOP_LIST_CODES.get(code, code))),
        "contrast": lists.get("turns", ""),
        "nouns": {"noun_first": lists.get("noun_first", True), "verb_suffix": lists.get("verb_suffix", "")},
        "phrases": {name: lists.get(name, "") for name in ("before_nouns", "after_nouns")},
    }
