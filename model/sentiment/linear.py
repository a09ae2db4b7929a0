"""Linear models over word 1-2-grams: a ridge for each step between neighbouring levels, and naive Bayes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from model.arrays import Bools, Ints
from model.forgetting import kept_share
from model.levels import LEVELS
from model.sparse import Sparse, carried
from model.text.keys import KeyCounts
from model.text.ngrams import Ngrams

STEPS = LEVELS - 1
_MOST_NGRAMS = 200_000
_PRIOR_PRECISION = 0.4
_SOLVER_ROUNDS = 20
_ODDS_SCALE = 0.1  # brings log odds to the size of the ridge outputs


@dataclass(frozen=True)
class Linear:
    seen: KeyCounts  # [F] the n-grams of rated reviews
    weights: Tensor  # [F, STEPS]
    precision: Tensor  # [F, 1] what past reviews add to the prior's: the diagonal of XᵀX
    sides: Tensor  # [F, 2] how much praise and how much complaint each was used in
    offset: Tensor  # [STEPS]
    reviews: float

    @classmethod
    def untaught(cls, levels: Ints, device: torch.device) -> Self:
        """Return a model that predicts the mean of `levels`."""
        weights, precision, sides = (torch.zeros(0, width, device=device) for width in (STEPS, 1, 2))
        return cls(KeyCounts(), weights, precision, sides, _targets(levels, device).mean(dim=0), reviews=0)

    def predict(self, ngrams: Ngrams) -> Tensor:
        """Return [D, STEPS + 1]: the ridge's outputs, and naive Bayes' log odds of praise."""
        source = self.seen.find(ngrams.keys)
        usual = (self.sides.sum(dim=0) + 1) / (self.sides.sum() + 2)
        odds = torch.log1p(carried(self.sides, source) / usual)
        features = Sparse(ngrams.features, self.weights.device)
        weights = torch.cat([carried(self.weights, source), _ODDS_SCALE * (odds[:, :1] - odds[:, 1:])], dim=1)
        return features.times(features.values, weights)

    def taught(self, ngrams: Ngrams, levels: Ints, chosen: Bools, days: float) -> Self:
        """Learn from the chosen reviews, with the present weights as the prior's centre."""
        device, features = self.weights.device, ngrams.features[chosen]
        holders = np.bincount(features.indices, minlength=len(ngrams.keys))
        used = np.flatnonzero(holders)
        keep = kept_share(days, self.reviews, features.shape[0])
        seen = self.seen.plus(ngrams.keys[used], holders[used], keep=keep, cap=_MOST_NGRAMS)
        source = self.seen.find(seen.keys)
        weights, precision = carried(self.weights, source), keep * carried(self.precision, source)

        # Only the n-grams of these reviews can move, so the cost follows the slice and not the history.
        rows = seen.find(ngrams.keys[used])
        design = Sparse(csr_array(features[:, used[rows >= 0]]), device)
        active = torch.as_tensor(rows[rows >= 0], device=device)
        residuals = _targets(levels[chosen], device) - self.offset - design.times(design.values, weights[active])
        weights[active] += _solve(design, residuals, precision[active] + _PRIOR_PRECISION)
        precision[active] += design.transposed_times(design.values**2, residuals.new_ones(len(residuals), 1))
        sides = keep * carried(self.sides, source)
        praise = residuals.new_tensor(levels[chosen] / STEPS)[:, None]
        sides[active] += design.transposed_times(torch.ones_like(design.values), torch.cat([praise, 1 - praise], dim=1))
        return type(self)(seen, weights, precision, sides, self.offset, keep * self.reviews + len(residuals))


def _targets(levels: Ints, device: torch.device) -> Tensor:
    """Return ±1 for whether each review is above each step."""
    return torch.tensor(np.where(levels[:, None] > np.arange(STEPS), 1, -1), dtype=torch.float32, device=device)


def _solve(design: Sparse, targets: Tensor, precision: Tensor) -> Tensor:
    """Solve (XᵀX + diag(precision)) · W = Xᵀ · targets by conjugate gradients, all columns at once."""
    residual = design.transposed_times(design.values, targets)
    solution, direction = torch.zeros_like(residual), residual / precision
    size = (residual * direction).sum(dim=0)
    for _ in range(_SOLVER_ROUNDS):
        image = design.transposed_times(design.values, design.times(design.values, direction)) + precision * direction
        step = size / (direction * image).sum(dim=0).clamp(min=1e-20)
        solution, residual = solution + step * direction, residual - step * image
        scaled = residual / precision
        last_size, size = size, (residual * scaled).sum(dim=0)
        direction = scaled + size / last_size.clamp(min=1e-20) * direction
    return solution
