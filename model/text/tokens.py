"""Many texts as one flat array of tokens, so that later steps are array operations."""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, count, islice
from typing import Self, TypeVar

import numpy as np
import regex
from scipy.sparse import csr_array

from model.arrays import Bools, Ints
from model.text.languages import Language, language
from model.text.passages import passages
from model.text.scripts import UNSPACED, cut_words
from model.text.words import Role, Word, analyse

_SENTENCE_END = "\0"
_LETTERS = rf"\p{{Ll}}\p{{N}}[\p{{Lo}}--[{UNSPACED}]]"  # of lower-cased text
_WORD = rf"[{_LETTERS}][{_LETTERS}\p{{M}}]*(?:'\p{{Ll}}+)*"
_RUN = rf"\p{{Hangul}}{{1,100}}|[[{UNSPACED}]--\p{{Hangul}}--\p{{P}}]{{1,1000}}"
_TOKEN = regex.compile(rf"(?V1)({_WORD}|[\p{{So}}\p{{Sc}}!?,;:.()&。、\0])|({_RUN})")
_TURKIC_CAPITALS = str.maketrans("Iİ", "\N{LATIN SMALL LETTER DOTLESS I}i")
_MOST_MARKS = 30  # on one letter, as in Unicode's stream-safe text
_STACK_OF_MARKS = regex.compile(rf"([\p{{M}}\uff9e\uff9f]{{{_MOST_MARKS}}})[\p{{M}}\uff9e\uff9f]+")

_Result = TypeVar("_Result")
_OnText = Callable[[str, Language], _Result]


@dataclass(frozen=True)
class Tokens:
    words: list[Word]  # one per distinct spelling
    word: Ints  # [tokens] index into `words`
    sentence: Ints  # [tokens] counted over all reviews
    first_sentence: Ints  # [reviews + 1]

    @property
    def reviews(self) -> int:
        return len(self.first_sentence) - 1

    @cached_property
    def review_of_sentence(self) -> Ints:
        return np.repeat(np.arange(self.reviews, dtype=np.int32), np.diff(self.first_sentence))

    @cached_property
    def review(self) -> Ints:
        return self.review_of_sentence[self.sentence]

    @cached_property
    def role(self) -> Ints:
        return np.array([word.role for word in self.words], dtype=np.int8)[self.word]

    @cached_property
    def lemma_keys(self) -> Ints:
        """One for each of `words`."""
        return np.array([word.lemma_key for word in self.words], dtype=np.int64)

    def having(self, *roles: Role) -> Bools:
        return np.array([role in roles for role in Role])[self.role]

    def are_in(self, language: Language) -> Bools:
        return np.array([word.language.code == language.code for word in self.words])[self.word]

    def spread(self, per_word: Sequence[int]) -> Ints:
        """Turn a value per word into a value per token."""
        return np.array(per_word, dtype=np.int64)[self.word]

    def count(self, chosen: Bools) -> Ints:
        """Count the chosen tokens of each review."""
        return np.bincount(self.review[chosen], minlength=self.reviews)

    def by_passage(self) -> Self:
        """Return the tokens as if each passage were a review."""
        return replace(self, first_sentence=np.arange(self.first_sentence[-1] + 1))

    def only(self, chosen: Bools) -> Self:
        return replace(self, word=self.word[chosen], sentence=self.sentence[chosen])


def normalised(text: str) -> str:
    if text.isascii():
        return text.lower()
    if len(text) > _MOST_MARKS:  # normalising takes the square of their number
        text = _STACK_OF_MARKS.sub(r"\1", text)
    return unicodedata.normalize("NFKC", text).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def spellings(text: str, language: Language | None = None) -> list[str]:
    found = _TOKEN.findall(normalised(with_own_capitals(text, language)))
    return [word for spaced, run in found for word in ([spaced] if spaced else cut_words(run))]


def with_own_capitals(text: str, language: Language | None) -> str:
    """Unicode folds case alike in all languages but these."""
    return text.translate(_TURKIC_CAPITALS) if language and language.code in ("az", "tr") else text


def tokenize(texts: Sequence[str], languages: Sequence[Language]) -> Tokens:
    """Each text has its own language."""
    # Splitting at spaces is far quicker than the pattern, which then sees each distinct chunk once.
    number = count(1).__next__
    chunks = {rules: defaultdict(number, {_SENTENCE_END: 0}) for rules in languages}
    flat, lengths = array("i"), [0]
    for text, rules in zip(texts, languages, strict=True):
        marked = _marked(text, rules)
        flat.fromlist([*map(chunks[rules].__getitem__, marked.split())])
        lengths.append(marked.count(_SENTENCE_END))
    words, spelled = [analyse(_SENTENCE_END, language("en"))], [[0]] * number()
    for rules, own in chunks.items():
        index = defaultdict[str, int](count(len(words)).__next__)
        for chunk, at in islice(own.items(), 1, None):
            spelled[at] = [*map(index.__getitem__, _chunk_spellings(chunk, rules))]
        words += (analyse(spelling, rules) for spelling in index)
    word = _concatenated(spelled, np.asarray(flat))
    return Tokens(
        words=words,
        word=word,
        sentence=np.repeat(np.arange(sum(lengths), dtype=np.int32), np.diff(np.flatnonzero(word == 0), prepend=-1)),
        first_sentence=np.cumsum(lengths),
    )


def _remembered(work: _OnText[_Result], most: int, longest: int) -> _OnText[_Result]:
    """Leave out long texts, so that the memory has a bound."""
    recall = lru_cache(most)(work)
    return lambda text, rules: (recall if len(text) <= longest else work)(text, rules)


def _with_ends_marked(text: str, rules: Language) -> str:
    return f" {_SENTENCE_END} ".join([*passages(text.replace(_SENTENCE_END, " "), rules), ""])


# The reader, the topic model and the drivers each go through the same texts.
_marked = _remembered(_with_ends_marked, most=30_000, longest=2_000)
_chunk_spellings = _remembered(spellings, most=100_000, longest=30)


def _concatenated(lists: Sequence[list[int]], picks: Ints) -> Ints:
    """Return the picked lists, end to end."""
    ends = np.cumsum([0, *map(len, lists)], dtype=np.int32)
    places = np.arange(ends[-1], dtype=np.int32)
    rows = csr_array((np.fromiter(chain(*lists), np.int32), places, ends), shape=(len(lists), len(places)))
    return np.asarray(rows[picks].data)
