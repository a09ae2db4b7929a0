"""A ridge on a few dense features, kept as its sufficient statistics."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from model.arrays import Floats


@dataclass(frozen=True)
class DenseRidge:
    """The first weight is the intercept's."""

    precision: Floats  # [F + 1, F + 1] the prior's, plus XᵀWX
    moment: Floats  # [F + 1] the prior's precision times its centre, plus XᵀWy

    @classmethod
    def around(cls, centre: Floats, precision: Floats) -> Self:
        return cls(np.diag(precision), precision * centre)

    @cached_property
    def weights(self) -> Floats:
        return np.linalg.solve(self.precision, self.moment)

    def predict(self, features: Floats) -> Floats:
        return np.asarray(self.weights[0] + features @ self.weights[1:])

    def update(self, features: Floats, targets: Floats, weights: Floats | float = 1) -> Self:
        """Rows with a NaN are passed over."""
        design, targets, weights = _usable(features, targets, weights)
        weighted = design.T * weights
        return type(self)(self.precision + weighted @ design, self.moment + weighted @ targets)

    def left_out(self, features: Floats, targets: Floats, weights: Floats | float = 1) -> Floats:
        """Predict rows that it has learned from, as if each alone had been left out."""
        design, targets, weights = _usable(features, targets, weights)
        leverage = weights * (design @ np.linalg.inv(self.precision) * design).sum(axis=1)
        return np.asarray((self.predict(features) - leverage * targets) / (1 - leverage))


def _usable(features: Floats, targets: Floats, weights: Floats | float) -> tuple[Floats, Floats, Floats]:
    design = np.column_stack([np.ones(len(targets)), features])
    is_known = ~np.isnan(design.sum(axis=1) + targets)
    return np.nan_to_num(design), np.nan_to_num(targets), np.where(is_known, weights, 0)
