from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.series.contrast import contrast
from model.series.drivers import Parts, split_change
from model.series.incidents import SENSITIVITIES, Detector, find_shifts
from model.series.moves import Bar, MoveFinder, first_step_in_reach
from model.series.track import Track

BAR = Bar(SENSITIVITIES["normal"], 0.1)


def sums(complaints, reviews):
    """Return the sums [4, ...] of reviews with one star or five."""
    complaints, reviews = np.broadcast_arrays(complaints, reviews)
    return np.stack([reviews, reviews - 2 * complaints, reviews, 0 * reviews]).astype(float)


def track_of(complaints, reviews, days=30):
    by_slice = np.pad(sums(complaints, reviews), ((0, 1), (0, 0)))
    return Track().extended(days * np.arange(len(complaints), dtype=float), by_slice[:, :, None])


def simulated_track(seed, shares, reviews, days=30):
    return track_of(np.random.default_rng(seed).binomial(reviews, shares), reviews, days)


def incidents(track, open_steps=0):
    """Number the slices as months."""
    found = find_shifts(track, BAR, track.days[-open_steps] if open_steps else np.inf)
    return [(int(each.window[1] // 30), "up" if each.change > 0 else "down", each.course) for each in found]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([40], [(12, "down", "open")]),
        ([40] * 4, [(12, "down", "open")]),
        ([40] * 30, [(12, "down", "settled")]),
        ([5] * 3, [(12, "up", "open")]),
        ([40, 20, 20, 20, 20, 20, 20], [(12, "down", "recovered")]),
        ([40, 40, 40, 40, 20, 20], [(12, "down", "recovered")]),
        ([40, 70, 90, 90, 90, 90, 90, 90], [(12, "down", "settled")]),
        ([70, 70, 50, 50, 50, 50, 50, 50], [(12, "down", "settled")]),
        ([40, 40, 40, 40, 70], [(12, "down", "settled"), (16, "down", "open")]),
        ([40] * 8 + [20], [(12, "down", "settled"), (20, "up", "open")]),
        ([40, 3], [(12, "down", "recovered"), (13, "up", "open")]),
        ([40, 20, 20, 40], [(12, "down", "recovered"), (15, "down", "open")]),
        ([30, 30, 80], [(12, "down", "settled"), (14, "down", "open")]),
        ([11] * 5 + [24], [(12, "up", "settled"), (17, "down", "open")]),
        ([24] * 30, []),
    ],
    ids=str,
)
def test_an_incidents_life(later, expected):
    assert incidents(track_of(3 * np.array([20] * 12 + later), 300)) == expected


def test_ten_good_reviews_neither_end_a_lasting_fall_nor_become_a_baseline():
    """The steps are those of a real transit app, whose reviews dried up after its fall."""
    reviews = np.array([45] * 12 + [73, 31, 22, 16, 10, 10, 11, 10, 10, 12, 10, 11, 13, 12])
    complaints = np.array([9] * 12 + [38, 25, 19, 12, 7, 9, 9, 9, 3, 11, 6, 7, 8, 9])
    for z in SENSITIVITIES.values():
        for months in range(13, len(reviews) + 1):
            [fall] = find_shifts(track_of(complaints[:months], reviews[:months]), Bar(z, 0.1))
            assert (fall.window[1], fall.course != "recovered") == (12 * 30, True)


@pytest.mark.parametrize("complaints", [0, 3], ids=["beyond", "back"])
def test_a_return_ends_a_fall_once_it_rests_on_as_many_reviews(complaints):
    def course(months):
        return incidents(track_of([30] * 12 + [80] + [complaints] * months, [100] * 13 + [10] * months))[0][2]

    assert [course(months) for months in (1, 2, 10)] == ["open", "open", "recovered"]


def test_a_sharp_return_ends_a_slide_without_waiting_for_as_many_reviews():
    assert incidents(track_of([20] * 12 + [29] * 4 + [6], 100))[0] == (15, "down", "recovered")


def test_a_relapse_is_measured_from_the_level_that_held():
    _, relapse = find_shifts(track_of([60] * 12 + [120, 45, 120], 300), BAR)
    assert (relapse.baseline, relapse.change) == ((0, 11 * 30), pytest.approx(-0.4))


def test_an_odd_first_month_is_not_the_baseline_for_ever():
    assert incidents(track_of([140, 50, 52, 135, 48, 50, 130], 300))[-1] == (6, "down", "open")


def restless(seed, slices):
    """Return the complaints and reviews of a brand with steps, spikes, drift and an uneven volume."""
    random = np.random.default_rng(seed)
    jumps, spikes = (random.normal(0, 0.8, slices) * (random.random(slices) < 0.1) for _ in range(2))
    odds = spikes + np.sin(np.cumsum(jumps + random.normal(0, 0.08, slices))) - 1
    reviews = random.poisson(random.choice([8, 30, 100, 400]) * random.lognormal(0, 0.6, slices))
    return random.binomial(reviews, 1 / (1 + np.exp(-odds))), reviews


def test_a_higher_sensitivity_has_an_alert_of_its_own_for_each_of_a_lower_ones():
    compared = 0
    for seed in range(60):
        track = track_of(*restless(seed, 60), days=(1, 7, 30)[seed % 3])
        open_from = track.days[-1] if seed % 2 else np.inf
        found = [find_shifts(track, Bar(z, 0.1), open_from) for z in SENSITIVITIES.values()]
        for fewer, more in pairwise(found):
            unused = iter(more)
            for shift in fewer:
                day, compared = shift.window[1], compared + 1
                *_, latest = (each for each in more if each.window[1] <= day)
                assert latest.change * shift.change > 0, seed
                assert latest in unused, seed
    assert compared > 200


@pytest.mark.parametrize("seed", range(6))
def test_a_detector_that_forgets_old_steps_finds_the_same_and_stays_small(seed):
    (complaints, reviews), bar = restless(seed, 240), Bar(SENSITIVITIES["high"], 0.1)
    by_slice = np.pad(sums(complaints, reviews), ((0, 1), (0, 0)))[:, :, None]
    track, detector, ended = Track(), Detector(), []
    for at in range(len(reviews)):
        track = track.extended(np.array([30.0 * at]), by_slice[:, at : at + 1])
        ended += detector.update(track, bar)
        first = detector.first_step_needed(first_step_in_reach(track))
        track, detector = track.since(first), detector.shifted(-first)
        assert len(track) <= 120
    assert ended + detector.ongoing(track) == find_shifts(track_of(complaints, reviews), bar)


def test_a_fall_holds_for_a_week_before_it_settles():
    assert [incidents(track_of([10] * 12 + [40] * days, 100, days=1))[0][2] for days in (7, 8)] == ["open", "settled"]


def test_an_open_step_needs_more_evidence_and_ends_nothing():
    marginal, undone = track_of([10] * 12 + [23], 100), track_of([10] * 12 + [50, 10], 100)
    assert (len(incidents(marginal)), len(incidents(marginal, open_steps=1))) == (1, 0)
    assert [incidents(undone, open_steps)[0][2] for open_steps in (0, 1)] == ["recovered", "open"]


def test_a_slide_of_two_years_is_as_a_rule_one_incident():
    shares = np.r_[[0.1] * 12, 0.1 + 0.01 * np.arange(24)]
    found = [[each for each in incidents(simulated_track(seed, shares, 150)) if each[0] >= 12] for seed in range(100)]
    assert np.mean([[direction for _, direction, _ in each] == ["down"] for each in found]) >= 0.75
    assert np.median([each[0][0] for each in found]) <= 22


def test_a_small_brand_is_pooled_and_a_few_bad_ratings_are_nothing():
    assert incidents(track_of([0] * 30 + [2] * 6, 2)) == [(34, "down", "open")]
    assert incidents(track_of([0] * 30 + [2], 3)) == []


def test_a_volatile_brands_bar_is_higher_for_small_changes_only():
    calm, volatile = [200] * 12, [165, 235] * 6
    for past, last, expected in ((calm, 270, True), (volatile, 270, False), (volatile, 330, True)):
        assert ((24, "down", "open") in incidents(track_of([*past, *past, last], 1000))) == expected


@pytest.mark.parametrize("complaints", [0.03, 0.15, 0.5])
def test_identical_brands_raise_well_under_one_false_alert_in_two_hundred_slices(complaints):
    sizes = np.geomspace(10, 300, 21).astype(int)
    raised = sum(len(incidents(simulated_track(size, [complaints] * 520, size, days=7))) for size in sizes)
    assert raised <= 0.004 * 520 * len(sizes)


@given(seed=st.integers(0, 1000), reviews=st.integers(1, 200), cut=st.integers(0, 90))
def test_later_slices_never_change_what_was_found(seed, reviews, cut):
    random = np.random.default_rng(seed)
    complaints = random.binomial(reviews, np.repeat(random.random(18), 5))
    whole, earlier = (track_of(part, reviews) for part in (complaints, complaints[:cut]))
    moves = MoveFinder().update(whole, BAR)
    assert MoveFinder().update(earlier, BAR) == [move for move in moves if move.window.stop <= len(earlier)]
    assert [each[:2] for each in incidents(earlier)] == [each[:2] for each in incidents(whole) if each[0] < cut]
    assert "open" not in [course for _, _, course in incidents(whole)[:-1]]


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 50), st.integers(0, 10)), min_size=1, max_size=5))
def test_no_change_of_mix_is_a_change(strata):
    before, after, complaints = np.array(strata).T
    found = contrast(sums(before * complaints, 10 * before), sums(after * complaints, 10 * after))
    assert found.change == pytest.approx(0, abs=1e-9)


