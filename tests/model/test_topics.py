from dataclasses import replace

import numpy as np
import pytest
import torch

from model.topics.fitting import fit_topics, update_topics
from model.topics.keywords import Keyword, words_at
from model.topics.seeding import seed_beta
from tests.harness import CPU
from tests.model.planted import TOPICS, Planted, plant

TRUTH = plant()


@pytest.fixture(scope="module")
def fitted():
    documents = TRUTH.draw(3000, seed=1)
    return fit_topics(documents, seed_beta(documents.counts, TOPICS, CPU))


def eta_correlation(truth, topics, order):
    own = truth.beta > 0.005
    return np.corrcoef(truth.eta[own], topics.eta.numpy()[:, order][own])[0, 1]


def test_planted_topics_and_polarities_are_recovered(fitted):
    order, similarity = TRUTH.match(fitted.beta)
    assert similarity.min() > 0.97
    assert eta_correlation(TRUTH, fitted, order) > 0.97


def test_topics_follow_a_drifting_truth_and_keep_their_places(fitted):
    random = np.random.default_rng(5)
    beta = TRUTH.beta * random.lognormal(0, 0.8, TRUTH.beta.shape)
    drifted = Planted(beta / beta.sum(axis=0), TRUTH.eta + random.normal(0, 0.7, TRUTH.eta.shape))
    order, before = drifted.match(fitted.beta)

    updated = fitted
    for year in range(4):
        updated = update_topics(updated, drifted.draw(2000, seed=year), days=365)

    later_order, after = drifted.match(updated.beta)
    assert later_order.tolist() == order.tolist()
    assert before.max() < 0.96 < after.min()
    assert eta_correlation(drifted, fitted, order) < 0.85 < 0.95 < eta_correlation(drifted, updated, order)


def test_a_small_slice_cannot_overwrite_a_large_past_even_years_later(fitted):
    unrelated = plant(seed=9).draw(10, seed=0)
    updated = update_topics(fitted, unrelated, days=3650)
    assert 0 < (updated.beta - fitted.beta).abs().sum(dim=0).max() < 0.05


def test_unrated_reviews_move_beta_and_leave_eta_alone(fitted):
    unrated = replace(plant(seed=9).draw(2000, seed=0), rated=np.zeros(2000, dtype=bool))
    updated = update_topics(fitted, unrated, days=365)
    assert torch.equal(updated.eta, fitted.eta)
    assert (updated.beta - fitted.beta).abs().sum(dim=0).min() > 0.1


def keywords(*terms):
    return [Keyword(term, -0.1 * place, 0, 5, 5) for place, term in enumerate(terms)]


def test_words_move_with_polarity():
    lid = [
        Keyword("leak", 0.2, -2, 0, 9),
        Keyword("snug", 0.1, 2, 9, 0),
        *keywords("lid", "lid gasket", "spout", "carafe"),
    ]
    assert [words_at(lid, polarity, 1) for polarity in (-1, 1)] == [[("leak", 1)], [("snug", 1)]]
