"""A batch of texts, tokenized once. What only the reader or only the topic model needs is worked out on demand."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Ints
from model.text.foreign import foreign_reviews
from model.text.keys import count_matrix
from model.text.languages import Language, language
from model.text.names import mask_names
from model.text.ngrams import Ngrams, find_ngrams
from model.text.terms import Candidates, find_candidates
from model.text.tokens import Tokens, tokenize
from model.text.vocabulary import Vocabulary


class TermCounts(NamedTuple):
    by_review: csr_array  # [D, V]
    by_sentence: csr_array  # [S, V]


@dataclass(frozen=True)
class Batch:
    language: Language
    tokens: Tokens  # none for a review in another language
    fingerprints: Ints  # [D] equal for texts that differ in spacing at most
    _counts: WeakKeyDictionary[Vocabulary, TermCounts] = field(default_factory=WeakKeyDictionary, init=False)

    @cached_property
    def candidates(self) -> Candidates:
        return find_candidates(self.tokens)

    @cached_property
    def ngrams(self) -> Ngrams:
        return find_ngrams(self.tokens)

    def count(self, vocabulary: Vocabulary) -> TermCounts:
        """The counts are kept while the vocabulary lives, since finding mentions follows learning from a batch."""
        if vocabulary not in self._counts:
            by_sentence, reviews = vocabulary.count_by_sentence(self.candidates), self.tokens.review_of_sentence
            ownership = count_matrix(reviews, np.arange(len(reviews)), (self.tokens.reviews, len(reviews)))
            self._counts[vocabulary] = TermCounts((ownership @ by_sentence).sorted_indices(), by_sentence)
        return self._counts[vocabulary]


def prepare(texts: Sequence[str], language_code: str, brand_names: Sequence[str]) -> Batch:
    tokens = own_tokens(texts, language_code, brand_names)
    fingerprints = np.array([crc32(b"".join(text.encode().split())) for text in texts], dtype=np.int64)
    return Batch(language(language_code), tokens, fingerprints)


def own_tokens(texts: Sequence[str], language_code: str, brand_names: Sequence[str]) -> Tokens:
    """Return the tokens of the reviews that are in the market's language, with brand names masked."""
    rules = language(language_code)
    tokens = mask_names(tokenize(texts, rules), brand_names, rules)
    return tokens.only(~foreign_reviews(tokens)[tokens.review])
