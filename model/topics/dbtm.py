"""dBTM on passages: each topic's words, from complaint to praise, as they follow a market slice by slice.

A passage draws only on the topics whose cues it holds, and on a last one for the words that any passage may use.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array, hstack

from model.arrays import Floats, Ints
from model.checkpoint import Checkpoint, pack, unpack
from model.forgetting import kept_share
from model.levels import nearest_level
from model.settings import DBTM, VERDICTS
from model.text.corpus import Corpus
from model.text.keys import KeyCounts, find
from model.text.vocabulary import Vocabulary
from model.topics.evidence import Evidence
from model.topics.fitting import Documents, Topics, fit_topics, update_topics
from model.topics.keywords import Keywords
from model.topics.relevance import Relevance
from model.topics.sudden import Past
from model.verdicts import Judged

FORMAT = f"7 {DBTM} {VERDICTS}"
_LEAST_USES, _LEAST_RATE = 2, 0.1  # for a term to be a language's: the second is of its rate where it is commonest


@dataclass(frozen=True)
class Passages:
    corpus: Corpus  # O-dBTM's has no values after its warm-up
    about: csr_array  # [S, K]
    verdicts: Ints  # [S]
    polarity: Floats  # [S] NaN where nothing was read

    @property
    def judged(self) -> Judged:
        return Judged(self.verdicts, self.polarity)

    @cached_property
    def allowed(self) -> csr_array:
        return csr_array(hstack([self.about.sign(), csr_array(np.ones((len(self.polarity), 1)))], dtype=np.float32))

    def uses(self, vocabulary: Vocabulary) -> Floats:
        return self.corpus.by_language(self.corpus.count(vocabulary).by_review)

    def documents(self, vocabulary: Vocabulary) -> Documents:
        values = self.corpus.values[self.corpus.tokens.review_of_passage]
        levels = nearest_level(np.nan_to_num(np.where(np.isnan(self.polarity), values, self.polarity)))
        return Documents(self.corpus.count(vocabulary).by_passage, levels, ~np.isnan(values), self.allowed)


@dataclass(frozen=True)
class TopicModel:
    vocabulary: Vocabulary
    topics: Topics
    languages: list[str]
    uses: Floats  # [V, languages]
    past: Past = field(default_factory=Past)  # of the slices that it has learned

    @classmethod
    def fit(cls, passages: Passages, device: torch.device, vocabulary: Vocabulary | None = None) -> Self:
        vocabulary = vocabulary or passages.corpus.vocabulary
        documents = passages.documents(vocabulary)
        counts = documents.counts.T @ passages.allowed
        beta = torch.tensor(counts.toarray() + 0.01, dtype=torch.float32, device=device)
        languages = [each.code for each in passages.corpus.languages]
        return cls(vocabulary, fit_topics(documents, beta / beta.sum(dim=0)), languages, passages.uses(vocabulary))

    def update(self, passages: Passages, days: float) -> tuple[Self, Floats]:
        """Predict passages that end `days` after the last, and only then learn from them."""
        candidates = passages.corpus.candidates
        keep = kept_share(days, self.topics.evidence.words, len(candidates.position))
        vocabulary = self.vocabulary.grown(candidates, keep)
        source = find(self.vocabulary.keys, vocabulary.keys)
        topics, documents = self.topics.with_terms(source), passages.documents(vocabulary)
        polarity, topics = _by_review(topics, documents, passages.corpus), update_topics(topics, documents, days)
        uses = self.uses[source] * (source >= 0)[:, None] + passages.uses(vocabulary)
        return replace(self, vocabulary=vocabulary, topics=topics, uses=uses), polarity

    def predict(self, passages: Passages) -> Floats:
        """Return each review's polarity by β and η alone. It is NaN without a known term."""
        return _by_review(self.topics, passages.documents(self.vocabulary), passages.corpus)

    def without(self, terms: Collection[str]) -> Self:
        old = self.vocabulary
        kept = np.flatnonzero([term not in terms for term in old.terms])
        vocabulary = replace(old, keys=old.keys[kept], terms=[old.terms[at] for at in kept])
        return replace(self, vocabulary=vocabulary, topics=self.topics.with_terms(kept), uses=self.uses[kept])

    def keywords(self) -> list[Keywords]:
        rates = self.uses / self.uses.sum(axis=0).clip(min=1)
        is_used = (self.uses >= _LEAST_USES) & (rates >= _LEAST_RATE * rates.max(axis=1, keepdims=True))
        by_language = dict(zip(self.languages, is_used.T, strict=True)) if len(self.languages) > 1 else {}
        return self.relevance.keywords(self.vocabulary.terms, by_language)

    @cached_property
    def relevance(self) -> Relevance:
        return Relevance.of(self.topics).without_last()

    def save(self) -> Checkpoint:
        evidence, rated = self.topics.evidence, self.topics.rated_evidence
        return pack(
            FORMAT,
            {"terms": self.vocabulary.terms, "languages": self.languages},
            {
                "keys": self.vocabulary.keys,
                "seen_keys": self.vocabulary.seen.keys,
                "seen_counts": self.vocabulary.seen.counts,
                "uses": self.uses,
                "past_keys": self.past.counts.keys,
                "past_counts": self.past.counts.counts,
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
        uses = arrays.pop("uses").numpy()
        past = Past(KeyCounts(arrays.pop("past_keys").numpy(), arrays.pop("past_counts").numpy()))
        tensors = {name: array.to(device) for name, array in arrays.items()}
        evidence = Evidence(tensors["counts"], tensors["lean"], tensors["exposure"])
        rated = Evidence(tensors["rated_counts"], tensors["rated_lean"], tensors["rated_exposure"])
        return cls(vocabulary, Topics(tensors["eta"], evidence, rated), description["languages"], uses, past)


def _by_review(topics: Topics, documents: Documents, corpus: Corpus) -> Floats:
    has_terms, review = np.diff(documents.counts.indptr) > 0, corpus.tokens.review_of_passage
    counts = np.bincount(review, has_terms, len(corpus))
    return np.bincount(review, has_terms * topics.polarity(documents, review), len(corpus)) / np.where(
        counts, counts, np.nan
    )
