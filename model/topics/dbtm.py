"""dBTM with a polarity per review: a vocabulary and topics that follow a market slice by slice.

`values` [D] are ratings mapped to [-1, 1]. Where one is NaN, the review's `polarity`, as read from its text, stands in.
The two modes differ only in what they are given: O-dBTM gets no ratings after its warm-up.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array, vstack

from model.arrays import Floats
from model.checkpoint import Checkpoint, pack, unpack
from model.forgetting import kept_share
from model.minimums import TooLittleText
from model.text.batch import Batch, TermCounts
from model.text.keys import KeyCounts, find
from model.text.tokens import Tokens
from model.text.vocabulary import Vocabulary
from model.topics.evidence import Evidence
from model.topics.fitting import Documents, Topics, fit_topics, update_topics
from model.topics.keywords import Keywords
from model.topics.mentions import Mentions, find_mentions
from model.topics.relevance import Relevance
from model.topics.seeding import seed_beta

FORMAT = 3


@dataclass(frozen=True)
class TopicModel:
    vocabulary: Vocabulary
    topics: Topics

    @classmethod
    def fit(cls, batch: Batch, values: Floats, topic_count: int | None, device: torch.device, seed: int = 0) -> Self:
        """Fit to reviews that are all rated. Without a `topic_count`, the amount of text decides."""
        vocabulary = Vocabulary().grown(batch.candidates, keep=1)
        return cls(vocabulary, first_topics(batch.tokens, batch.count(vocabulary), values, topic_count, device, seed))

    def update(self, batch: Batch, values: Floats, polarity: Floats, days: float) -> Self:
        """Learn from a batch that ends `days` after the last."""
        keep = kept_share(days, self.topics.evidence.words, len(batch.candidates.position))
        vocabulary = self.vocabulary.grown(batch.candidates, keep)
        documents = Documents.of(batch.count(vocabulary).by_review, values, polarity)
        topics = self.topics.with_terms(find(self.vocabulary.keys, vocabulary.keys))
        return type(self)(vocabulary, update_topics(topics, documents, days))

    def without(self, terms: Collection[str]) -> Self:
        old = self.vocabulary
        kept = np.flatnonzero([term not in terms for term in old.terms])
        return type(self)(
            replace(old, keys=old.keys[kept], terms=[old.terms[at] for at in kept]), self.topics.with_terms(kept)
        )

    def mentions(self, batch: Batch, values: Floats, polarity: Floats) -> Mentions:
        counts = batch.count(self.vocabulary)
        documents = Documents.of(counts.by_review, values, polarity)
        return find_mentions(self.topics, self.relevance, documents, batch.tokens, counts.by_sentence)

    def keywords(self) -> list[Keywords]:
        return self.relevance.keywords(self.vocabulary.terms)

    @cached_property
    def relevance(self) -> Relevance:
        return Relevance.of(self.topics)

    def save(self) -> Checkpoint:
        evidence, rated = self.topics.evidence, self.topics.rated_evidence
        return pack(
            FORMAT,
            {"terms": self.vocabulary.terms},
            {
                "keys": self.vocabulary.keys,
                "seen_keys": self.vocabulary.seen.keys,
                "seen_counts": self.vocabulary.seen.counts,
                "eta": self.topics.eta,
                "counts": evidence.counts,
                "lean": evidence.lean,
                "exposure": evidence.exposure,
                "rated_counts": rated.counts,
                "rated_lean": rated.lean,
                "rated_exposure": rated.exposure,
            },
        )

    @classmethod
    def load(cls, checkpoint: Checkpoint, device: torch.device) -> Self:
        description, arrays = unpack(FORMAT, checkpoint)
        seen = KeyCounts(arrays.pop("seen_keys").numpy(), arrays.pop("seen_counts").numpy())
        vocabulary = Vocabulary(arrays.pop("keys").numpy(), description["terms"], seen)
        tensors = {name: array.to(device) for name, array in arrays.items()}
        evidence = Evidence(tensors["counts"], tensors["lean"], tensors["exposure"])
        rated = Evidence(tensors["rated_counts"], tensors["rated_lean"], tensors["rated_exposure"])
        return cls(vocabulary, Topics(tensors["eta"], evidence, rated))


def first_topics(
    tokens: Tokens, counts: TermCounts, values: Floats, topic_count: int | None, device: torch.device, seed: int
) -> Topics:
    documents = Documents.of(counts.by_review, values)
    words = float(documents.counts.sum())
    if not words:
        raise TooLittleText("Topics need subjects that several rated reviews name, and these reviews name none.")
    topic_count = topic_count or int(np.clip(round(words ** (1 / 3) / 2.4), 5, 24))
    # Sentences bind a subject's words more tightly than reviews do, and reviews bind more of them.
    contexts = csr_array(vstack([counts.by_review, counts.by_sentence]))
    levels = np.concatenate([documents.levels, documents.levels[tokens.review_of_sentence]])
    return fit_topics(documents, seed_beta(contexts, levels, min(topic_count, contexts.shape[1]), device, seed))
