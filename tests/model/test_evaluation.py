import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.stats import spearmanr

from model.evaluation.estimates import Estimates, Sample, coverage
from model.evaluation.topics import keeps_its_identity, leans_its_way, quality
from model.series.ranks import rank_correlation

NAN = np.nan


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=2, max_size=12))
def test_rank_correlation_is_spearmans_with_ties(pairs):
    first, second = np.array(pairs, dtype=float).T
    expected = spearmanr(first, second).statistic if np.ptp(first) and np.ptp(second) else None
    assert rank_correlation(first, second) == pytest.approx(expected)


def test_a_forecast_is_the_latest_earlier_estimate():
    scores = np.array([[1, NAN], [NAN, 5], [3, 6], [4, 7]])
    forecast = Estimates(scores, -scores).carried_forward()
    np.testing.assert_array_equal(forecast.score, [[NAN, NAN], [1, NAN], [1, 5], [3, 6]])
    np.testing.assert_array_equal(forecast.margin, -forecast.score)


@pytest.mark.parametrize(("bias", "low", "high"), [(0, 0.93, 0.97), (0.2, 0, 0.7)])
def test_coverage_is_nominal_for_sound_intervals_and_exposes_biased_ones(bias, low, high):
    slices, brands, _ = np.indices((40, 25, 100)).reshape(3, -1)
    sample = Sample.of(30.0 * slices, brands, np.random.default_rng(0).normal(brands / 50, 0.5))
    seen, held_out = sample.halves(seed=0)
    assert low < coverage(seen.means(sample.values + bias), held_out.means(sample.values), sample.sizes > 0) < high


def test_coherence_runs_from_never_together_to_always_together():
    counts = csr_array([[2, 1, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 0]])
    assert [quality(np.array([pair]), counts).coherence for pair in ([0, 2], [0, 3], [0, 1])] == [-1, 0, 1]
    assert quality(np.array([[0, 1], [0, 3]]), counts) == (0.5, 0.75)


def test_lean_is_judged_only_for_terms_that_are_used():
    counts, values = csr_array([[1, 0, 1, 0], [0, 1, 0, 0]]), np.array([-1.0, 1.0])
    assert leans_its_way(np.array([[0, 3]]), np.array([[1, 2]]), counts, values).tolist() == [True, True, False]


def test_topics_that_swap_places_lose_their_identity():
    before = np.eye(3) + 0.1
    assert keeps_its_identity(before, before[:, [0, 2, 1]]).tolist() == [True, False, False]
