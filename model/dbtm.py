"""dBTM with a polarity per review. A model reads reviews, and adapts to them slice by slice.

The two modes differ only in what they are given: O-dBTM gets no ratings after its warm-up.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from torch import Tensor

from model.arrays import Floats
from model.forgetting import kept_share
from model.reading.clues import find_clues
from model.reading.head import Head
from model.reading.linear import Linear
from model.reading.validation import Validation
from model.readings import Readings, find_mentions
from model.text.batch import Batch, TermCounts, prepare
from model.text.keys import find
from model.text.legibility import legible, says_something
from model.text.vocabulary import Vocabulary
from model.topics.fitting import Documents, Topics, adapt_topics
from model.topics.keywords import Keywords
from model.topics.relevance import Relevance


@dataclass(frozen=True)
class Reviews:
    texts: Sequence[str]
    values: Floats  # [D] ratings mapped to [-1, 1]; NaN where there is none, or it is not to be used
    brands: Sequence[str]
    names_to_mask: Sequence[str]

    def prepared(self, language: str) -> "Prepared":
        return Prepared(prepare(self.texts, language, self.names_to_mask), self.values, self.brands)


@dataclass(frozen=True)
class Prepared:
    """Reviews whose texts have been analysed. Any model of that language can read them."""

    batch: Batch
    values: Floats
    brands: Sequence[str]


@dataclass(frozen=True)
class Model:
    language: str
    vocabulary: Vocabulary
    topics: Topics
    linear: Linear
    head: Head
    validation: Validation

    def wordings(self) -> list[Keywords]:
        return Relevance.of(self.topics).wordings(self.vocabulary.terms)

    def read(self, reviews: Prepared) -> Readings:
        counts = reviews.batch.count(self.vocabulary)
        return self.readings(reviews, counts, self._polarity(reviews.batch, self._clues(reviews.batch, counts)))

    def adapt(self, reviews: Prepared, days: float) -> tuple[Self, Readings]:
        """Read a slice that ends `days` after the last, and only then learn from it."""
        batch = reviews.batch
        clues = self._clues(batch, batch.count(self.vocabulary))
        polarity = self._polarity(batch, clues)
        validation = self.validation.next(reviews.brands, polarity, reviews.values)

        keep = kept_share(days, self.topics.evidence.words, len(batch.candidates.position))
        vocabulary = self.vocabulary.grown(batch.candidates, keep)
        counts = batch.count(vocabulary)
        documents = Documents.of(counts.by_review, reviews.values, polarity)
        topics = self.topics.with_terms(find(self.vocabulary.keys, vocabulary.keys))
        topics = adapt_topics(topics, documents, days)
        model = replace(self, vocabulary=vocabulary, topics=topics, validation=validation)

        if (teaching := documents.rated & says_something(batch.tokens)).any():
            linear = self.linear.taught(batch.ngrams, documents.levels, teaching, days)
            model = replace(model, linear=linear, head=self.head.taught(clues, documents.levels, teaching))
        return model, model.readings(reviews, counts, polarity)

    def readings(self, reviews: Prepared, counts: TermCounts, polarity: Floats) -> Readings:
        documents = Documents.of(counts.by_review, reviews.values, polarity)
        return Readings(polarity, find_mentions(self.topics, documents, reviews.batch.tokens, counts.by_sentence))

    def _clues(self, batch: Batch, counts: TermCounts) -> Tensor:
        return find_clues(self.topics, counts.by_review, self.linear.predict(batch.ngrams))

    def _polarity(self, batch: Batch, clues: Tensor) -> Floats:
        return np.where(legible(batch.tokens, self.linear.seen), self.head.polarity(clues).cpu().numpy(), np.nan)
