"""Fit topics to a warm-up, then adapt them slice by slice (the paper's Algorithm 1)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from model.arrays import Bools, Floats, Ints
from model.forgetting import kept_share
from model.levels import LEVELS, nearest_level
from model.sparse import carried
from model.topics.evidence import Evidence
from model.topics.inference import Corpus, level_tables

_NEUTRAL_SWEEPS = 8  # with one η for all topics, so that no topic becomes "the complaints"
_MOST_SWEEPS = 16
_LEAST_GAIN = 1e-3  # in validation log-likelihood, as a share of it
_VALIDATION_EVERY = 10
_SETTLING_ROUNDS = 8
_PREVIEW_SWEEPS = 2
_ETA_STEPS = 4


@dataclass(frozen=True)
class Documents:
    counts: csr_array  # [D, V]
    levels: Ints  # [D] from the rating, else as read from the text
    rated: Bools  # [D]

    @classmethod
    def of(cls, counts: csr_array, values: Floats, polarity: Floats | float = 0.0) -> Self:
        rated = ~np.isnan(values)
        return cls(counts, nearest_level(np.where(rated, values, np.nan_to_num(polarity))), rated)

    def only(self, chosen: Bools) -> Self:
        return type(self)(self.counts[chosen], self.levels[chosen], self.rated[chosen])


@dataclass(frozen=True)
class Topics:
    eta: Tensor  # [V, K]
    evidence: Evidence  # of all reviews: decides β
    rated_evidence: Evidence  # decides η. Teaching η from the model's own guesses would erode it.

    @cached_property
    def beta(self) -> Tensor:
        return self.evidence.beta(self.eta)

    @cached_property
    def tables(self) -> Tensor:
        return level_tables(self.beta, self.eta)

    def with_terms(self, source: Ints) -> Self:
        evidence, rated = self.evidence.with_terms(source), self.rated_evidence.with_terms(source)
        return type(self)(carried(self.eta, source), evidence, rated)

    def corpus(self, documents: Documents) -> Corpus:
        """Return the documents with their topics inferred."""
        corpus = Corpus(documents.counts, documents.levels, self.eta.shape[1], self.eta.device)
        corpus.infer(self.tables, _SETTLING_ROUNDS)
        return corpus


def fit_topics(documents: Documents, beta: Tensor) -> Topics:
    """Fit the first topics to rated documents, starting from `beta`."""
    eta = _word_evidence(documents, beta.device).shared_eta().expand_as(beta)
    corpus = Corpus(documents.counts, documents.levels, beta.shape[1], beta.device)
    for sweep in range(_MOST_SWEEPS):
        evidence = _sweep(corpus, beta, eta)
        if sweep >= _NEUTRAL_SWEEPS:
            eta = evidence.improved_eta(eta)
        beta = evidence.beta(eta)
    return Topics(eta, evidence, evidence)


def cross_fitted(topics: Topics, documents: Documents, folds: Ints, count: int) -> list[Topics]:
    """Return, for each fold, topics whose β and η are solved from the other folds' documents alone."""
    parts = [_sweep(topics.corpus(documents.only(folds == fold)), topics.beta, topics.eta) for fold in range(count)]
    fitted = []
    for held_out in parts:
        evidence = sum((part for part in parts if part is not held_out), Evidence.none(topics.eta))
        eta = evidence.shared_eta().expand_as(topics.eta)
        for _ in range(_ETA_STEPS):
            eta = evidence.improved_eta(eta)
        fitted.append(Topics(eta, evidence, evidence))
    return fitted


def adapt_topics(topics: Topics, documents: Documents, *, days: float, gamma: float) -> Topics:
    """Learn from one more slice, which ends `days` after the last."""
    words = documents.counts.sum(axis=1)
    prior = topics.evidence * kept_share(days, topics.evidence.words, words.sum())
    rated_prior = topics.rated_evidence * kept_share(days, topics.rated_evidence.words, words[documents.rated].sum())
    validation = np.arange(len(words)) % _VALIDATION_EVERY == _VALIDATION_EVERY - 1
    training, held_out = _Split(topics, documents.only(~validation)), _Split(topics, documents.only(validation))

    # Eq. 9, with γ scaled by the slice's share of the evidence: 40 reviews cannot overwrite 40,000.
    weight = gamma * float(words.sum() / (words.sum() + prior.words))
    beta, eta = torch.lerp(topics.beta, training.own_beta(topics.beta, topics.eta), weight), topics.eta

    def updated(rated: Evidence, unrated: Evidence) -> Topics:
        fitted = Topics(eta, prior + rated + unrated, rated_prior + rated)
        return replace(fitted, eta=fitted.rated_evidence.improved_eta(eta)) if rated.words else fitted

    best = -np.inf
    for _ in range(_MOST_SWEEPS):
        rated, unrated = training.sweep(beta, eta)
        fitted = updated(rated, unrated)
        beta, eta = fitted.beta, fitted.eta
        likelihood = held_out.log_likelihood(fitted.tables)
        if likelihood - best <= _LEAST_GAIN * abs(likelihood):
            break
        best = likelihood
    held_rated, held_unrated = held_out.sweep(beta, eta)
    return updated(rated + held_rated, unrated + held_unrated)


class _Split:
    """Documents in two corpora, rated and unrated, because only the first may teach η."""

    def __init__(self, topics: Topics, documents: Documents) -> None:
        self._corpora = [topics.corpus(documents.only(chosen)) for chosen in (documents.rated, ~documents.rated)]

    def sweep(self, beta: Tensor, eta: Tensor) -> list[Evidence]:
        return [_sweep(corpus, beta, eta) for corpus in self._corpora]

    def own_beta(self, beta: Tensor, eta: Tensor) -> Tensor:
        """Factorise these documents alone, starting from `beta` so that topic k stays topic k."""
        for _ in range(_PREVIEW_SWEEPS):
            rated, unrated = self.sweep(beta, eta)
            beta = (rated + unrated).beta(eta)
        return beta

    def log_likelihood(self, tables: Tensor) -> float:
        return sum(float(corpus.log_likelihoods(tables).sum()) for corpus in self._corpora)


def _sweep(corpus: Corpus, beta: Tensor, eta: Tensor) -> Evidence:
    if not corpus.words:
        return Evidence.none(beta)
    tables = level_tables(beta, eta)
    corpus.infer(tables, rounds=2)
    return Evidence.of(corpus.expected_counts(tables), beta, eta)


def _word_evidence(documents: Documents, device: torch.device) -> Evidence:
    """Return the evidence for a single topic that holds every word."""
    by_level = np.stack([documents.counts[documents.levels == level].sum(axis=0) for level in range(LEVELS)])
    counts = torch.tensor(by_level, device=device)[:, :, None]
    return Evidence.of(counts, counts.sum(dim=0) / counts.sum(), torch.zeros_like(counts[0]))
