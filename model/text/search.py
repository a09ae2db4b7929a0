"""Texts and queries as sequences of keys, so that a search is a look-up of keys in a row.

A text gives its words, for searches, and then its terms, as topics and rising terms count them.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import regex

from model.arrays import Ints
from model.text.cleaning import whole_text
from model.text.inflections import base_forms
from model.text.languages import Language, language
from model.text.parsing import Parsed, Written, parse
from model.text.scripts import UNSPACED
from model.text.terms import find_candidates
from model.text.tokens import Tokens, expand, tokenize
from model.text.words import Word, key_of, without_accents

GAP = 0  # no phrase reaches across
Phrase = tuple[int, ...]

_TERM = key_of("term")  # tells the term "leak" from the word, which "does not leak" holds too
_SIGN = regex.compile(rf"[{UNSPACED}]\p{{M}}*")  # in those scripts a word is a phrase of signs, however it is cut
_SEARCHABLE = regex.compile(r"[\p{L}\p{N}\p{So}\p{Sc}]")
_QUOTES = r'"\u201c-\u201f\u00ab\u00bb\u300c\u300d\uff02'
_PART = regex.compile(rf"(-?)(?:[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]?|([^\s{_QUOTES}]+))")


class Entries(NamedTuple):
    """What the index holds of some reviews."""

    keys: Ints  # distinct
    key: Ints  # index into `keys`, review after review
    starts: Ints  # [D + 1] in `key`

    def of(self, review: int) -> list[int]:
        return list(self.keys[self.key[self.starts[review] : self.starts[review + 1]]].tolist())


class Query(NamedTuple):
    """A text matches if it has a phrase of each of `needed`, and none of `excluded`."""

    needed: list[list[Phrase]]
    excluded: list[Phrase]

    def finds(self, keys: Sequence[int]) -> bool:
        def has(phrase: Phrase) -> bool:
            return phrase in zip(*(keys[step:] for step in range(len(phrase))), strict=False)

        return all(any(map(has, phrases)) for phrases in self.needed) and not any(map(has, self.excluded))


def parse_search(search: str, languages: Sequence[Language]) -> Query:
    """Read words, "phrases", OR and -word, in any of these languages. A part without a word is passed over."""
    query, is_alternative = Query([], []), False
    for minus, quoted, bare in _PART.findall(search):
        if bare == "OR" and not minus and query.needed:
            is_alternative = True
        elif phrases := _distinct(word_keys(quoted or bare, rules) for rules in languages):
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
        for keys in (term_keys(term, rules) for rules in languages)
    ]
    runs = min(filter(None, readings), key=len, default=[])
    needed = [_distinct(alike) for alike in zip(*(each for each in readings if len(each) == len(runs)), strict=True)]
    return Query(needed, []) if runs else parse_search(f'"{term}"', languages)


def _distinct(phrases: Iterable[Phrase]) -> list[Phrase]:
    return list(dict.fromkeys(filter(None, phrases)))


def word_keys(text: str, rules: Language) -> Phrase:
    return tuple(key for key in _words(tokenize([[text]], [rules]))[0].tolist() if key != GAP)


def term_keys(text: str, rules: Language) -> list[int]:
    return list(_terms(tokenize([[text]], [rules]))[0].tolist())


def parse_and_index(reviews: Sequence[Written]) -> tuple[Parsed, Entries]:
    return (parsed := parse(reviews)), _entries(reviews, parsed)


def _entries(reviews: Sequence[Written], parsed: Parsed) -> Entries:
    """A search may be for what cleaning has taken out, such as a link. So such a text is added as it was written."""
    tokens, (starts, ends) = parsed.tokens, parsed.spans.T
    runs_on = np.append(starts[1:] - ends[:-1], -1)  # "good but slow" is two passages, and one phrase
    is_joined = (tokens.word == 0) & np.isin(runs_on, (0, 1))[tokens.passage]
    parts = [_words(tokens.only(~is_joined)), _terms(tokens)]
    if places := [at for at, each in enumerate(reviews) if whole_text(each.title, each.text) != parsed.texts[at]]:
        written = [[reviews[at].title or "", reviews[at].text or ""] for at in places]
        keys, owners = _words(tokenize(written, [language(reviews[at].language) for at in places]))
        parts.append((keys, np.array(places)[owners]))
    keys, owners = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(owners, kind="stable")
    return Entries(*np.unique(keys[order], return_inverse=True), owners[order].searchsorted(range(len(reviews) + 1)))


def _words(tokens: Tokens) -> tuple[Ints, Ints]:
    """Return the words' keys, with a gap for each passage's end, and the review of each."""
    keys, lengths = expand([[GAP], *map(_base_keys, tokens.words[1:])], tokens.word)
    return keys, np.repeat(tokens.review, lengths)


def _terms(tokens: Tokens) -> tuple[Ints, Ints]:
    """Return the content words' keys, each with its negator, and a gap after each run of adjacent ones."""
    found = find_candidates(tokens)
    words, owners = found.runs[0], tokens.review[found.position]
    ends = np.flatnonzero(np.diff(found.position, append=-1) != 1)
    return np.insert(words.keys[words.kind] ^ _TERM, ends + 1, GAP), np.insert(owners, ends + 1, owners[ends])


def _base_keys(word: Word) -> list[int]:
    if not _SEARCHABLE.search(word.spelling):
        return []
    forms = _SIGN.findall(word.spelling) or base_forms(word.spelling, word.language)
    return [key_of(without_accents(form.casefold())) for form in forms]
