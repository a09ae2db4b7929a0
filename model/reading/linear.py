"""Linear models over n-grams: naive Bayes, and a ridge for each step between neighbouring levels.

The ridge's prior is wider for an n-gram that naive Bayes finds informative.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from model.arrays import Bools, Ints
from model.forgetting import kept_share
from model.levels import LEVELS
from model.settings import READER
from model.sparse import Sparse, carried
from model.text.keys import KeyCounts
from model.text.ngrams import Ngrams

STEPS = LEVELS - 1


@dataclass(frozen=True)
class Linear:
    seen: KeyCounts  # [F] the n-grams of rated reviews
    weights: Tensor  # [F, STEPS]
    precision: Tensor  # [F, 1] what past reviews add to the prior's: the diagonal of XᵀX
    class_counts: Tensor  # [F, 2] how much praise and how much complaint each was used in
    offset: Tensor  # [STEPS]
    reviews: float

    @classmethod
    def initial(cls, levels: Ints, device: torch.device) -> Self:
        """Return a model that predicts the mean of `levels`."""
        weights, precision, class_counts = (torch.zeros(0, width, device=device) for width in (STEPS, 1, 2))
        return cls(KeyCounts(), weights, precision, class_counts, _targets(levels, device).mean(dim=0), reviews=0)

    def predict(self, ngrams: Ngrams) -> Tensor:
        """Return [D, STEPS + 1]: the ridge's outputs, and naive Bayes' log odds of praise."""
        rows = self.seen.find(ngrams.keys)
        known = torch.as_tensor(rows[rows >= 0], device=self.weights.device)
        odds = _log_odds(self.class_counts[known], self._class_totals)
        design = Sparse(ngrams.features[rows >= 0], known.device)
        return design.transposed.times(torch.cat([self.weights[known], READER.odds_scale * odds], dim=1))

    def update(self, ngrams: Ngrams, levels: Ints, train: Bools, days: float) -> Self:
        """Learn from the training reviews, with the present weights as the prior's centre."""
        device, frequency = self.weights.device, ngrams.document_frequency(train)
        keep = kept_share(days, self.reviews, train.sum())
        seen, source = self.seen.plus(
            ngrams.keys[frequency > 0], frequency[frequency > 0], keep=keep, cap=READER.most_ngrams
        )
        weights = carried(self.weights, source)
        precision, class_counts = (carried(each, source).mul_(keep) for each in (self.precision, self.class_counts))

        # Only the n-grams of these reviews can move, so the cost follows the slice and not the history.
        rows, included = seen.find(ngrams.keys), weights.new_tensor(train)[:, None]
        kept = np.flatnonzero(rows >= 0)
        class_counts[rows[kept]] += _class_counts(Sparse(ngrams.features[kept], device), levels, included)[:, 0]
        common = kept[seen.counts[rows[kept]] >= READER.least_frequency]
        design, active = Sparse(ngrams.features[common], device), torch.as_tensor(rows[common], device=device)
        residuals = _targets(levels, device) - self.offset - design.transposed.times(weights[active])
        prior = precision[active] + _prior_precision(_log_odds(class_counts[active], class_counts.sum(dim=0)))
        weights[active] += solve_ridges(design, residuals, prior, included)[:, 0]
        precision[active] += design.times(included, design.values**2)
        return type(self)(seen, weights, precision, class_counts, self.offset, keep * self.reviews + int(train.sum()))

    def level_error(self, outputs: Tensor, levels: Ints, train: Bools) -> Tensor:
        """Return [STEPS + 1]: how far its `outputs` for the training reviews fall short on the whole."""
        residuals = _targets(levels, outputs.device) - self.offset - outputs[:, :STEPS]
        return pad(outputs.new_tensor(train) @ residuals / (int(train.sum()) + READER.level_prior_reviews), (0, 1))

    def cross_fitted(self, ngrams: Ngrams, levels: Ints, train_masks: Bools) -> Tensor:
        """Return [D, M, STEPS + 1]: what this model would predict if trained on each of `train_masks` [D, M] alone."""
        device, included = self.weights.device, self.weights.new_tensor(train_masks)
        frequency = self.seen.of(ngrams.keys)
        design = Sparse(ngrams.features[frequency >= READER.least_frequency], device)
        totals = _class_counts(Sparse(ngrams.features[frequency > 0], device), levels, included).sum(dim=0)
        odds = _log_odds(_class_counts(design, levels, included), totals)
        weights = solve_ridges(design, _targets(levels, device) - self.offset, _prior_precision(odds)[..., 0], included)
        return design.transposed.times(torch.cat([weights, READER.odds_scale * odds], dim=2))

    @cached_property
    def _class_totals(self) -> Tensor:
        return self.class_counts.sum(dim=0)


def solve_ridges(design: Sparse, targets: Tensor, precision: Tensor, included: Tensor) -> Tensor:
    """Return weights [F, M, T] for `targets` [D, T], from each of M sets of reviews and its prior.

    `design` is Xᵀ [F, D], `precision` is [F, M], and `included` [D, M] holds 0 or 1. The system solved is the dual,
    (X · precision⁻¹ · Xᵀ + I) · duals = targets, since there are far fewer reviews than features. The method is
    conjugate residuals: stopped early, conjugate gradients would leave their error in the commonest words, where it
    does most harm.
    """
    variance, included = 1 / precision[:, :, None], included[:, :, None]
    residual = included * targets[:, None, :]
    duals, direction, image = (torch.zeros_like(residual) for _ in range(3))
    size = torch.ones_like(residual[0])
    for _ in range(READER.solver_rounds):
        pushed = included * design.transposed.times(design.times(residual).mul_(variance)) + residual
        last_size, size = size, (residual * pushed).sum(dim=0)
        momentum = size / last_size.clamp(min=1e-20)
        direction, image = residual + momentum * direction, pushed + momentum * image
        step = size / image.square().sum(dim=0).clamp(min=1e-20)
        duals, residual = duals + step * direction, residual - step * image
    return variance * design.times(duals)


def _targets(levels: Ints, device: torch.device) -> Tensor:
    """Return ±1 for whether each review is above each step."""
    return torch.tensor(np.where(levels[:, None] > np.arange(STEPS), 1, -1), dtype=torch.float32, device=device)


def _class_counts(design: Sparse, levels: Ints, included: Tensor) -> Tensor:
    """Return [F, M, 2]: each n-gram's uses in praise and in complaint, among each of M sets of reviews."""
    praise = included.new_tensor(levels / STEPS)[:, None]
    shares = torch.stack([included * praise, included * (1 - praise)], dim=2)
    return design.times(shares, torch.ones_like(design.values))


def _log_odds(class_counts: Tensor, totals: Tensor) -> Tensor:
    usual = (totals + 1) / (totals.sum(dim=-1, keepdim=True) + 2)
    return -torch.log1p(class_counts / usual).diff()


def _prior_precision(odds: Tensor) -> Tensor:
    return READER.ridge_precision / (1 + odds**2)
