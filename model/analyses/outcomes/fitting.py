"""Fit rTopicVec to most of a market's reviews, and judge it and size its themes on the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from model.analyses.outcomes.rtopicvec import Parameters, Posterior
from model.arrays import Floats
from model.minimums import TooLittleText
from model.series.ranks import Z_95
from model.text.corpus import Corpus
from model.text.keys import largest
from model.topics.relevance import distinctive_terms
from model.topics.seeding import seed_beta
from model.vectors import word_vectors

LEAST_REVIEWS = 300
_MOST_TERMS, _DIMENSIONS, _VECTOR_LENGTH = 2000, 100, 3.0
_MOST_ENTRIES = 250_000  # learned from at once
_MOST_TOPICS, _REVIEWS_PER_TOPIC = 20, 60
_ROUNDS, _ROUNDS_TO_READ, _STARTING_STEPS = 25, 12, 4
_HELD_OUT_SHARE = 0.3
_WORDS = 8


class Theme(NamedTuple):
    words: list[str]
    share: float
    coefficient: float  # times a review's share of the theme, is its part in that review's distance from the mean
    low: float
    high: float


class Outcome(NamedTuple):
    themes: list[Theme]
    mean: float
    reviews: int
    held_out_reviews: int
    held_out_error: float  # mean squared
    error_of_the_mean: float


@dataclass(frozen=True)
class Data:
    counts: csr_array  # [D, V], with a term in every review
    response: Floats


def explain(corpus: Corpus, response: Floats, device: torch.device, seed: int = 0) -> Outcome:
    terms, training, held_out = split(corpus, response, seed)
    mean, deviation = training.response.mean(), training.response.std()
    *_, (parameters, _) = rounds(training, starting_point(training.counts, device, seed, ridge=1), supervised=True)
    shares = read_shares(held_out.counts, parameters)
    errors = held_out.response - mean - deviation * shares @ parameters.coefficients.cpu().numpy()
    words = distinctive_terms(parameters.log_words.exp(), parameters.log_unigram.exp(), _WORDS)
    coefficients, variances = _coefficients(shares, held_out.response - mean)
    margins = Z_95 * np.sqrt(variances + deviation**2 / len(training.response))  # the mean is an estimate too
    figures = zip(words, shares.mean(axis=0), coefficients, margins, strict=True)
    themes = [
        Theme([terms[at] for at in leading], float(share), float(size), float(size - margin), float(size + margin))
        for leading, share, size, margin in figures
    ]
    baseline = float(np.mean((held_out.response - mean) ** 2))
    return Outcome(
        themes, float(mean), len(training.response) + len(errors), len(errors), float(np.mean(errors**2)), baseline
    )


def split(corpus: Corpus, response: Floats, seed: int) -> tuple[list[str], Data, Data]:
    """Return the terms, the reviews to learn from and those held out. Copies of a text stay together."""
    vocabulary = corpus.vocabulary
    counts = corpus.count(vocabulary).by_review
    common = largest(counts.sum(axis=0), _MOST_TERMS)
    counts, usable = csr_array(counts[:, common]), counts[:, common].sum(axis=1) > 0
    texts, text = np.unique(corpus.fingerprints, return_inverse=True)
    held = (np.random.default_rng(seed).random(len(texts)) < _HELD_OUT_SHARE)[text]
    different = len(np.unique(text[usable]))
    if different < LEAST_REVIEWS or min((usable & held).sum(), (usable & ~held).sum()) < LEAST_REVIEWS / 6:
        raise TooLittleText(
            f"It needs {LEAST_REVIEWS} different texts that have the number and share a subject with others. "
            f"Of the {len(response):,} that have it, {different:,} do."
        )
    training = np.flatnonzero(usable & ~held)
    training = training[:: 1 + counts[training].nnz // _MOST_ENTRIES]
    if not response[training].std():
        raise TooLittleText("It needs a number that differs between reviews.")
    parts = (Data(counts[rows], response[rows]) for rows in (training, np.flatnonzero(usable & held)))
    return [vocabulary.terms[at] for at in common], next(parts), next(parts)


def starting_point(counts: csr_array, device: torch.device, seed: int, ridge: float) -> Parameters:
    reviews, terms = counts.shape
    topics = int(np.clip(reviews // _REVIEWS_PER_TOPIC, 2, _MOST_TOPICS))
    vectors = word_vectors(counts, np.arange(terms), _DIMENSIONS, torch.Generator().manual_seed(seed), device)
    frequency = vectors.new_tensor(counts.sum(axis=0) + 0.1)
    zeros = vectors.new_zeros(topics, vectors.shape[1]), vectors.new_zeros(topics)
    parameters = Parameters(_VECTOR_LENGTH * vectors, (frequency / frequency.sum()).log(), *zeros, 1.0, ridge)
    seeded = seed_beta(counts, topics, device, seed) * frequency.sum() / topics
    for _ in range(_STARTING_STEPS):
        parameters = parameters.with_topics_for(seeded)
    return parameters


def rounds(data: Data, parameters: Parameters, *, supervised: bool) -> Iterator[tuple[Parameters, Posterior]]:
    """Yield the state after each round of EM. Unsupervised, this is TopicVec, and its η is not used in it."""
    response = parameters.topics.new_tensor((data.response - data.response.mean()) / data.response.std())
    posterior = Posterior(data.counts, response if supervised else None, parameters)
    for _ in range(_ROUNDS):
        posterior.improve(parameters)
        parameters = parameters.with_topics_for(posterior.word_counts(len(parameters.vectors)))
        parameters = posterior.regressed(parameters, response) if supervised else parameters
        yield parameters, posterior


def read_shares(counts: csr_array, parameters: Parameters) -> Floats:
    """Return [D, K]: what reviews are about, from their text alone."""
    parts: list[Tensor] = []
    for rows in np.array_split(np.arange(counts.shape[0]), 1 + counts.nnz // _MOST_ENTRIES):
        posterior = Posterior(counts[rows], None, parameters)
        for _ in range(_ROUNDS_TO_READ):
            posterior.improve(parameters)
        parts.append(posterior.shares)
    return torch.cat(parts).double().cpu().numpy()


def _coefficients(shares: Floats, response: Floats) -> tuple[Floats, Floats]:
    """Return least-squares coefficients and their variances.

    They come from held-out reviews. In the others the response helped to decide the shares, which would flatter.
    """
    inverse = np.linalg.inv(shares.T @ shares + 1e-3 * np.eye(shares.shape[1]))
    influence = shares @ inverse
    coefficients = influence.T @ response
    residuals = (response - shares @ coefficients) / (1 - (influence * shares).sum(axis=1))
    # HC3, but never below the pooled variance: a theme that a rare refund happened to miss is not known exactly.
    return coefficients, np.maximum(influence.T**2 @ residuals**2, inverse.diagonal() * np.mean(residuals**2))
