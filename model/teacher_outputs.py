"""What the pretrained models have made of a sample of texts, and how large that sample is."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints

_MOST_RATED_TEXTS, _MOST_ENCODED_CHARACTERS = 1_200, 1_300_000
_SMALL_MARKET = 500_000  # characters. With more, the encoder would take longer than all else, for little gain.
_FEW_STRAYS = 0.005  # of an English market's texts, unrated and in other languages: not worth the large models


class Sampling(NamedTuple):
    """The share of a market's texts that each model reads. A text's digest decides, so new ones fare like old."""

    rated: float  # 0 in English, where the student reads them all instead
    encoded: float  # there it is 1, or 0 for the built-in word vectors
    changes: int  # that the market's texts had seen by then
    strays: float = 0  # of an English market's texts in other languages, that the star model reads

    @classmethod
    def in_english(cls, texts: int, characters: int, strays: int, changes: int = 0) -> Self:
        rated = min(1, _MOST_RATED_TEXTS / strays) if strays > _FEW_STRAYS * texts else 0
        return cls(0, int(characters <= _SMALL_MARKET), changes, rated)

    @classmethod
    def of(cls, texts: int, characters: int, changes: int = 0) -> Self:
        encoded = min(1, _MOST_ENCODED_CHARACTERS / max(characters, 1))
        return cls(min(encoded, _MOST_RATED_TEXTS / max(texts, 1)), encoded, changes)


@dataclass(frozen=True)
class TeacherOutputs:
    """For a corpus of D reviews."""

    stars: Floats  # [D] from -1 to 1; NaN where not read
    review: Ints  # [P] of each passage that was encoded, rising
    vectors: Floats  # [P, W]
    by_student: bool = False  # whether the stars are its, and not the star model's
    by_words: bool = False  # whether the vectors are means of words', which know nothing of grammar

    @cached_property
    def is_encoded(self) -> Bools:
        return np.bincount(self.review, minlength=len(self.stars)) > 0

    def by_review(self, weights: Floats) -> Floats:
        """Return [D, W]: each review's mean vector, with its passages so weighted [P]."""
        shares = weights / np.bincount(self.review, weights)[self.review]
        shape = len(self.stars), len(self.review)
        return np.asarray(csr_array((shares, (self.review, np.arange(len(shares)))), shape=shape) @ self.vectors)
