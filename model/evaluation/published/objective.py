"""The loss of Eq. 12: the negative ELBO and, where there are ratings, two Wasserstein distances."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, one_hot

from model.evaluation.published.factorisation import GAMMA_PRIOR

CLASSES = 3  # negative, neutral, positive
WALK = 0.1  # the deviation of each state-space step (Eq. 3-5), which the paper leaves open
_SUPERVISION = 100.0  # BTM's λ, against one review's share of the ELBO
_FIRST_LOG_SCALE = -2.0
_LARGEST_RATE = 30.0  # every count drawn at this rate is in the last class


class State(NamedTuple):
    """What one slice hands to the next."""

    log_beta: Tensor  # [V, K]
    eta: Tensor  # [V, K]
    scores: Tensor  # [B] x


class Minibatch(NamedTuple):
    rows: Tensor  # [N] sorted by brand
    brands: Tensor  # [N]
    counts: Tensor  # [N, V]
    classes: Tensor | None  # [N]


class _Gaussian(nn.Module):
    """A mean-field factor. For θ and β it is of their logarithms."""

    def __init__(self, mean: Tensor) -> None:
        super().__init__()
        self.mean, self.log_scale = nn.Parameter(mean), nn.Parameter(torch.full_like(mean, _FIRST_LOG_SCALE))

    def draw(self, generator: torch.Generator, rows: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return a sample, and the entropy up to a constant."""
        mean, log_scale = (
            part if rows is None else embedding(rows, part, sparse=True) for part in (self.mean, self.log_scale)
        )
        noise = torch.randn(mean.shape, generator=generator, device=mean.device)
        return mean + log_scale.exp() * noise, log_scale.sum()


class Objective(nn.Module):
    def __init__(self, log_theta: Tensor, start: State, before: State | None) -> None:
        """With a slice `before`, the priors are random walks from it."""
        super().__init__()
        self.log_theta, self._before = _Gaussian(log_theta), before
        self.shared = nn.ModuleList(map(_Gaussian, start))
        self.classifier = nn.Parameter(log_theta.new_zeros(len(start.eta) + 1, CLASSES))  # the last row is the bias

    @property
    def state(self) -> State:
        return State(*(factor.get_parameter("mean").detach() for factor in self.shared))

    def forward(self, batch: Minibatch, generator: torch.Generator) -> Tensor:
        """Return an estimate of the loss per review."""
        log_theta, theta_entropy = self.log_theta.draw(generator, batch.rows)
        samples, entropies = zip(*(factor.draw(generator) for factor in self.shared), strict=True)  # type: ignore[operator]
        state = State(*samples)
        rates = poisson_rates(log_theta.exp(), state, batch.brands)
        of_batch = (batch.counts * rates.log() - rates).sum() + _log_gamma_prior(log_theta) + theta_entropy
        elbo = of_batch / len(batch.rows) + (self._log_prior(state) + sum(entropies)) / len(self.log_theta.mean)
        if batch.classes is None:
            return -elbo
        mirrored = poisson_rates(log_theta.exp(), state._replace(scores=-state.scores), batch.brands)
        waits = torch.rand(3, *rates.shape, generator=generator, device=rates.device).add_(1e-12).log_().neg_()
        distances = [
            wasserstein(self._classify(relaxed_counts(of_reviews, waits)), classes)
            for of_reviews, classes in ((rates, batch.classes), (mirrored, CLASSES - 1 - batch.classes))
        ]
        return -elbo + _SUPERVISION * (distances[0] + distances[1]).mean()

    def _classify(self, counts: Tensor) -> Tensor:
        return torch.softmax(counts @ self.classifier[:-1] + self.classifier[-1], dim=1)

    def _log_prior(self, state: State) -> Tensor:
        if self._before is None:
            return _log_gamma_prior(state.log_beta) - (state.eta.square().sum() + state.scores.square().sum()) / 2
        steps = [(now - before).square().sum() for now, before in zip(state, self._before, strict=True)]
        return -torch.stack(steps).sum() / (2 * WALK**2)


def poisson_rates(theta: Tensor, state: State, brands: Tensor) -> Tensor:
    """Return λ [N, V] of Eq. 2 for reviews sorted by brand. A brand's reviews share one table."""
    present, sizes = brands.unique_consecutive(return_counts=True)  # type: ignore[no-untyped-call]
    groups = zip(theta.split(sizes.tolist()), state.scores[present], strict=True)  # type: ignore[no-untyped-call]
    return torch.cat([own @ torch.addcmul(state.log_beta, state.eta, score).exp_().T for own, score in groups]) + 1e-10


def relaxed_counts(rates: Tensor, waits: Tensor) -> Tensor:
    """Draw from Poisson distributions truncated to 0, 1 and more, by Gumbel-Softmax at temperature 1.

    Gumbel noise is minus the log of an exponential wait, so the softmax's terms are probabilities over waits.
    """
    rates = rates.clamp(max=_LARGEST_RATE)
    inverse = waits.clamp(min=1e-6).reciprocal_()
    one, more = rates * inverse[1], (rates.expm1() - rates) * inverse[2]
    return (one + 2 * more) / (inverse[0] + one + more)


def wasserstein(probabilities: Tensor, classes: Tensor) -> Tensor:
    """On ordered classes, it is the L1 distance between the cumulative distributions."""
    return (probabilities - one_hot(classes, CLASSES)).cumsum(dim=1).abs().sum(dim=1)


def _log_gamma_prior(logarithms: Tensor) -> Tensor:
    """Return the log density of the logarithms, up to a constant."""
    return GAMMA_PRIOR * (logarithms - logarithms.exp()).sum()