@given(seed=st.integers(0, 1000), strata=st.integers(1, 4), topics=st.integers(1, 6))
def test_drivers_sum_to_the_like_for_like_change_and_with_the_mix_to_the_whole(seed, strata, topics):
    random = np.random.default_rng(seed)
    periods = []
    for reviews in random.integers(1, 30, 2):
        member = np.eye(strata)[random.integers(strata, size=reviews)].T
        shares, values = random.dirichlet([0.05] * topics, reviews), random.uniform(-1, 1, reviews)
        totals = np.stack([member.sum(axis=1), member @ values, member @ values**2, np.zeros(strata)])
        periods.append(
            (Parts(member @ shares, member * values @ shares, member * values**2 @ shares), totals, values.mean())
        )
    parts, totals, means = zip(*periods, strict=True)
    split = split_change(*parts)
    assert (split.discussed + split.liked).sum() == pytest.approx(contrast(*totals).change, abs=1e-6)
    assert (split.discussed + split.liked).sum() + split.mix == pytest.approx(means[1] - means[0], abs=1e-6)


def test_being_discussed_more_is_told_from_being_liked_less():
    def parts(reviews, means):
        return Parts(np.array([reviews]), np.array([reviews]) * means, np.array([reviews]))

    before = parts([20.0, 80.0], [-0.5, 0.5])
    louder, worse = (
        split_change(before, parts([60.0, 40.0], [-0.5, 0.5])),
        split_change(before, parts([20.0, 80.0], [-1, 0.5])),
    )
    assert (*louder.discussed, *louder.liked) == pytest.approx((-0.32, -0.08, 0, 0))
    assert (*worse.discussed, *worse.liked) == pytest.approx((0, 0, -0.1, 0))
