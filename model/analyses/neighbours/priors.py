"""Mixtures of generalised Dirichlet or of Beta-Liouville distributions over topic proportions.

Both are trees with a Dirichlet at each node. The first breaks a stick, topic by topic. The second splits the last topic
from the rest, and then shares those out. So one set of updates serves both.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import one_hot

Family = Literal["generalised-dirichlet", "beta-liouville"]

_START = 0.3  # for each topic below an edge
_HYPER_SHAPE, _HYPER_RATE = 1.0, 0.1  # of the Gamma prior on each parameter


class Posterior(NamedTuple):
    """q(y) · q(θ | y) for some reviews."""

    components: Tensor  # [D, L]
    log_edges: Tensor  # [D, L, E] the expected log of the share that each edge takes at its node


@dataclass(frozen=True)
class Mixture:
    below: Tensor  # [E, K] whether each edge leads to each topic
    leaves_from: Tensor  # [E, N] the node of each edge
    parameters: Tensor  # [L, E]
    log_weights: Tensor  # [L] log π

    @classmethod
    def of(cls, family: Family, leanings: Tensor) -> Self:
        """Start each component from its `leanings` [L, K] toward the topics, which average 1."""
        topics = leanings.shape[1]
        single = torch.eye(topics, device=leanings.device)
        later = torch.ones_like(single).triu(1)
        if family == "generalised-dirichlet":
            below, nodes = torch.cat([single[:-1], later[:-1]]), torch.arange(topics - 1).repeat(2)
        else:
            below, nodes = torch.cat([single, 1 - single[-1:]]), (torch.arange(topics + 1) >= topics - 1).long()
        return cls(below, one_hot(nodes).to(below), _START * leanings @ below.T, leanings.new_zeros(len(leanings)))

    def posterior(self, topic_counts: Tensor) -> Posterior:
        parameters = self.parameters + (topic_counts @ self.below.T)[:, None, :]
        evidence = self._log_normaliser(parameters) - self._log_normaliser(self.parameters)
        return Posterior(torch.softmax(self.log_weights + evidence, dim=1), self._expected_logs(parameters))

    def expected_log_theta(self, posterior: Posterior) -> Tensor:
        return torch.einsum("dl,dle->de", *posterior) @ self.below

    def update(self, posterior: Posterior) -> Self:
        """Update π, and each parameter's Gamma posterior, whose mean it takes (Eq. 22-25 and 37-42, to first order)."""
        sizes = posterior.components.sum(dim=0)
        shape = _HYPER_SHAPE - sizes[:, None] * self.parameters * self._expected_logs(self.parameters)
        rate = _HYPER_RATE - torch.einsum("dl,dle->le", *posterior)
        return replace(self, parameters=shape / rate, log_weights=(sizes + 1e-6).log())

    def _expected_logs(self, parameters: Tensor) -> Tensor:
        return torch.digamma(parameters) - torch.digamma(parameters @ self.leaves_from) @ self.leaves_from.T

    def _log_normaliser(self, parameters: Tensor) -> Tensor:
        return torch.lgamma(parameters).sum(dim=-1) - torch.lgamma(parameters @ self.leaves_from).sum(dim=-1)
