"""Many texts as one flat array of tokens, so that later steps are array operations."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np
import regex

from model.arrays import Bools, Ints
from model.text.languages import Language
from model.text.sentences import sentences
from model.text.words import Word, analyse

_SENTENCE_END = "\0"
_WITHOUT_SPACES = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # their words cannot be told apart
)
_LETTERS = rf"\p{{Ll}}\p{{N}}[\p{{Lo}}--[{_WITHOUT_SPACES}]]"  # of lower-cased text
_TOKEN = regex.compile(rf"(?V1)[{_LETTERS}][{_LETTERS}\p{{M}}]*(?:'\p{{Ll}}+)*|[\p{{So}}\p{{Sc}}!?,;:.()&\0]")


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

    def spread(self, per_word: Sequence[int]) -> Ints:
        """Turn a value per word into a value per token."""
        return np.array(per_word, dtype=np.int64)[self.word]

    def count(self, chosen: Bools) -> Ints:
        """Count the chosen tokens of each review."""
        return np.bincount(self.review[chosen], minlength=self.reviews)

    def only(self, chosen: Bools) -> Self:
        return replace(self, word=self.word[chosen], sentence=self.sentence[chosen])


def spellings(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


def tokenize(texts: Sequence[str], language: Language) -> Tokens:
    index = defaultdict(count(1).__next__, {_SENTENCE_END: 0})
    flat: list[int] = []
    lengths = [0]
    for text in texts:
        parts = sentences(text.replace(_SENTENCE_END, " "), language.code)
        flat += map(index.__getitem__, spellings(_SENTENCE_END.join([*parts, ""])))
        lengths.append(len(parts))
    word = np.array(flat, dtype=np.int32)
    ends = word == 0
    return Tokens(
        words=[analyse(spelling, language) for spelling in index],
        word=word,
        sentence=np.cumsum(ends, dtype=np.int32) - ends,
        first_sentence=np.cumsum(lengths),
    )
