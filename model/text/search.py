"""Texts and queries as sequences of keys, so that a search is a look-up of keys in a row.

A text gives its words, for searches, and then its terms, as topics and rising terms count them.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
import regex

from model.text.inflections import base_forms
from model.text.languages import Language
from model.text.scripts import UNSPACED
from model.text.terms import find_candidates
from model.text.tokens import normalised, tokenize, with_own_capitals
from model.text.words import key_of

GAP = 0  # no phrase reaches across
Phrase = tuple[int, ...]

_TERM = key_of("term")  # tells the term "leak" from the word, which "does not leak" holds too
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"  # in those scripts a word is a phrase of characters, however it is cut
_WORD = regex.compile(rf"(?V1){_LETTER}(?:'?{_LETTER}|\p{{M}})*|[\p{{L}}\p{{N}}]\p{{M}}*|[\p{{So}}\p{{Sc}}]")
_APOSTROPHE = regex.compile(r"[`\u00b4\u02bc\u2018\u2032]")
_UNSEEN = regex.compile(r"[\u00ad\u200c-\u200f\u2060\ufe0e\ufe0f\ufeff]|(?<=i)\u0307")  # the last is left of "İ"
_QUOTES = r'"\u201c-\u201f\u00ab\u00bb\u300c\u300d\uff02'
_PART = regex.compile(rf"(-?)(?:[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]?|([^\s{_QUOTES}]+))")


class Query(NamedTuple):
    """A text matches if it has a phrase of each of `needed`, and none of `excluded`."""

    needed: list[list[Phrase]]
    excluded: list[Phrase]


def parse_search(search: str, languages: Sequence[Language]) -> Query:
    """Read words, "phrases", OR and -word, in any of these languages. A part without a word is passed over."""
    query, is_alternative = Query([], []), False
    for minus, quoted, bare in _PART.findall(search):
        if bare == "OR" and not minus and query.needed:
            is_alternative = True
        elif phrases := _distinct(tuple(word_keys(quoted or bare, language)) for language in languages):
            if minus:
                query.excluded.extend(phrases)
            elif is_alternative:
                query.needed[-1].extend(phrases)
            else:
                query.needed.append(phrases)
            is_alternative = False
    return query


def parse_term(term: str, languages: Sequence[Language]) -> Query:
    """What can be no term, such as "great", is looked for as words."""
    readings = [
        [tuple(run) for is_term, run in groupby(keys, GAP.__ne__) if is_term]
        for keys in term_keys([term] * len(languages), languages)
    ]
    runs = min(filter(None, readings), key=len, default=[])
    needed = [_distinct(alike) for alike in zip(*(each for each in readings if len(each) == len(runs)), strict=True)]
    return Query(needed, []) if runs else parse_search(f'"{term}"', languages)


def _distinct(phrases: Iterable[Phrase]) -> list[Phrase]:
    return list(dict.fromkeys(filter(None, phrases)))


def word_keys(text: str, language: Language) -> list[int]:
    # Splitting at spaces is far quicker than the pattern, which then sees each distinct chunk once.
    return list(chain.from_iterable([_chunk_keys(chunk, language) for chunk in text.split()]))


def term_keys(texts: Sequence[str], languages: Sequence[Language]) -> list[list[int]]:
    """Return each text's content words, each with its negator, and a gap after each run of adjacent ones."""
    if not texts:
        return []
    found = find_candidates(tokenize(texts, languages))
    words, owners = found.runs[0], found.tokens.review[found.position]
    ends = np.flatnonzero(np.diff(found.position, append=-1) != 1)
    keys = np.insert(words.keys[words.kind] ^ _TERM, ends + 1, GAP)
    starts = np.searchsorted(np.insert(owners, ends + 1, owners[ends]), np.arange(1, len(texts)))
    return [part.tolist() for part in np.split(keys, starts)]


@lru_cache(maxsize=100_000)
def _chunk_keys(chunk: str, language: Language) -> Phrase:
    plain = _UNSEEN.sub("", normalised(with_own_capitals(_APOSTROPHE.sub("'", chunk), language)))
    return tuple(key_of(lemma.casefold()) for word in _WORD.findall(plain) for lemma in base_forms(word, language))
