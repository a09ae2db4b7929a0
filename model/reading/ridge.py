"""Several ridge regressions on one sparse design, solved together by conjugate residuals."""

import torch
from torch import Tensor

from model.sparse import Sparse

_ROUNDS = 12


def solve_ridges(design: Sparse, targets: Tensor, precision: Tensor, included: Tensor) -> Tensor:
    """Return weights [F, M, T] for `targets` [D, T], from each of M sets of reviews and its prior.

    `design` is Xᵀ [F, D], `precision` is [F, M], and `included` [D, M] holds 0 or 1. The system solved is the dual,
    (X · precision⁻¹ · Xᵀ + I) · duals = targets, since there are far fewer reviews than features. Stopped early,
    conjugate gradients on it would leave their error in the commonest words, where it does most harm.
    """
    variance, included = 1 / precision[:, :, None], included[:, :, None]
    residual = included * targets[:, None, :]
    duals, direction, image = (torch.zeros_like(residual) for _ in range(3))
    size = torch.ones_like(residual[0])
    for _ in range(_ROUNDS):
        pushed = included * design.transposed.times(design.times(residual).mul_(variance)) + residual
        last_size, size = size, (residual * pushed).sum(dim=0)
        momentum = size / last_size.clamp(min=1e-20)
        direction, image = residual + momentum * direction, pushed + momentum * image
        step = size / image.square().sum(dim=0).clamp(min=1e-20)
        duals, residual = duals + step * direction, residual - step * image
    return variance * design.times(duals)
