"""Texts and queries as sequences of keys, so that a search is a look-up of keys in a row.

A text gives its words, for searches, and then its terms, as topics and rising terms count them.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise, product
from typing import NamedTuple

import numpy as np
import regex

from model.arrays import Ints
from model.text.cleaning import whole_text
from model.text.inflections import base_forms
from model.text.languages import Language, language
from model.text.parsing import Parsed, Written
from model.text.scripts import HANGUL, UNSPACED
from model.text.terms import find_candidates
from model.text.tokens import Tokens, expand, spellings, tokenize
from model.text.words import Word, analyse, key_of, without_accents

GAP = 0  # no phrase reaches across
Phrase = tuple[int, ...]

_TERM = key_of("term")  # tells the term "leak" from the word, which "does not leak" holds too
_SIGN = regex.compile(rf"[{UNSPACED}]\p{{M}}*")  # in those scripts a word is a phrase of signs, however it is cut
_SEARCHABLE = regex.compile(r"[\p{L}\p{N}\p{So}\p{Sc}]")
_HYPHEN = regex.compile(r"(?<=\p{L})[-\u2010\u2011](?=\p{L})")
_COMPOUND = regex.compile(r"(?<!\p{L})\p{L}++(?:[-\u2010\u2011]\p{L}++)++")
_ACCENTED = regex.compile(r"(?V1)\b[a-zA-Z]*+[\p{Latin}\p{Greek}][\p{L}\p{Mn}]*+")
_PIECE = regex.compile(rf"(?V1){_SIGN.pattern}|[[\w'\u2019]--[{UNSPACED}_]]+|[\p{{So}}\p{{Sc}}]")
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
        elif phrases := _distinct(word_keys(each, rules) for each in _spellings(quoted or bare) for rules in languages):
            if minus:
                query.excluded.extend(phrases)
            elif is_alternative:
                query.needed[-1].extend(phrases)
            else:
                query.needed.append(phrases)
            is_alternative = False
    return query


def _spellings(text: str) -> tuple[str, str, str]:
    return text, _HYPHEN.sub("", text), without_accents(text)


def marked(text: str, query: Query, rules: Language) -> list[tuple[str, bool]]:
    """Cut the text into pieces, each with whether the query looks for it."""
    is_sought, wanted = np.zeros(len(text), dtype=bool), {phrase for phrases in query.needed for phrase in phrases}
    for pattern in (_PIECE, _COMPOUND):
        pieces = [(each, _HYPHEN.sub("", each[0])) for each in pattern.finditer(text)]
        words = [
            (each, analyse(word, rules)) for each, whole in pieces for word in spellings(whole, rules, _SIGN.findall)
        ]
        keys = [(key, each.span()) for each, word in words for key in _base_keys(word)]
        for at, phrase in product(range(len(keys)), wanted):
            if tuple(key for key, _ in keys[at : at + len(phrase)]) == phrase:
                is_sought[keys[at][1][0] : keys[at + len(phrase) - 1][1][1]] = True
    cuts = [0, *(np.flatnonzero(np.diff(is_sought)) + 1).tolist(), len(text)]
    return [(text[start:end], bool(is_sought[start])) for start, end in pairwise(cuts) if text]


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
    return tuple(key for key in _words(tokenize([[text]], [rules], _SIGN.findall))[0].tolist() if key != GAP)


def term_keys(text: str, rules: Language) -> list[int]:
    return list(_terms(tokenize([[text]], [rules]))[0].tolist())


def index_entries(reviews: Sequence[Written], parsed: Parsed) -> Entries:
    """A search may be for what cleaning has taken out, such as a link. So such a text is added as it was written.

    So is each compound without its hyphens, for a search that writes "pre-existing" as one word, and each word
    without its accents, since the lemmatiser does not know it so. Korean is taken only as it was written, since its
    tokens lack their endings.
    """
    tokens, texts = parsed.tokens, parsed.texts
    is_korean = np.array([not text.isascii() and bool(HANGUL.search(text)) for text in texts], dtype=bool)
    # "good but slow" is two passages, and one phrase. A phrase ends only with the title, or with the text.
    title_ends = np.array([text.find("\n\n") if each.title else -1 for each, text in zip(reviews, texts, strict=True)])
    runs_on = parsed.spans[:, 1] != title_ends[tokens.review_of_passage]
    runs_on[tokens.first_passage[1:] - 1] = False
    is_joined = (tokens.word == 0) & runs_on[tokens.passage]
    parts = [_words(tokens.only(~is_joined & ~is_korean[tokens.review])), _terms(tokens)]
    added = list(map(_added, reviews, texts, is_korean.tolist()))
    if places := [at for at, each in enumerate(added) if each]:
        written = [added[at] for at in places]
        keys, owners = _words(tokenize(written, [language(reviews[at].language) for at in places], _SIGN.findall))
        parts.append((keys, np.array(places)[owners]))
    keys, owners = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(owners, kind="stable")
    return Entries(*np.unique(keys[order], return_inverse=True), owners[order].searchsorted(range(len(reviews) + 1)))


def _added(review: Written, text: str, is_korean: bool) -> list[str]:
    hyphenated = " ".join(chunk for chunk in text.split() if "-" in chunk) if "-" in text else ""
    compounds = [_HYPHEN.sub("", each) for each in _COMPOUND.findall(hyphenated)] if hyphenated else []
    plain = [] if text.isascii() else list(map(without_accents, _ACCENTED.findall(text)))
    is_cleaned = whole_text(review.title, review.text) != text
    return [review.title or "", review.text or ""] * (is_cleaned or is_korean) + compounds + plain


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


@lru_cache(maxsize=200_000)
def _base_keys(word: Word) -> list[int]:
    if not _SEARCHABLE.search(word.spelling):
        return []
    forms = _SIGN.findall(word.spelling) or base_forms(word.spelling, word.language)
    return [key_of(without_accents(form.casefold())) for form in forms]
