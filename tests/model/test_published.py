from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from scipy.stats import poisson, wasserstein_distance

from model.evaluation.published.factorisation import factorise
from model.evaluation.published.objective import State, poisson_rates, relaxed_counts, wasserstein
from model.evaluation.published.recipe import BTM, DBTM, GAMMA_FLOOR, O_DBTM, TBIP, Recipe, Slice, meta_weight
from model.sparse import Sparse
from tests.harness import CPU
from tests.model.planted import TOPICS, plant

pytestmark = pytest.mark.slow

TRUTH = plant()
SCORES = np.linspace(-1, 1, 8)


def draw(seed, scores=SCORES):
    """Draw from Eq. 2, with one polarity for all of a brand's reviews."""
    random = np.random.default_rng(seed)
    brands, theta = random.integers(0, len(scores), 800), random.dirichlet(np.full(TOPICS, 0.15), 800) * 40
    counts = random.poisson(np.einsum("dk,dvk->dv", theta, TRUTH.beta * np.exp(scores[brands, None, None] * TRUTH.eta)))
    values = np.rint(2 * random.normal(scores[brands], 0.3)).clip(-2, 2) / 2
    return Slice(csr_array(counts.astype(np.float32)), brands, values)


def recipe(variant, steps=10):
    return Recipe(variant, TOPICS, len(SCORES), steps, CPU)


@pytest.fixture(scope="module")
def first():
    return recipe(DBTM, steps=400).fit(draw(0), None)


def test_planted_brand_scores_are_recovered(first):
    assert np.corrcoef(first.state.scores, SCORES)[0, 1] > 0.95
    assert first.rho > 0.9


def test_the_training_slices_ratings_settle_the_sign_and_leave_the_rates_alone():
    data = draw(0)
    usual, mirrored = (recipe(TBIP).fit(data._replace(values=sign * data.values), None).state for sign in (1, -1))
    assert torch.equal(usual.scores, -mirrored.scores)
    assert torch.equal(usual.eta, -mirrored.eta)


def test_factorisation_recovers_planted_topics_from_a_rough_start():
    start = torch.tensor(TRUTH.beta + 0.02, dtype=torch.float32)
    _, beta = factorise(Sparse(draw(0, np.zeros(8)).counts, CPU), start)
    assert TRUTH.match(start / start.sum(dim=0))[1].max() < 0.8 < 0.95 < TRUTH.match(beta / beta.sum(dim=0))[1].min()


@pytest.mark.parametrize(
    ("variant", "sees_later_ratings", "remembers"),
    [(TBIP, False, False), (BTM, True, False), (DBTM, True, True), (O_DBTM, False, True)],
)
def test_the_variants_differ_in_what_they_see_and_carry(first, variant, sees_later_ratings, remembers):
    def scores(data, last):
        return recipe(variant).fit(data, last).state.scores

    later, mirrored = draw(1), first._replace(state=first.state._replace(scores=-first.state.scores))
    usual = scores(later, first)
    assert torch.equal(usual.abs(), scores(later._replace(values=-later.values), first).abs()) != sees_later_ratings
    assert torch.equal(usual, scores(later, mirrored)) != remembers


def test_training_stops_when_the_ranking_gets_clearly_worse_and_the_next_slice_starts_afresh(first):
    contrary = draw(1)._replace(values=-draw(1).values)
    good = first._replace(rho=0.9)
    stopped = recipe(DBTM, steps=20).fit(contrary, good)
    assert (stopped.steps, stopped.gamma) == (2, pytest.approx(1))
    assert recipe(replace(DBTM, meta_learning=False), steps=20).fit(contrary, good).steps == 20


def test_gamma_rises_as_rankings_get_worse():
    assert meta_weight(0.6, 0.6, brands=12) == pytest.approx(0.5)
    assert meta_weight(0.5, 0.8, brands=12) == pytest.approx(0.9503, abs=1e-4)  # Φ(3 · (atanh 0.8 - atanh 0.5))
    assert meta_weight(1.0, 0.2, brands=12) == GAMMA_FLOOR


def test_rates_grouped_by_brand_equal_the_dense_formula():
    generator, brands = torch.Generator().manual_seed(0), torch.tensor([0, 0, 2, 3, 3])
    theta, *state = (torch.rand(shape, generator=generator) for shape in [(5, 3), (7, 3), (7, 3), (4,)])
    log_beta, eta, scores = state
    dense = (theta[:, None, :] * (log_beta + scores[brands, None, None] * eta).exp()).sum(dim=2)
    torch.testing.assert_close(poisson_rates(theta, State(*state), brands), dense)


def test_relaxed_counts_equal_the_printed_gumbel_softmax():
    random = np.random.default_rng(0)
    rates, uniform = random.gamma(1, size=200), random.random((3, 200))
    probabilities = np.stack([poisson.pmf(0, rates), poisson.pmf(1, rates), poisson.sf(1, rates)])
    weights = torch.softmax(torch.tensor(np.log(probabilities) - np.log(-np.log(uniform))), dim=0)
    relaxed = relaxed_counts(torch.tensor(rates), torch.tensor(-np.log(uniform)))
    torch.testing.assert_close(relaxed, weights[1] + 2 * weights[2])


@pytest.mark.parametrize("true_class", [0, 1, 2])
def test_the_distance_between_classes_is_wassersteins(true_class):
    ours = wasserstein(torch.tensor([[0.2, 0.1, 0.7]]), torch.tensor([true_class]))
    assert float(ours) == pytest.approx(wasserstein_distance([0, 1, 2], [true_class], [0.2, 0.1, 0.7]))
