"""When a change is said to sit in one value. The reviews are simulated."""

import numpy as np
import pytest
from scipy.stats import fisher_exact

from benchmarks.attributes import FAULTS, NO_FAULT, outcomes, simulate
from model.series.concentration import MISSING, Reviews, find_concentration


@pytest.mark.parametrize("story", NO_FAULT)
@pytest.mark.parametrize("per_month", [150, 1500])
def test_a_value_that_is_not_at_fault_is_seldom_named(story, per_month):
    assert outcomes(story, 60, per_month)[1] <= 0.05


@pytest.mark.parametrize("story", FAULTS)
def test_the_value_at_fault_is_named(story):
    right, wrong = outcomes(story, 60, 500)
    assert (right >= 0.9, wrong) == (True, 0)


def test_many_values_give_chance_no_more_tries():
    random, named = np.random.default_rng(0), 0
    for seed in range(60):
        reviews, hits, _ = simulate("nothing", seed, 300)
        noise = random.integers(12, size=(20, len(hits)))
        named += find_concentration(reviews._replace(values=noise), hits) is not None
    assert named <= 3


def made_of(*groups):
    """Each group is a day, a version, and its numbers of complaints and of other reviews. Day 60 begins the period."""
    rows = [(day, version, at < hits) for day, version, hits, others in groups for at in range(hits + others)]
    day, version, hits = np.array(rows).T
    return Reviews(day >= 60, day, np.zeros_like(day), version[None]), hits.astype(bool)


def calm(days, version):
    return [(day, version, 1, 9) for day in days]


def test_on_one_day_the_chance_is_that_of_fishers_test_for_each_value_tried():
    found = find_concentration(*made_of(*calm(range(60), 0), (60, 0, 2, 18), (60, 1, 12, 6)))
    assert found.chance == pytest.approx(2 * fisher_exact([[12, 6], [2, 18]], alternative="greater").pvalue)


def test_an_outage_is_not_laid_to_the_version_that_most_had_by_then():
    early, late = calm(range(80), 0), [(day, version, 8, 2) for day in range(80, 90) for version in (1,) * 9]
    assert find_concentration(*made_of(*early, *late, (85, 0, 8, 2))) is None
    assert find_concentration(*made_of(*early, *late, (85, 0, 1, 9))).value == 1


@pytest.mark.parametrize(
    ("history", "evidence"),
    [
        (calm(range(60), 0), "timing"),
        (calm(range(50), 0) + calm(range(50, 60), 9), None),
        ([each for week in range(8) for each in calm(range(4 + 7 * week, 11 + 7 * week), week)], None),
        (calm(range(60), MISSING), None),
    ],
    ids=["came that day", "came ten days before", "one comes every week", "none was known before"],
)
def test_a_version_that_all_are_on_is_named_only_if_its_coming_is_no_coincidence(history, evidence):
    reviews, hits = made_of(*history, (60, 9, 40, 9))
    found = find_concentration(reviews, hits, onset=60)
    assert ((found and found.evidence), find_concentration(reviews, hits)) == (evidence, None)
