from itertools import pairwise

import numpy as np
import pytest

from model.analyses.outcomes import fitting
from model.analyses.outcomes.fitting import explain, rounds, split, starting_point
from model.minimums import TooLittleText
from tests.harness import CPU
from tests.model.themed import THEMES, draw, theme_of

EFFECTS = np.array([30, 0, 10, -20, 0])


def planted(reviews, seed=0, length=16):
    random = np.random.default_rng(seed)
    corpus, shares = draw(random.dirichlet(np.full(len(THEMES), 0.2), reviews), random, length)
    return corpus, 100 + shares @ EFFECTS + random.normal(0, 5, reviews)


def test_planted_themes_and_their_effects_are_recovered(monkeypatch):
    monkeypatch.setattr(fitting, "_MOST_TOPICS", len(THEMES))
    outcome = explain(*planted(1500), CPU)
    truth = [100 + EFFECTS[theme_of(theme.words[:6])] - outcome.mean for theme in outcome.themes]
    assert sorted(theme_of(theme.words[:6]) for theme in outcome.themes) == list(range(len(THEMES)))
    assert [theme.coefficient for theme in outcome.themes] == pytest.approx(truth, abs=2.5)
    assert sum(theme.low < true < theme.high for theme, true in zip(outcome.themes, truth, strict=True)) >= 4
    assert outcome.held_out_error < 35 < 100 < outcome.error_of_the_mean


@pytest.mark.slow
def test_a_number_that_the_text_says_nothing_of_shows_no_effects():
    corpus, _ = planted(1500)
    outcome = explain(corpus, np.random.default_rng(1).normal(size=1500), CPU)
    assert outcome.held_out_error > 0.98 * outcome.error_of_the_mean
    assert np.mean([theme.low < 0 < theme.high for theme in outcome.themes]) >= 0.85


@pytest.mark.parametrize(
    "noise",
    [lambda random, size: random.normal(size=size), lambda random, size: 100.0 * (random.random(size) < 0.01)],
    ids=["even", "rare"],
)
@pytest.mark.slow
def test_intervals_hold_for_noise_in_a_small_market(noise):
    outcomes = [explain(planted(900)[0], noise(np.random.default_rng(seed), 900), CPU) for seed in range(1, 11)]
    assert min(outcome.held_out_error / outcome.error_of_the_mean for outcome in outcomes) > 0.95
    assert np.mean([theme.low < 0 < theme.high for outcome in outcomes for theme in outcome.themes]) >= 0.9


@pytest.mark.parametrize(("ridge", "supervised"), [(0, True), (1, True), (0, False)])
@pytest.mark.parametrize("length", [4, 16])
def test_the_bound_does_not_fall(ridge, supervised, length):
    _, data, _ = split(*planted(500, length=length), seed=0)
    states = rounds(data, starting_point(data.counts, CPU, 0, ridge), supervised=supervised)
    bounds = [posterior.bound(parameters) for parameters, posterior in states]
    assert min(later - earlier for earlier, later in pairwise(bounds)) > -1e-5 * abs(bounds[0])
    assert bounds[-1] > bounds[0] + 1


def test_too_little_is_explained():
    with pytest.raises(TooLittleText, match="Of the 100 that"):
        explain(*planted(100), CPU)
    with pytest.raises(TooLittleText, match="differs"):
        explain(planted(400)[0], np.ones(400), CPU)
