"""Poisson factorisation by coordinate ascent (Eq. 1), from which each slice's θ and β start."""

import torch
from torch import Tensor

from model.sparse import Sparse

GAMMA_PRIOR = 0.3  # the shape and the rate, on θ and on β
_ROUNDS = 50


def factorise(counts: Sparse, beta: Tensor) -> tuple[Tensor, Tensor]:
    """Return the posterior means of θ [D, K] and β [V, K], starting from `beta`."""
    geometric_beta, geometric_theta = beta, beta.new_ones(counts.rows, beta.shape[1])
    for _ in range(_ROUNDS):
        theta, geometric_theta = _update(counts, geometric_theta, geometric_beta, beta)
        beta, geometric_beta = _update(counts.transposed, geometric_beta, geometric_theta, theta)
    return theta, beta


def _update(counts: Sparse, own: Tensor, other: Tensor, other_mean: Tensor) -> tuple[Tensor, Tensor]:
    """Return the mean and the geometric mean of one side's Gamma posterior, given both sides' geometric means."""
    shape = GAMMA_PRIOR + own * counts.split(own, other)
    rate = GAMMA_PRIOR + other_mean.sum(dim=0)
    return shape / rate, torch.digamma(shape).exp() / rate
