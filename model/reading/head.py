"""Multinomial logistic regression from features to the five levels.

It trains only on features computed before their review's rating was learned, so it is calibrated for new reviews.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from model.arrays import Bools, Ints
from model.levels import LEVELS, POLARITIES
from model.settings import READER

_MOST_STEPS = 30
_LEAST_GAIN = 0.1  # nats, over all remembered reviews


@dataclass(frozen=True)
class Head:
    weights: Tensor  # [C, L]
    features: Tensor  # [N, C] of the latest rated reviews
    levels: Tensor  # [N]

    @classmethod
    def initial(cls, like: Tensor) -> Self:
        return cls(like.new_zeros(like.shape[1], LEVELS), like[:0], like.new_zeros(0).long())

    def predict(self, features: Tensor) -> Tensor:
        """Return each review's expected polarity."""
        return (torch.softmax(features @ self.weights, dim=1) @ features.new_tensor(POLARITIES)).clamp(-1, 1)

    def update(self, features: Tensor, levels: Ints, train: Bools) -> Self:
        """Refit to the training reviews and the latest of those before."""
        remembered = max(READER.head_memory, int(train.sum()))
        all_features = torch.cat([self.features, features[torch.as_tensor(train)]])[-remembered:]
        all_levels = torch.cat([self.levels, self.levels.new_tensor(levels[train])])[-remembered:]
        weights = _newton(self.weights.double(), all_features.double(), all_levels).float()
        return type(self)(weights, all_features[-READER.head_memory :], all_levels[-READER.head_memory :])


def _newton(weights: Tensor, features: Tensor, levels: Tensor) -> Tensor:
    def loss(weights: Tensor) -> float:
        return float(
            cross_entropy(features @ weights, levels, reduction="sum")
            + READER.head_penalty / 2 * weights.square().sum()
        )

    before = loss(weights)
    for _ in range(_MOST_STEPS):
        probabilities = torch.softmax(features @ weights, dim=1)
        gradient = (features.T @ (probabilities - one_hot(levels, LEVELS)) + READER.head_penalty * weights).T.flatten()
        weighted = probabilities[:, :, None] * features[:, None, :]  # [N, L, C]
        within_levels = torch.block_diag(*(weighted.permute(1, 2, 0) @ features))  # type: ignore[no-untyped-call]
        hessian = within_levels - weighted.flatten(1).T @ weighted.flatten(1)
        hessian.diagonal().add_(READER.head_penalty)
        step = torch.linalg.solve(hessian, gradient).view(LEVELS, -1).T
        while (after := loss(weights - step)) > before:
            step = step / 2
        weights, gain, before = weights - step, before - after, after
        if gain < _LEAST_GAIN:
            break
    return weights
