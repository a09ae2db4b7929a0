"""Variational EM for rTopicVec. Every step raises the bound, or is not taken.

    t_k ~ N(0, I)      θ_d ~ Dir(0.1)      z_dn ~ Cat(θ_d)
    p(w | z = k) = u_w · exp(v_w · t_k + r_k)      r_k = -log Σ_w u_w · exp(v_w · t_k)
    y_d ~ N(η · z̄_d, σ²)      and for rTopicVec-Ridge, η ~ N(0, σ² / λ · I)

TopicVec's terms for a word's context do not depend on its topic, so they drop out of every update.
"""

from dataclasses import dataclass, replace
from math import log, pi
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

_ALPHA = 0.1
_HALVINGS = 4
_LEAST_VARIANCE = 1e-3  # of a response that has variance 1


@dataclass(frozen=True)
class Parameters:
    vectors: Tensor  # [V, d] v
    log_unigram: Tensor  # [V] log u
    topics: Tensor  # [K, d] t
    coefficients: Tensor  # [K] η
    variance: float  # σ²
    ridge: float  # λ; 0 for plain rTopicVec

    @property
    def log_words(self) -> Tensor:
        """Return [V, K]: log p(w | k)."""
        return torch.log_softmax(self.log_unigram[:, None] + self.vectors @ self.topics.T, dim=0)

    def log_prior(self) -> float:
        """Up to a constant."""
        shrinking = self.ridge * float(self.coefficients.square().sum()) / self.variance
        return (
            -(float(self.topics.square().sum()) + shrinking + bool(self.ridge) * len(self.topics) * log(self.variance))
            / 2
        )

    def with_topics_for(self, counts: Tensor) -> Self:
        """Take a Newton step toward the embeddings that best explain these expected counts [V, K]."""

        def objective(topics: Tensor) -> Tensor:
            return (counts * replace(self, topics=topics).log_words).sum(dim=0) - topics.square().sum(dim=1) / 2

        probs, sizes = self.log_words.exp(), counts.sum(dim=0)
        means = probs.T @ self.vectors
        gradient = counts.T @ self.vectors - sizes[:, None] * means - self.topics
        squares = torch.stack([(self.vectors * of_topic[:, None]).T @ self.vectors for of_topic in probs.T])
        curvature = sizes[:, None, None] * (squares - means[:, :, None] * means[:, None, :])
        curvature.diagonal(dim1=1, dim2=2).add_(1)
        step, before = torch.linalg.solve(curvature, gradient), objective(self.topics)
        for _ in range(2 * _HALVINGS):
            step = torch.where((objective(self.topics + step) < before)[:, None], step / 2, step)
        return replace(self, topics=self.topics + step * (objective(self.topics + step) >= before)[:, None])


class Posterior:
    """q(z): probabilities of the topics for each term of each review. q(θ) is always the best for it."""

    def __init__(self, counts: csr_array, response: Tensor | None, parameters: Parameters) -> None:
        """Every review must have a term. Without a `response`, this is TopicVec."""
        like = parameters.topics
        self._response, self._reviews = response, counts.shape[0]
        owners = np.repeat(np.arange(self._reviews), np.diff(counts.indptr))
        self._review, self._term = (
            torch.as_tensor(part, dtype=torch.int64, device=like.device) for part in (owners, counts.indices)
        )
        self._counts, self._lengths = like.new_tensor(counts.data)[:, None], like.new_tensor(counts.sum(axis=1))
        self._probs = torch.softmax(parameters.log_words[self._term], dim=1)  # π

    @property
    def shares(self) -> Tensor:
        """Return [D, K]: E[z̄]."""
        return self._summed(self._probs) / self._lengths[:, None]

    def word_counts(self, terms: int) -> Tensor:
        weighted = self._counts * self._probs
        return weighted.new_zeros(terms, weighted.shape[1]).index_add_(0, self._term, weighted)

    def bound(self, parameters: Parameters) -> float:
        """Up to a constant."""
        of_reviews = self._bounds(self._probs, parameters.log_words[self._term], parameters)
        return float(of_reviews.double().sum()) + parameters.log_prior()

    def improve(self, parameters: Parameters) -> None:
        """Move all of a review's terms at once. The response couples them, so a step that overshoots is halved."""
        log_words = parameters.log_words[self._term]
        logits = log_words + torch.digamma(self._summed(self._probs) + _ALPHA)[self._review]
        if self._response is None:
            self._probs = torch.softmax(logits, dim=1)
            return
        eta, lengths = parameters.coefficients, self._lengths[self._review]
        of_the_others = (self.shares @ eta)[self._review] - self._probs @ eta / lengths
        missing, scaled = self._response[self._review] - of_the_others, eta / lengths[:, None]
        proposal = torch.softmax(logits + (missing[:, None] * scaled - scaled**2 / 2) / parameters.variance, dim=1)
        before = self._bounds(self._probs, log_words, parameters)
        for halving in range(_HALVINGS + 1):
            worse = self._bounds(proposal, log_words, parameters) < before
            proposal = proposal.lerp(self._probs, worse[self._review, None] * (0.5 if halving < _HALVINGS else 1.0))
        self._probs = proposal

    def regressed(self, parameters: Parameters, response: Tensor) -> Parameters:
        """Return the parameters with the best η and σ²."""
        shares, weighted = self.shares.double(), self._probs * self._counts / self._lengths[self._review, None] ** 2
        second = shares.T @ shares + (torch.diag(weighted.sum(dim=0)) - weighted.T @ self._probs).double()  # Σ E[z̄ z̄ᵀ]
        second.diagonal().add_(parameters.ridge + 1e-9)
        eta = torch.linalg.solve(second, shares.T @ response.double())
        residual = float(response.square().sum() - response.double() @ shares @ eta)
        variance = residual / (self._reviews + bool(parameters.ridge) * len(eta))
        return replace(parameters, coefficients=eta.to(response.dtype), variance=max(variance, _LEAST_VARIANCE))

    def _bounds(self, probs: Tensor, log_words: Tensor, parameters: Parameters) -> Tensor:
        """Return [D]: each review's part of the bound."""
        topic_counts = self._summed(probs)
        words = self._summed((probs * (log_words - (probs + 1e-30).log())).sum(dim=1, keepdim=True))[:, 0]
        bounds = words + torch.lgamma(topic_counts + _ALPHA).sum(dim=1)
        if self._response is None:
            return bounds
        eta = parameters.coefficients
        spread = self._summed((probs @ eta**2 - (probs @ eta) ** 2)[:, None])[:, 0] / self._lengths**2
        error = (self._response - topic_counts @ eta / self._lengths) ** 2 + spread
        return bounds - (error / parameters.variance + log(2 * pi * parameters.variance)) / 2

    def _summed(self, per_entry: Tensor) -> Tensor:
        return per_entry.new_zeros(self._reviews, per_entry.shape[1]).index_add_(
            0, self._review, self._counts * per_entry
        )
