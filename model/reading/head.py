"""Multinomial logistic regression from clues to the five levels.

It only ever sees clues that were drawn before their review's rating was learned, so it is calibrated for new reviews.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from model.arrays import Bools, Ints
from model.levels import LEVELS, POLARITIES

_REMEMBERED = 4000
_PENALTY = 3.0
_MOST_STEPS = 30
_LEAST_GAIN = 0.1  # nats, over all remembered reviews


@dataclass(frozen=True)
class Head:
    weights: Tensor  # [C, L]
    clues: Tensor  # [N, C] of the latest rated reviews
    levels: Tensor  # [N]

    @classmethod
    def untaught(cls, like_clues: Tensor) -> Self:
        return cls(like_clues.new_zeros(like_clues.shape[1], LEVELS), like_clues[:0], like_clues.new_zeros(0).long())

    def polarity(self, clues: Tensor) -> Tensor:
        """Return each review's expected polarity."""
        return (torch.softmax(clues @ self.weights, dim=1) @ clues.new_tensor(POLARITIES)).clamp(-1, 1)

    def taught(self, clues: Tensor, levels: Ints, chosen: Bools) -> Self:
        """Refit to the chosen reviews and the latest of those before."""
        remembered = max(_REMEMBERED, int(chosen.sum()))
        all_clues = torch.cat([self.clues, clues[torch.as_tensor(chosen)]])[-remembered:]
        all_levels = torch.cat([self.levels, self.levels.new_tensor(levels[chosen])])[-remembered:]
        weights = _newton(self.weights.double(), all_clues.double(), all_levels).float()
        return type(self)(weights, all_clues[-_REMEMBERED:], all_levels[-_REMEMBERED:])


def _newton(weights: Tensor, clues: Tensor, levels: Tensor) -> Tensor:
    def loss(weights: Tensor) -> float:
        return float(cross_entropy(clues @ weights, levels, reduction="sum") + _PENALTY / 2 * weights.square().sum())

    before = loss(weights)
    for _ in range(_MOST_STEPS):
        chances = torch.softmax(clues @ weights, dim=1)
        gradient = (clues.T @ (chances - one_hot(levels, LEVELS)) + _PENALTY * weights).T.flatten()
        weighted = chances[:, :, None] * clues[:, None, :]  # [N, L, C]
        within_levels = torch.block_diag(*(weighted.permute(1, 2, 0) @ clues))  # type: ignore[no-untyped-call]
        hessian = within_levels - weighted.flatten(1).T @ weighted.flatten(1)
        hessian.diagonal().add_(_PENALTY)
        step = torch.linalg.solve(hessian, gradient).view(LEVELS, -1).T
        while (after := loss(weights - step)) > before:
            step = step / 2
        weights, gain, before = weights - step, before - after, after
        if gain < _LEAST_GAIN:
            break
    return weights
