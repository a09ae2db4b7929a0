"""Fit topics to a warm-up, then update them slice by slice."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.special import softmax
from torch import Tensor

from model.arrays import Bools, Floats, Ints
from model.forgetting import kept_share
from model.levels import LEVELS, POLARITIES
from model.settings import DBTM
from model.sparse import carried
from model.topics.evidence import Evidence
from model.topics.inference import Inference, level_tables, tilt


@dataclass(frozen=True)
class Documents:
    counts: csr_array  # [S, V]
    levels: Ints  # [S]
    rated: Bools  # [S] whether a rating stands behind the level
    allowed: csr_array  # [S, K] the topics that each may draw on

    def only(self, chosen: Bools) -> Self:
        return type(self)(self.counts[chosen], self.levels[chosen], self.rated[chosen], self.allowed[chosen])

    def inference(self, device: torch.device) -> Inference:
        return Inference(self.counts, self.levels, self.allowed, device)


@dataclass(frozen=True)
class Topics:
    eta: Tensor  # [V, K]
    evidence: Evidence  # of all reviews: decides β
    rated_evidence: Evidence  # decides η. Learning η from the reader's predictions would erode it.

    @cached_property
    def tilted(self) -> Tensor:
        return tilt(self.eta)

    @cached_property
    def beta(self) -> Tensor:
        return self.evidence.beta(self.tilted)

    @cached_property
    def tables(self) -> Tensor:
        return level_tables(self.beta, self.tilted)

    def with_terms(self, source: Ints) -> Self:
        evidence, rated = self.evidence.with_terms(source), self.rated_evidence.with_terms(source)
        return type(self)(carried(self.eta, source), evidence, rated)

    def inferred(self, documents: Documents, rounds: int = DBTM.theta_rounds) -> Inference:
        inference = documents.inference(self.eta.device)
        inference.infer(self.tables, rounds)
        return inference

    def polarity(self, documents: Documents, review: Ints) -> Floats:
        """Return each passage's expected polarity under its posterior over the levels. Its own level is not seen.

        The prior is the market's mix of levels, moved by what the other passages of its `review` say.
        """
        middle = replace(documents, levels=np.full_like(documents.levels, LEVELS // 2))
        own = self.inferred(middle).log_likelihoods(self.tables).cpu().numpy()
        others = np.array([np.bincount(review, each)[review] for each in own]) - own
        market = self.evidence.exposure.sum(dim=1, keepdim=True).cpu().numpy() + 1
        return np.asarray(POLARITIES @ softmax(own + DBTM.context_weight * others + np.log(market), axis=0))


def fit_topics(documents: Documents, beta: Tensor) -> Topics:
    """Fit the first topics to rated documents, starting from `beta`."""
    # All topics start with the same η, so that none becomes "the complaints".
    eta = _word_evidence(documents, beta.device).shared_eta().expand_as(beta)
    inference, tilted = documents.inference(beta.device), tilt(eta)
    for _ in range(DBTM.first_sweeps):
        evidence = _sweep(inference, beta, tilted)
        eta = evidence.improved_eta(eta, tilted)
        beta = evidence.beta(tilted := tilt(eta))
    return Topics(eta, evidence, evidence)


def update_topics(topics: Topics, documents: Documents, days: float) -> Topics:
    """Learn from one more slice, which ends `days` after the last. Topic k starts from, and so stays, topic k."""
    words = documents.counts.sum(axis=1)
    prior = topics.evidence * kept_share(days, topics.evidence.words, words.sum())
    rated_prior = topics.rated_evidence * kept_share(days, topics.rated_evidence.words, words[documents.rated].sum())
    parts = [topics.inferred(documents.only(chosen)) for chosen in (documents.rated, ~documents.rated)]
    for _ in range(DBTM.update_sweeps):
        rated, unrated = (_sweep(part, topics.beta, topics.tilted) for part in parts)
        all_rated = rated_prior + rated
        eta = all_rated.improved_eta(topics.eta, topics.tilted) if rated.words else topics.eta
        topics = Topics(eta, prior + rated + unrated, all_rated)
    return topics


def _sweep(inference: Inference, beta: Tensor, tilted: Tensor) -> Evidence:
    if not inference.words:
        return Evidence.none(beta)
    tables = level_tables(beta, tilted)
    inference.infer(tables, DBTM.theta_rounds)
    return Evidence.of(inference.expected_counts(tables), beta, tilted)


def _word_evidence(documents: Documents, device: torch.device) -> Evidence:
    """Return the evidence for a single topic that holds every word."""
    by_level = np.stack([documents.counts[documents.levels == level].sum(axis=0) for level in range(LEVELS)])
    counts = torch.tensor(by_level, device=device)[:, :, None]
    return Evidence.of(counts, counts.sum(dim=0) / counts.sum(), torch.ones_like(counts))
