"""The reviews' sufficient statistics, and the β and η that follow from them.

Faded and carried into the next slice, the statistics are that slice's prior: a Gamma on β and, through
the curvature that they add, a Gaussian on η. Both centre on the last estimate, as in Eq. 4-5.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from model.arrays import Ints
from model.levels import POLARITIES
from model.settings import DBTM
from model.sparse import carried
from model.topics.inference import tilt

_LONGEST_STEP = 1.0
_NEUTRAL_USES = 5  # a handful of uses proves no lean


@dataclass(frozen=True)
class Evidence:
    counts: Tensor  # [V, K] Σ_l N_lvk
    lean: Tensor  # [V, K] Σ_l g_l · N_lvk
    exposure: Tensor  # [L, K] T_lk = Σ_d θ_dk over the reviews at level l

    @classmethod
    def of(cls, expected_counts: Tensor, beta: Tensor, tilted: Tensor) -> Self:
        polarities = beta.new_tensor(POLARITIES)
        rate_per_unit_theta = (beta * tilted).sum(dim=1)
        return cls(
            counts=expected_counts.sum(dim=0),
            lean=torch.tensordot(polarities, expected_counts, dims=1),
            exposure=expected_counts.sum(dim=1) / rate_per_unit_theta,
        )

    @classmethod
    def none(cls, like: Tensor) -> Self:
        return cls(torch.zeros_like(like), torch.zeros_like(like), like.new_zeros(len(POLARITIES), like.shape[1]))

    @property
    def words(self) -> float:
        return float(self.counts.sum())

    def __add__(self, other: Self) -> Self:
        return type(self)(self.counts + other.counts, self.lean + other.lean, self.exposure + other.exposure)

    def __mul__(self, factor: float) -> Self:
        return type(self)(self.counts * factor, self.lean * factor, self.exposure * factor)

    def with_terms(self, source: Ints) -> Self:
        return type(self)(carried(self.counts, source), carried(self.lean, source), self.exposure)

    def pooled(self) -> Self:
        """Return the evidence as that of a single topic."""
        return type(self)(*(part.sum(dim=1, keepdim=True) for part in (self.counts, self.lean, self.exposure)))

    def beta(self, tilted: Tensor) -> Tensor:
        """Return β's posterior mean [V, K], scaled so that each topic sums to one."""
        rates = (self.counts + DBTM.beta_shape) / self._exposure_by_term(tilted).sum(dim=0)
        return rates / rates.sum(dim=0)

    def shared_eta(self, steps: int = 8) -> Tensor:
        """Return [V, 1]: each term's lean to praise or complaint, whatever the topic."""
        pooled = self.pooled()
        eta = centre = torch.zeros_like(pooled.counts)
        for _ in range(steps):
            eta = pooled._newton_step(eta, tilt(eta), centre, DBTM.shared_precision)
        return eta

    def lean_scores(self) -> Tensor:
        """Return [V]: by how many standard errors each term's reviews are rated above those of the average term."""
        polarities, shares = self.lean.new_tensor(POLARITIES), self.exposure.sum(dim=1) / self.exposure.sum()
        mean, uses = shares @ polarities, self.counts.sum(dim=1)
        variance = shares @ (polarities - mean) ** 2
        return (self.lean.sum(dim=1) - uses * mean) / ((uses + _NEUTRAL_USES) * variance + 1e-6).sqrt()

    def improved_eta(self, eta: Tensor, tilted: Tensor) -> Tensor:
        """Move each topic's η [V, K] one Newton step, under a prior centred on the shared η."""
        return self._newton_step(eta, tilted, self.shared_eta(), DBTM.departure_precision)

    def _newton_step(self, eta: Tensor, tilted: Tensor, centre: Tensor, precision: float) -> Tensor:
        # With β profiled out, a term's uses fall on the levels in proportion to T_lk · exp(g_l · η).
        powers = eta.new_tensor([[polarity**power for polarity in POLARITIES] for power in range(3)])
        total, first, second = torch.tensordot(powers, self._exposure_by_term(tilted), dims=1)
        mean = first / total
        variance = second / total - mean**2
        gradient = self.lean - self.counts * mean - precision * (eta - centre)
        return eta + torch.clamp(gradient / (self.counts * variance + precision), -_LONGEST_STEP, _LONGEST_STEP)

    def _exposure_by_term(self, tilted: Tensor) -> Tensor:
        return (self.exposure[:, None, :] + 1e-3) * tilted  # an unused topic must not divide by zero
