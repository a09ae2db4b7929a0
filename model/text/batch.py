"""A batch of texts, tokenized once. What only the reader or only the topic model needs is worked out on demand."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Floats, Ints
from model.lessons import Lessons
from model.text.detection import detect_language, read_as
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
    languages: Sequence[Language]  # the market's, its main one first
    tokens: Tokens  # none for a review in any other language
    fingerprints: Ints  # [D] equal for texts that differ in spacing at most
    codes: Sequence[str]  # [D] each text's language
    lessons: Lessons | None = None
    _counts: WeakKeyDictionary[Vocabulary, TermCounts] = field(default_factory=WeakKeyDictionary, init=False)

    @cached_property
    def candidates(self) -> Candidates:
        return find_candidates(self.tokens)

    @cached_property
    def ngrams(self) -> Ngrams:
        return find_ngrams(self.tokens)

    def by_language(self, counts: csr_array) -> Floats:
        """Sum counts [D, V] into [V, languages]."""
        return np.asarray(counts.T @ (np.array(self.codes)[:, None] == [each.code for each in self.languages]))

    def count(self, vocabulary: Vocabulary) -> TermCounts:
        """The counts are kept while the vocabulary lives, since finding mentions follows learning from a batch."""
        if vocabulary not in self._counts:
            by_sentence, reviews = vocabulary.count_by_sentence(self.candidates), self.tokens.review_of_sentence
            ownership = count_matrix(reviews, np.arange(len(reviews)), (self.tokens.reviews, len(reviews)))
            self._counts[vocabulary] = TermCounts((ownership @ by_sentence).sorted_indices(), by_sentence)
        return self._counts[vocabulary]


def prepare(
    texts: Sequence[str], languages: Sequence[str], brand_names: Sequence[str], codes: Sequence[str] | None = None
) -> Batch:
    """`languages` are the market's. `codes` has each text's, where that is known already."""
    fingerprints = np.array([crc32(b"".join(text.encode().split())) for text in texts], dtype=np.int64)
    codes = _detected(texts, languages) if codes is None else codes
    return Batch(list(map(language, languages)), own_tokens(texts, languages, brand_names, codes), fingerprints, codes)


def own_tokens(
    texts: Sequence[str], languages: Sequence[str], brand_names: Sequence[str], codes: Sequence[str] | None = None
) -> Tokens:
    """Return the tokens of the reviews that are in the market's languages, with brand names masked."""
    codes = _detected(texts, languages) if codes is None else codes
    tokens = mask_names(tokenize(texts, list(map(language, codes))), brand_names, language(languages[0]))
    return tokens.only(np.isin(codes, languages)[tokens.review])


def _detected(texts: Sequence[str], languages: Sequence[str]) -> list[str]:
    return [read_as(*detect_language(text), languages) for text in texts]
