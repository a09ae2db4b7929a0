"""The sparse pass, held to the plain formula."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import digamma

from model.levels import POLARITIES
from model.reading.linear import solve_ridges
from model.settings import DBTM
from model.sparse import Sparse
from model.topics.evidence import Evidence
from model.topics.inference import Inference, intensities, level_tables, tilt

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]


def plain_pass(counts, levels, allowed, beta, eta, rounds):
    """One review at a time, with every responsibility written out."""
    topic_counts, expected = [], np.zeros((5, *beta.shape))
    for words, level, topics in zip(counts, levels, allowed, strict=True):
        table = beta * np.exp(POLARITIES[level] * eta)
        table /= table.sum(axis=0)
        own = np.ones(beta.shape[1])
        for _ in range(rounds + 1):
            settled = own
            responsibility = intensities(torch.tensor(own)).numpy() * table * topics
            responsibility /= responsibility.sum(axis=1, keepdims=True)
            own = words @ responsibility
        topic_counts.extend(settled[topics])
        expected[level] += words[:, None] * responsibility
    return np.array(topic_counts), expected


@pytest.mark.parametrize("device", DEVICES)
@given(
    seed=st.integers(0, 1000),
    shape=st.tuples(st.integers(1, 12), st.integers(1, 15), st.integers(1, 5)),
)
def test_the_sparse_pass_equals_the_plain_formula(device, seed, shape):
    random, (reviews, terms, topics) = np.random.default_rng(seed), shape
    counts, levels = random.poisson(0.5, (reviews, terms)).astype(np.float32), random.integers(0, 5, reviews)
    beta, eta = random.gamma(1, size=(terms, topics)) + 0.01, random.normal(size=(terms, topics))
    allowed = (random.random((reviews, topics)) < 0.5) | (np.arange(topics) == topics - 1)
    rates, slopes = (torch.tensor(part, dtype=torch.float32, device=device) for part in (beta, eta))
    inference = Inference(csr_array(counts), levels, csr_array(allowed), torch.device(device))

    inference.infer(tables := level_tables(rates, tilt(slopes)), rounds=3)

    fast = inference.topic_counts, inference.expected_counts(tables)
    for ours, plain in zip(fast, plain_pass(counts, levels, allowed, beta, eta, rounds=3), strict=True):
        np.testing.assert_allclose(ours.cpu(), plain, rtol=1e-3, atol=1e-4)


def test_intensities_are_the_exponential_of_digamma():
    counts = np.append(0, np.geomspace(1e-4, 1e5, 500))
    np.testing.assert_allclose(
        intensities(torch.tensor(counts)), np.exp(digamma(counts + DBTM.theta_shape)), rtol=0.005
    )


def test_ridges_solved_together_equal_their_closed_forms():
    random = np.random.default_rng(0)
    features, targets = random.binomial(1, 0.2, (60, 30)) / 4, random.normal(size=(30, 2))
    precision, included = random.uniform(0.5, 2, (60, 3)), random.binomial(1, 0.7, (30, 3))
    arguments = (torch.tensor(part, dtype=torch.float32) for part in (targets, precision, included))

    weights = solve_ridges(Sparse(csr_array(features), torch.device("cpu")), *arguments)

    for each in range(3):
        seen = features * included[:, each]
        exact = np.linalg.solve(seen @ seen.T + np.diag(precision[:, each]), seen @ targets)
        np.testing.assert_allclose(weights[:, each], exact, atol=1e-3)


def test_beta_and_eta_are_recovered_from_the_counts_that_they_lead_one_to_expect():
    generator = torch.Generator().manual_seed(0)
    beta = torch.rand(30, 3, generator=generator) + 0.1
    beta, eta = beta / beta.sum(dim=0), torch.randn(30, 3, generator=generator)
    evidence = Evidence.of(1e6 * level_tables(beta, tilt(eta)), beta, tilt(eta))

    solved = torch.zeros_like(eta)
    for _ in range(10):
        solved = evidence.improved_eta(solved, tilt(solved))

    torch.testing.assert_close(solved, eta, atol=0.01, rtol=0)
    torch.testing.assert_close(evidence.beta(tilt(solved)), beta, atol=0, rtol=0.01)
