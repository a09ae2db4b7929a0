from typing import get_args

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from model.analyses.neighbours import biterms
from model.analyses.neighbours.biterms import BitermModel
from model.analyses.neighbours.nearest import Profiles
from model.analyses.neighbours.priors import Family, Mixture
from model.minimums import TooLittleText
from tests.harness import CPU
from tests.model.themed import THEMES, draw, theme_of

FAMILIES = get_args(Family)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_products_planted_alike_are_nearest_and_share_their_theme(family, monkeypatch):
    monkeypatch.setattr(biterms, "_MOST_TOPICS", len(THEMES))
    random, products = np.random.default_rng(0), np.arange(500) % 10
    corpus, _ = draw(np.eye(len(THEMES))[products // 2] * 0.6 + 0.08, random)
    model = BitermModel.fit(corpus, CPU, family)
    profiles = Profiles(*model.word_counts.shape)
    profiles.add(list(map(str, products)), model.counts(corpus), model.proportions(corpus))

    for name, (first, second) in profiles.nearest(2, least_reviews=3):
        assert (int(first.name), 2 * first.distance < second.distance) == (int(name) ^ 1, True)
        assert theme_of([model.terms[at] for at in model.leading_terms(4)[first.themes[0]]]) == int(name) // 2


def test_a_rare_word_in_common_counts_for_more_than_what_all_say_in_any_batches():
    names = ["big mint", "small mint", "big mango", "small mango", None, "too few"]
    counts = csr_array(np.array([[90, 9, 0], [3, 1, 0], [90, 0, 9], [3, 0, 1], [0, 9, 9], [3, 1, 0]], dtype=np.float32))
    whole, in_parts, proportions = Profiles(3, 4), Profiles(3, 4), torch.full((6, 4), 0.25)
    proportions[-1] = 0
    whole.add(names, counts, proportions)
    for some in (slice(4, 5), slice(2, 6), slice(0, 2)):
        in_parts.add(names[some], counts[some], proportions[some])

    found = dict(whole.nearest(1, least_reviews=1))
    assert found == dict(in_parts.nearest(1, least_reviews=1))
    assert [found[name][0].name for name in ("small mint", "big mango")] == ["big mint", "small mango"]
    assert "too few" not in found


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
