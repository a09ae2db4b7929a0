"""One category's phrases, and the topic that each belongs to.

This follows Sun and others (2020), with three changes. Word vectors factorise mutual information, where they train
word2vec. The auto-encoder's input is one review's phrases, not one product's. And a tag is the phrase that sets a
product apart (`choosing.py`), since each topic's commonest gives most products the same tags.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from model.analyses.tags.autoencoder import train_aspects
from model.analyses.tags.choosing import TOPICS
from model.analyses.tags.phrases import Use, find_nouns, find_phrases
from model.minimums import TooLittleText
from model.text.corpus import Corpus
from model.text.keys import largest
from model.text.nouns import Stems
from model.vectors import cluster_centres, word_vectors

_MOST_WORDS, _LEAST_USES, _DIMENSIONS = 3000, 2, 200
_LEAST_PHRASES = 3 * TOPICS
_PHRASES_PER_INPUT = 8


@dataclass(frozen=True)
class Tagger:
    nouns: frozenset[str]
    rows: dict[str, int]  # of each word in `vectors`
    vectors: Tensor  # [V, d]
    aspects: Tensor  # [K, 2d]

    @classmethod
    def fit(cls, corpus: Corpus, device: torch.device, seed: int = 0) -> Self:
        stems, generator = Stems.of(corpus.tokens, corpus.languages[0]), torch.Generator().manual_seed(seed)
        nouns, contexts = find_nouns(stems), stems.by_passage()
        frequency = contexts.sum(axis=0)
        common = largest(frequency, min(_MOST_WORDS, int((frequency >= _LEAST_USES).sum())))
        rows = {stems.names[column]: row for row, column in enumerate(common)}
        uses = [use for use in find_phrases(stems, nouns) if all(word in rows for word in use.phrase.split())]
        counts = Counter(use.phrase for use in uses)
        if len(counts) < _LEAST_PHRASES:
            raise TooLittleText(
                f"Tags need {_LEAST_PHRASES} different phrases about things, and there are {len(counts)}."
            )

        vectors = word_vectors(contexts, common, min(_DIMENSIONS, len(common) // 4), generator, device)
        embeddings = _embedded(list(counts), rows, vectors)
        start = cluster_centres(embeddings, vectors.new_tensor(list(counts.values())).sqrt(), TOPICS, generator)
        inputs = _by_review(uses, {phrase: row for row, phrase in enumerate(counts)}).to(device)
        return cls(nouns, rows, vectors, train_aspects(start, embeddings, inputs, generator))

    def find(self, corpus: Corpus) -> list[Use]:
        """Return each review's distinct phrases, in the order of the reviews."""
        return find_phrases(Stems.of(corpus.tokens, corpus.languages[0]), self.nouns)

    def topics_of(self, phrases: Sequence[str]) -> dict[str, int]:
        """Return the nearest topic of each phrase whose words have vectors."""
        known = [phrase for phrase in phrases if all(word in self.rows for word in phrase.split())]
        nearest = (_embedded(known, self.rows, self.vectors) @ self.aspects.T).argmax(dim=1)
        return dict(zip(known, nearest.tolist(), strict=True))


def _embedded(phrases: Sequence[str], rows: dict[str, int], vectors: Tensor) -> Tensor:
    words = np.array([[rows[word] for word in phrase.split()] for phrase in phrases], dtype=np.int64).reshape(-1, 2)
    return normalize(vectors[words].flatten(1), dim=1)


def _by_review(uses: Sequence[Use], rows: dict[str, int]) -> Tensor:
    reviews = ([rows[use.phrase] for use in own] for _, own in groupby(uses, lambda use: use.review))
    return torch.tensor([(own + [-1] * _PHRASES_PER_INPUT)[:_PHRASES_PER_INPUT] for own in reviews])
