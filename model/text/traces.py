"""Which of a model's terms came from deleted texts, and which of those no remaining text holds."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from zlib import crc32

from model.text.languages import language
from model.text.tokens import normalised, spellings
from model.text.words import analyse

_REPEATS = re.compile(r"(.)\1+")
_FEW_TERMS = 30


def word_digests(texts: Iterable[str]) -> set[int]:
    """Return what is noted of deleted texts until their words have been erased."""
    return set(map(_digest, {word for text in texts for word in _words(" ".join(spellings(text)))}))


def made_of(terms: Iterable[str], digests: Collection[int], languages: Sequence[str]) -> set[str]:
    """Return the terms that may have come from the texts with these digests."""
    listed = _listed(languages)
    own_words = {term: set(_words(term)) - listed or _words(term) for term in terms}
    return {term for term, words in own_words.items() if all(_digest(word) in digests for word in words)}


def not_held(terms: Collection[str], texts: Iterable[str], languages: Sequence[str]) -> set[str]:
    """Return the terms that none of the texts holds. It reads no further than to the last that it finds."""
    missing = {_words(term) for term in terms}
    listed, lengths = _listed(languages), set(map(len, missing))
    # A Korean verb, or a Turkish word, may be written otherwise than its term.
    probes = {words: max({""} | set(filter(str.isascii, words)) - listed, key=len) for words in missing}
    for text in texts if missing else ():
        if (
            len(missing) <= _FEW_TERMS
            and (plain := normalised(text))
            and not any(probes[each] in plain for each in missing)
        ):
            continue
        for words in _readings(text, languages):
            for length in lengths:
                missing.difference_update(zip(*(words[step:] for step in range(length)), strict=False))
        if not missing:
            break
    return {term for term in terms if _words(term) in missing}


def _readings(text: str, languages: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for rules in map(language, languages):
        written = spellings(text, rules)
        yield _words(" ".join(written))
        yield _words(" ".join(analyse(each, rules).form for each in written))


def _listed(languages: Sequence[str]) -> set[str]:
    """Return the words that a text may spell otherwise, as "dont" spells "not"."""
    return {word for code in languages for word in _words(" ".join(language(code).spellings.values()))}


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.replace("'", " ").split())


def _digest(word: str) -> int:
    """It is the same for "zorb", "zooorb" and "zorb2", which the model takes for one word."""
    plain = word.rstrip("0123456789").replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")
    return crc32(_REPEATS.sub(r"\1", plain).encode())
