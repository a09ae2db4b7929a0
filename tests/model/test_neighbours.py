from typing import get_args

import numpy as np
import pytest
import torch

from model.analyses.neighbours import biterms
from model.analyses.neighbours.biterms import BitermModel
from model.analyses.neighbours.nearest import Profiles
from model.analyses.neighbours.priors import Family, Mixture
from model.minimums import TooLittleText
from tests.harness import CPU
from tests.model.themed import THEMES, draw, theme_of

FAMILIES = get_args(Family)


@pytest.mark.parametrize("family", FAMILIES)
def test_products_planted_alike_are_nearest_and_share_their_theme(family, monkeypatch):
    monkeypatch.setattr(biterms, "_MOST_TOPICS", len(THEMES))
    random, products = np.random.default_rng(0), np.arange(500) % 10
    batch, _ = draw(np.eye(len(THEMES))[products // 2] * 0.6 + 0.08, random)
    model, profiles = BitermModel.fit(batch, CPU, family), Profiles()
    profiles.add(list(map(str, products)), model.proportions(batch))

    for name, (first, second) in profiles.nearest(2, least_reviews=3):
        assert (int(first.name), 2 * first.distance < second.distance) == (int(name) ^ 1, True)
        assert theme_of([model.terms[at] for at in model.leading_terms(4)[first.themes[0]]]) == int(name) // 2


@pytest.mark.parametrize("family", FAMILIES)
def test_with_a_dirichlets_parameters_each_family_is_that_dirichlet(family):
    leanings, counts = torch.tensor([[1.0, 2.0, 0.5, 3.0]]), torch.tensor([[4.0, 0.0, 1.0, 2.0]])
    mixture, posterior = Mixture.of(family, leanings), 0.3 * leanings + counts
    expected = torch.digamma(posterior) - torch.digamma(posterior.sum())
    torch.testing.assert_close(mixture.expected_log_theta(mixture.posterior(counts)), expected)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_mixture_finds_two_planted_kinds_of_review(family):
    random, kinds = np.random.default_rng(0), np.arange(400) % 4 == 0
    counts = torch.tensor(
        np.array([random.multinomial(20, random.dirichlet([8, 1, 1] if kind else [1, 4, 4])) for kind in kinds])
    ).float()
    mixture = Mixture.of(family, torch.tensor([[1.2, 1, 1], [1, 1.2, 1]]))
    for _ in range(100):
        mixture = mixture.update(posterior := mixture.posterior(counts))
    assert ((posterior.components[:, 0] > 0.5).numpy() == kinds).mean() > 0.95


def test_too_few_reviews_are_explained():
    with pytest.raises(TooLittleText, match="there are 50"):
        BitermModel.fit(draw(np.full((50, 5), 0.2), np.random.default_rng(0))[0], CPU)
