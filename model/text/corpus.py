"""Parsed reviews as arrays: what every model takes. What only one of them needs is worked out on demand."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints
from model.teacher_outputs import TeacherOutputs
from model.text.boilerplate import passage_digests
from model.text.detection import detect_language, read_as
from model.text.keys import count_matrix, digests
from model.text.languages import Language, language
from model.text.names import Names, find_names, mask_names
from model.text.ngrams import Ngrams, find_ngrams
from model.text.parsing import Written, parse
from model.text.terms import Candidates, find_candidates
from model.text.tokens import Tokens
from model.text.vocabulary import Vocabulary


class TermCounts(NamedTuple):
    by_review: csr_array  # [D, V]
    by_passage: csr_array  # [S, V]


class Masks(NamedTuple):
    """What the models are to read of a market's texts."""

    languages: Sequence[str]  # the market's, its main one first. A review in any other gets no tokens.
    brand_names: Sequence[str] = ()  # aliases too
    boilerplate: Sequence[int] = ()  # passages' digests
    name_brands: Sequence[int] = ()  # each name's brand. Without them, brands are numbered as their names are.


@dataclass
class Corpus:
    """D reviews with S passages."""

    unmasked: Tokens
    masks: Masks
    codes: NDArray[np.str_]  # [D] each text's language
    ids: Ints  # [D]
    brands: Ints  # [D]
    days: Ints  # [D] as ordinals
    values: Floats  # [D] ratings mapped to [-1, 1], and NaN where there is none that a model may see
    polarity: Floats  # [D] the reader's, and NaN until it has read them
    teacher_outputs: TeacherOutputs | None = None
    _counts: WeakKeyDictionary[Vocabulary, TermCounts] = field(default_factory=WeakKeyDictionary, init=False)

    @classmethod
    def of_texts(
        cls,
        texts: Sequence[str],
        masks: Masks,
        values: Floats | None = None,
        brands: Sequence[str] | None = None,
        codes: Sequence[str] | None = None,
    ) -> Self:
        """Parse texts that are not stored, as those of one day. Without `codes`, their languages are detected."""
        codes, ids = (
            codes or [read_as(*detect_language(text), masks.languages) for text in texts],
            np.arange(len(texts)),
        )
        rules = (code if code in masks.languages else masks.languages[0] for code in codes)
        tokens = parse([Written(None, text, code) for text, code in zip(texts, rules, strict=True)]).tokens
        brand = np.zeros_like(ids) if brands is None else np.unique(brands, return_inverse=True)[1]
        unknown = np.full(len(ids), np.nan)
        values = unknown if values is None else values
        return cls(tokens, masks, np.array(codes, dtype=str), ids, brand, np.ones_like(ids), values, unknown)

    def __len__(self) -> int:
        return len(self.ids)

    def using(self, **layers: Floats | TeacherOutputs) -> Self:
        """Return it with other layers, such as `values`. Unlike `replace`, this keeps what is worked out."""
        other = copy(self)
        vars(other).update(layers)
        return other

    @property
    def values_or_polarity(self) -> Floats:
        return np.where(np.isnan(self.values), self.polarity, self.values)

    @cached_property
    def languages(self) -> list[Language]:
        return list(map(language, self.masks.languages))

    @cached_property
    def passage_digests(self) -> Ints:
        return passage_digests(self.unmasked)

    @cached_property
    def is_boilerplate(self) -> Bools:
        if not self.masks.boilerplate:
            return np.zeros(self.unmasked.passages, dtype=bool)
        return np.isin(self.passage_digests, self.masks.boilerplate)

    @cached_property
    def names(self) -> Names:
        """Mark the brands' names among the unmasked tokens."""
        names = dict(zip(self.masks.brand_names, self.masks.name_brands or count(), strict=False))
        return find_names(self.unmasked, names, self.brands, self.languages[0])

    @cached_property
    def tokens(self) -> Tokens:
        is_read = np.isin(self.codes, self.masks.languages)[self.unmasked.review_of_passage] & ~self.is_boilerplate
        masked = mask_names(self.unmasked, self.names, self.languages[0])
        return masked.only(is_read[masked.passage])

    @cached_property
    def fingerprints(self) -> Ints:
        """Return a key for each review, equal where two have the same words, however they are cut into passages."""
        tokens = self.tokens.only(self.tokens.word > 0)
        return digests(tokens.form_keys[tokens.word], tokens.review, len(self))

    @cached_property
    def candidates(self) -> Candidates:
        return find_candidates(self.tokens)

    @cached_property
    def ngrams(self) -> Ngrams:
        return find_ngrams(self.tokens)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Return the terms that are frequent here."""
        return Vocabulary().grown(self.candidates, keep=1)

    def by_language(self, counts: csr_array) -> Floats:
        """Sum counts [D, V] into [V, languages]."""
        return np.asarray(counts.T @ (self.codes[:, None] == np.array(self.masks.languages)))

    def by_review(self, counts: csr_array) -> csr_array:
        """Sum counts [S, V] into [D, V]."""
        reviews = self.tokens.review_of_passage
        return csr_array(count_matrix(reviews, np.arange(len(reviews)), (len(self), len(reviews))) @ counts)

    def count(self, vocabulary: Vocabulary) -> TermCounts:
        """The counts are kept while the vocabulary lives."""
        if vocabulary not in self._counts:
            by_passage = vocabulary.count_by_passage(self.candidates)
            self._counts[vocabulary] = TermCounts(self.by_review(by_passage).sorted_indices(), by_passage)
        return self._counts[vocabulary]
