"""Linear models over n-grams: naive Bayes, and a ridge for each step between neighbouring levels.

The ridge's prior is wider for an n-gram that naive Bayes finds telling.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from model.arrays import Bools, Ints
from model.forgetting import kept_share
from model.levels import LEVELS
from model.reading.ridge import solve_ridges
from model.sparse import Sparse, carried
from model.text.keys import KeyCounts
from model.text.ngrams import Ngrams

STEPS = LEVELS - 1
_MOST_NGRAMS = 200_000
_LEAST_HOLDERS = 1.5  # faded count: most n-grams are used once, and the ridge leaves those to naive Bayes
_PRIOR_PRECISION = 1.0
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
        rows = self.seen.find(ngrams.keys)
        known = torch.as_tensor(rows[rows >= 0], device=self.weights.device)
        odds = _log_odds(self.sides[known], self.sides.sum(dim=0))
        design = Sparse(ngrams.features[rows >= 0], known.device)
        return design.transposed.times(torch.cat([self.weights[known], _ODDS_SCALE * odds], dim=1))

    def taught(self, ngrams: Ngrams, levels: Ints, chosen: Bools, days: float) -> Self:
        """Learn from the chosen reviews, with the present weights as the prior's centre."""
        device, holders = self.weights.device, ngrams.holders_among(chosen)
        keep = kept_share(days, self.reviews, chosen.sum())
        seen = self.seen.plus(ngrams.keys[holders > 0], holders[holders > 0], keep=keep, cap=_MOST_NGRAMS)
        source = self.seen.find(seen.keys)
        weights, precision, sides = (carried(part, source) for part in (self.weights, self.precision, self.sides))
        precision, sides = keep * precision, keep * sides

        # Only the n-grams of these reviews can move, so the cost follows the slice and not the history.
        rows, included = seen.find(ngrams.keys), weights.new_tensor(chosen)[:, None]
        kept = np.flatnonzero(rows >= 0)
        sides[rows[kept]] += _sides(Sparse(ngrams.features[kept], device), levels, included)[:, 0]
        common = kept[seen.counts[rows[kept]] >= _LEAST_HOLDERS]
        design, active = Sparse(ngrams.features[common], device), torch.as_tensor(rows[common], device=device)
        residuals = _targets(levels, device) - self.offset - design.transposed.times(weights[active])
        prior = precision[active] + _prior_precision(_log_odds(sides[active], sides.sum(dim=0)))
        weights[active] += solve_ridges(design, residuals, prior, included)[:, 0]
        precision[active] += design.times(included, design.values**2)
        return type(self)(seen, weights, precision, sides, self.offset, keep * self.reviews + int(chosen.sum()))

    def cross_fitted(self, ngrams: Ngrams, levels: Ints, lessons: Bools) -> Tensor:
        """Return [D, M, STEPS + 1]: what this model would predict, had it only ever seen each of `lessons` [D, M]."""
        device, included = self.weights.device, self.weights.new_tensor(lessons)
        holders = self.seen.of(ngrams.keys)
        design = Sparse(ngrams.features[holders >= _LEAST_HOLDERS], device)
        totals = _sides(Sparse(ngrams.features[holders > 0], device), levels, included).sum(dim=0)
        odds = _log_odds(_sides(design, levels, included), totals)
        weights = solve_ridges(design, _targets(levels, device) - self.offset, _prior_precision(odds)[..., 0], included)
        return design.transposed.times(torch.cat([weights, _ODDS_SCALE * odds], dim=2))


def _targets(levels: Ints, device: torch.device) -> Tensor:
    """Return ±1 for whether each review is above each step."""
    return torch.tensor(np.where(levels[:, None] > np.arange(STEPS), 1, -1), dtype=torch.float32, device=device)


def _sides(design: Sparse, levels: Ints, included: Tensor) -> Tensor:
    """Return [F, M, 2]: each n-gram's uses in praise and in complaint, among each of M sets of reviews."""
    praise = included.new_tensor(levels / STEPS)[:, None]
    shares = torch.stack([included * praise, included * (1 - praise)], dim=2)
    return design.times(shares, torch.ones_like(design.values))


def _log_odds(sides: Tensor, totals: Tensor) -> Tensor:
    usual = (totals + 1) / (totals.sum(dim=-1, keepdim=True) + 2)
    return -torch.log1p(sides / usual).diff()


def _prior_precision(odds: Tensor) -> Tensor:
    return _PRIOR_PRECISION / (1 + odds**2)
