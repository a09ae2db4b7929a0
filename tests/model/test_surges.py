import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.series.rises import RISE_BARS, STEPS, TIMES, Shares, find_rises
from model.series.surges import REACH_DAYS, SURGE_BARS, Days, find_surges
from model.significance import share_z

CALM = [3] * 60


def surges(complaints, others=None, sensitivity="normal", start=0):
    counts = np.array(complaints, dtype=float)[:, None]
    others = np.full_like(counts, 10) if others is None else np.array(others, dtype=float)[:, None]
    return find_surges(Days(counts, others, np.array([0])), SURGE_BARS[sensitivity], start, len(counts) - 1)


def rises(hits, texts=300, sensitivity="normal"):
    """`hits` and `texts` are by month, and may be by source too."""
    hits = np.array(hits, dtype=float).reshape(len(hits), 1, -1)
    shares, z = Shares(hits, np.broadcast_to(texts, hits[:, 0].shape).astype(float)), RISE_BARS[sensitivity]
    return list(find_rises(shares, STEPS["month"], np.full((len(hits), 1), z), TIMES, 0, len(hits)))


def test_a_surge_is_dated_and_ends_after_two_calm_days():
    [surge] = surges([*CALM, 40, 20, 3, 3, 3])
    assert (surge.first, surge.day, surge.until, surge.ended, surge.course) == (60, 60, 61, 63, "recovered")
    assert surges([*CALM, 40, 20, 3, 3])[0].course == "open"


def test_three_bad_days_are_a_surge_though_none_is_alone():
    [surge] = surges([0, 0, 0, 1] * 15 + [4, 4, 4])
    assert (surge.first, surge.day) == (60, 62)


@pytest.mark.parametrize("between", [[3], [9, 9, 9]])
def test_a_second_outage_is_told_anew(between):
    assert [surge.day for surge in surges([*CALM, 25, *between, 177])] == [60, 61 + len(between)]


def test_a_mailing_and_a_feed_that_catches_up_are_no_surges():
    assert surges([*CALM, 60], [10] * 60 + [200]) == []
    assert surges([*CALM, *[0] * 20, 63], [0] * 81) == []
    assert len(surges([*CALM, 63], [0] * 61)) == 1


@given(st.integers(0, 1000), st.sampled_from([0.2, 3, 30]))
def test_a_later_start_finds_the_same_surges_and_a_higher_sensitivity_covers_them(seed, usual):
    random = np.random.default_rng(seed)
    counts = random.poisson(usual * np.where(random.random(300) < 0.02, 30, 1))
    whole, resumed = surges(counts), surges(counts, start=200 - REACH_DAYS)
    assert [each[:3] for each in whole if each.day >= 200] == [each[:3] for each in resumed if each.day >= 200]
    keen = surges(counts, sensitivity="high")
    assert all(any(other.first <= each.day <= (other.ended or 300) for other in keen) for each in whole)


def test_a_rise_recovers_or_settles():
    assert [(rise.step, rise.course) for rise in rises([9] * 8 + [40, 9])] == [(8, "recovered")]
    assert [(rise.step, rise.course) for rise in rises([9] * 8 + [40] * 8)] == [(8, "settled")]


def test_a_larger_part_for_a_harsher_source_is_no_rise():
    assert rises([[3, 10]] * 8 + [[1, 100]], np.array([[300, 30]] * 8 + [[100, 300]])) == []


@given(*[st.integers(0, 50)] * 4)
def test_the_z_of_a_share_is_finite_and_changes_sign_with_the_sides(before, rest, now, other):
    z = share_z(before, before + rest, now, now + other)
    assert np.isfinite(z)
    assert z == pytest.approx(-share_z(now, now + other, before, before + rest))


@pytest.mark.parametrize("days", [7, 30])
def test_reviews_that_are_dated_by_the_week_or_month_surge_only_against_other_such_days(days):
    def lumps(*sizes):
        return [count for size in sizes for count in [size] + [0] * (days - 1)]

    found = surges(lumps(*[40, 55] * 5, 300), lumps(*[2] * 11))
    assert [each.day for each in found] == [10 * days]
