"""Many texts as one flat array of tokens, so that later steps are array operations."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, islice
from typing import Self

import numpy as np
import regex

from model.arrays import Bools, Ints, ranges
from model.text.languages import Language, language
from model.text.scripts import UNSPACED, cut_words
from model.text.words import Role, Word, analyse

Cut = Callable[[str], list[str]]  # a run without spaces, into words

_END = "\0"
_LETTERS = rf"\p{{Ll}}\p{{N}}[\p{{Lo}}--[{UNSPACED}]]"  # of lower-cased text
_WORD = rf"[{_LETTERS}][{_LETTERS}\p{{M}}]*(?:'\p{{Ll}}+)*"
_RUN = rf"\p{{Hangul}}{{1,100}}|[[{UNSPACED}]--\p{{Hangul}}--\p{{P}}]{{1,1000}}"
_TOKEN = regex.compile(rf"(?V1)({_WORD}|[\p{{So}}\p{{Sc}}!?,;:.()\[\]&。、])|({_RUN})")
_TURKIC_CAPITALS = str.maketrans("Iİ", "\N{LATIN SMALL LETTER DOTLESS I}i")
_NO_MARKS = str.maketrans("™℠®", "   ")  # normalising would make "Oreo™" into "oreotm"
_APOSTROPHE = regex.compile(r"[`\u00b4\u02bc\u2018\u2019\u2032]")
_UNSEEN = regex.compile(r"[\u00ad\u200c-\u200f\u2060\ufe0e\ufe0f\ufeff]|(?<=i)\u0307")  # the last is left of "İ"
_MOST_MARKS = 30  # on one letter, as in Unicode's stream-safe text
_STACK_OF_MARKS = regex.compile(rf"([\p{{M}}\uff9e\uff9f]{{{_MOST_MARKS}}})[\p{{M}}\uff9e\uff9f]+")


@dataclass(frozen=True)
class Tokens:
    words: list[Word]  # one per distinct spelling
    word: Ints  # [tokens] index into `words`
    passage: Ints  # [tokens] counted over all reviews
    first_passage: Ints  # [reviews + 1]

    @classmethod
    def of(cls, words: list[Word], word: Ints, passages: Sequence[int] | Ints) -> Self:
        """Each passage ends in word 0, which is `passage_end()`. `passages` counts each review's."""
        lengths = np.diff(np.flatnonzero(word == 0), prepend=-1)
        passage = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        return cls(words, word, passage, np.append(0, np.cumsum(passages, dtype=np.int64)))

    @property
    def reviews(self) -> int:
        return len(self.first_passage) - 1

    @property
    def passages(self) -> int:
        return int(self.first_passage[-1])

    @cached_property
    def review_of_passage(self) -> Ints:
        return np.repeat(np.arange(self.reviews, dtype=np.int32), np.diff(self.first_passage))

    @cached_property
    def review(self) -> Ints:
        return self.review_of_passage[self.passage]

    @cached_property
    def role(self) -> Ints:
        return np.array([word.role for word in self.words], dtype=np.int8)[self.word]

    @cached_property
    def lemma_keys(self) -> Ints:
        """One for each of `words`."""
        return np.array([word.lemma_key for word in self.words], dtype=np.int64)

    @cached_property
    def form_keys(self) -> Ints:
        """One for each of `words`."""
        return np.array([word.form_key for word in self.words], dtype=np.int64)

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
        return replace(self, first_passage=np.arange(self.passages + 1))

    def only(self, chosen: Bools) -> Self:
        """Leave out the other tokens. Their passages keep their numbers."""
        return self if chosen.all() else replace(self, word=self.word[chosen], passage=self.passage[chosen])


def passage_end() -> Word:
    return Word.of(_END, _END, _END, language("en"), Role.BREAK, known=True)


def normalised(text: str) -> str:
    if text.isascii():
        return text.lower()
    if len(text) > _MOST_MARKS:  # normalising takes the square of their number
        text = _STACK_OF_MARKS.sub(r"\1", text)
    return unicodedata.normalize("NFKC", text).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def spellings(text: str, language: Language | None = None, cut: Cut = cut_words) -> list[str]:
    if language and language.code in ("az", "tr"):  # Unicode folds case alike in all languages but these
        text = text.translate(_TURKIC_CAPITALS)
    if (text.isascii() and text.isalnum()) or text in ("+", "-"):  # most are the first; the others mark a list's items
        return [text.lower()]
    found = _TOKEN.findall(_UNSEEN.sub("", normalised(_APOSTROPHE.sub("'", text.translate(_NO_MARKS)))))
    return [word for spaced, run in found for word in ([spaced] if spaced else cut(run))]


def tokenize(reviews: Sequence[Sequence[str]], languages: Sequence[Language], cut: Cut = cut_words) -> Tokens:
    """Each review is given as its passages, and has its own language."""
    # Splitting at spaces is far quicker than the pattern, which then sees each distinct chunk once.
    number, flat = count(1).__next__, list[int]()
    chunks = {rules: defaultdict(number, {_END: 0}) for rules in languages}
    for passages, rules in zip(reviews, languages, strict=True):
        marked = "".join([f"{each.replace(_END, ' ')} {_END} " for each in passages])
        flat += map(chunks[rules].__getitem__, marked.split())
    words, spelled = [passage_end()], [[0]] * number()
    for rules, own in chunks.items():
        index = defaultdict[str, int](count(len(words)).__next__)
        for chunk, at in islice(own.items(), 1, None):
            spelled[at] = [*map(index.__getitem__, spellings(chunk, rules, cut))]
        words += (analyse(spelling, rules) for spelling in index)
    word, _ = expand(spelled, np.array(flat, dtype=np.int32))
    return Tokens.of(words, word.astype(np.int32), list(map(len, reviews)))


def expand(lists: Sequence[Sequence[int]], picks: Ints) -> tuple[Ints, Ints]:
    """Return the picked lists end to end, and the length of each."""
    lengths = np.fromiter(map(len, lists), np.int32)
    starts, picked = lengths.cumsum() - lengths, lengths[picks]
    return np.fromiter(chain(*lists), np.int64)[ranges(starts[picks], picked)], picked
