"""Algorithm 1 of the dBTM paper. Its four models differ in which slices' ratings they see, and in what they carry.

What the papers leave open was chosen before any result was seen: the learning rate, the priors, the random walks'
deviation and the number of checkpoints. Likewise, sampled counts are truncated to 0, 1 and more at temperature 1,
batches draw the three classes equally often, and the correlations of Eq. 7-8 are clipped and put on Fisher's scale.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import atanh, inf, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from model.arrays import Floats, Ints
from model.evaluation.published.factorisation import factorise
from model.evaluation.published.objective import WALK, Minibatch, Objective, State
from model.series.ranks import rank_correlation
from model.sparse import Sparse

GAMMA_FLOOR = 0.05
_BATCH = 256
_LEARNING_RATE = 0.01
_CHECKPOINTS = 10
_VALIDATION_SHARE = 0.1
_LEAST_BRANDS = 5


@dataclass(frozen=True)
class Variant:
    name: str
    rated_slices: float  # how many, from the first, it sees the ratings of
    dynamic: bool
    meta_learning: bool


TBIP = Variant("TBIP", rated_slices=0, dynamic=False, meta_learning=False)
BTM = Variant("BTM", rated_slices=inf, dynamic=False, meta_learning=False)
DBTM = Variant("dBTM", rated_slices=inf, dynamic=True, meta_learning=True)
O_DBTM = Variant("O-dBTM", rated_slices=1, dynamic=True, meta_learning=True)
VARIANTS = (TBIP, BTM, DBTM, O_DBTM)


class Slice(NamedTuple):
    counts: csr_array  # [D, V]
    brands: Ints  # [D]
    values: Floats  # [D] ratings, from -1 to 1


class Fitted(NamedTuple):
    state: State
    rho: float | None  # of the validation ranking
    gamma: float  # for the next slice
    slices: int  # learned so far
    steps: int  # taken on this one


@dataclass(frozen=True)
class Recipe:
    variant: Variant
    topics: int
    brands: int
    steps: int
    device: torch.device
    seed: int = 0

    def fit(self, data: Slice, last: Fitted | None) -> Fitted:
        """Learn one slice, given the result for the slice before."""
        number = last.slices if last else 0
        last = last if self.variant.dynamic else None
        rated, random = number < self.variant.rated_slices, np.random.default_rng([self.seed, number])
        generator = torch.Generator(self.device).manual_seed(int(random.integers(1 << 31)))
        validation, training = np.split(
            random.permutation(len(data.brands)), [int(_VALIDATION_SHARE * len(data.brands))]
        )
        reference = _cpu(last.state.scores) if last and not rated else self._mean_values(data, validation)
        data = Slice(data.counts[training], data.brands[training], data.values[training])

        objective = self._start(data, last, generator)
        optimisers = [
            torch.optim.SparseAdam(objective.log_theta.parameters(), _LEARNING_RATE),
            torch.optim.Adam([*objective.shared.parameters(), objective.classifier], _LEARNING_RATE),
        ]
        batches = _minibatches(data, rated, random, self.device)
        for step in range(1, self.steps + 1):
            objective.zero_grad()
            objective(next(batches), generator).backward()
            for optimiser in optimisers:
                optimiser.step()
            if step % max(self.steps // _CHECKPOINTS, 1) == 0 or step == self.steps:
                rho, gamma = _validate(objective.state.scores, reference, last.rho if last else 0)
                if last and self.variant.meta_learning and gamma > 1 - GAMMA_FLOOR:
                    break
        state = objective.state
        if last is None:  # a later slice has its sign from the one before
            state = _oriented(state, self._mean_values(data, np.arange(len(data.brands))))
            rho, gamma = _validate(state.scores, reference, 0)
        return Fitted(state, rho, gamma if self.variant.meta_learning else 0, number + 1, step)

    def _start(self, data: Slice, last: Fitted | None, generator: torch.Generator) -> Objective:
        def noise(*shape: int) -> Tensor:
            return torch.randn(shape, generator=generator, device=self.device)

        counts, shape = Sparse(data.counts, self.device), (data.counts.shape[1], self.topics)
        if last is None:
            theta, beta = factorise(counts, noise(*shape).exp())
            return Objective(theta.log(), State(beta.log(), WALK * noise(*shape), noise(self.brands)), None)
        log_beta, eta, scores = last.state
        theta, own_beta = factorise(counts, log_beta.exp())
        blend = torch.lerp(log_beta.exp(), own_beta, last.gamma)  # Eq. 9
        start = State(blend.log(), eta + WALK * noise(*shape), scores + WALK * noise(self.brands))
        return Objective(theta.log(), start, last.state)

    def _mean_values(self, data: Slice, rows: Ints) -> Floats:
        reviews = np.bincount(data.brands[rows], minlength=self.brands)
        return np.bincount(data.brands[rows], data.values[rows], self.brands) / np.where(reviews, reviews, np.nan)


def meta_weight(rho: float, earlier_rho: float, brands: int) -> float:
    """Return γ (Eq. 7-8): the chance that the ranking is no better than the earlier one, on Fisher's scale."""
    now, before = (atanh(max(-0.99, min(0.99, correlation))) for correlation in (rho, earlier_rho))
    return max(GAMMA_FLOOR, NormalDist(now, 1 / sqrt(brands - 3)).cdf(before))


def _oriented(state: State, ratings: Floats) -> State:
    """The objective is the same for (x, η) and (-x, -η). Take the one whose scores rise with the brands' ratings."""
    known = ~np.isnan(ratings)
    if (rank_correlation(_cpu(state.scores)[known], ratings[known]) or 0) >= 0:
        return state
    return state._replace(eta=-state.eta, scores=-state.scores)


def _validate(scores: Tensor, reference: Floats, earlier_rho: float | None) -> tuple[float | None, float]:
    known = ~np.isnan(reference)
    rho = rank_correlation(_cpu(scores)[known], reference[known]) if known.sum() >= _LEAST_BRANDS else None
    return rho, GAMMA_FLOOR if rho is None or earlier_rho is None else meta_weight(rho, earlier_rho, int(known.sum()))


def _minibatches(data: Slice, rated: bool, random: np.random.Generator, device: torch.device) -> Iterator[Minibatch]:
    """Where ratings are seen, each class is drawn equally often."""
    classes = np.digitize(data.values, [-0.25, 0.25])
    probabilities = 1 / np.bincount(classes)[classes] if rated else np.ones(len(classes))
    while True:
        rows = random.choice(len(classes), _BATCH, p=probabilities / probabilities.sum())
        rows = rows[np.argsort(data.brands[rows], kind="stable")]
        parts = rows, data.brands[rows], data.counts[rows].toarray(), classes[rows]
        batch = Minibatch(*(torch.as_tensor(part, device=device) for part in parts))
        yield batch if rated else batch._replace(classes=None)


def _cpu(tensor: Tensor) -> Floats:
    return tensor.cpu().numpy()
