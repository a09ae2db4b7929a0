import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.series.market import score_series
from model.series.ranks import rank
from model.series.tallies import Moments, Pairs, SliceTally, Tallies


def moments(values):
    """Sum [brands, reviews], leaving NaN out."""
    return Moments(np.stack([(~np.isnan(values)).sum(axis=1), np.nansum(values, axis=1), np.nansum(values**2, axis=1)]))


def tally(day, values, polarity=None):
    polarity = np.full_like(values, np.nan) if polarity is None else polarity
    both = 0 * values * polarity
    pairs = Pairs(moments(values + both), moments(polarity + both), np.nansum(values * polarity, axis=1))
    return SliceTally(
        day, np.arange(len(values)), moments(values), moments(np.where(np.isnan(values), polarity, np.nan)), pairs
    )


def stars(random, truth, reviews):
    return random.binomial(4, (np.asarray(truth)[:, None] + 1) / 2, (len(truth), reviews)) / 2 - 1


def series(slices):
    """Return each figure as [slices, brands]."""

    def sums(each):
        pairs = each.pairs
        parts = each.rated.sums, each.unrated.sums, pairs.value.sums, pairs.polarity.sums[1:], pairs.product
        return np.vstack([*parts, each.rated.count + each.unrated.count, np.zeros((4, len(each.brands)))])

    brands = np.concatenate([each.brands for each in slices])
    days = np.repeat([float(each.day) for each in slices], len(slices[0].brands))
    tallies = Tallies(days, brands, 0 * brands, brands >= 0, np.hstack([*map(sums, slices)]), sources=[""])
    scores = [each for _, each in score_series(tallies)]
    return type(scores[0])(*map(np.array, zip(*scores, strict=True)))


@pytest.mark.parametrize(("reviews", "drift"), [(3, 0.02), (20, 0.02), (200, 0.02), (20, 0.06)])
def test_intervals_cover_a_drifting_truth_and_the_filter_beats_the_raw_mean(reviews, drift):
    covered, errors, raw_errors = [], [], []
    for random in map(np.random.default_rng, range(8)):
        truth = (random.normal(0.2, 0.2, 30) + random.normal(0, drift, (40, 30)).cumsum(axis=0)).clip(-0.9, 0.9)
        tallies = [tally(30 * month, stars(random, now, reviews)) for month, now in enumerate(truth)]
        scores = series(tallies)
        covered.append((scores.low <= truth) & (truth <= scores.high))
        errors.append(np.abs(scores.score - truth))
        raw_errors.append(np.abs([each.rated.mean for each in tallies] - truth))
    assert 0.92 <= np.mean(covered) <= 0.98
    assert np.mean(errors) < 0.85 * np.mean(raw_errors)


def test_a_real_jump_is_followed_at_once_and_leaves_the_other_brands_steady():
    def scores_with(level):
        truths = [[0.6 if month < 20 else level, 0.3, 0.1] for month in range(24)]
        randoms = (np.random.default_rng(month) for month in range(24))
        return series(
            [tally(30 * m, stars(r, truth, 80)) for m, (r, truth) in enumerate(zip(randoms, truths, strict=True))]
        )

    fallen, steady = scores_with(0.0), scores_with(0.6)
    assert abs(fallen.score[20, 0]) < 0.12
    assert (fallen.high - fallen.low)[-1, 1] < 1.3 * (steady.high - steady.low)[-1, 1]


def test_a_small_brands_jump_is_found_by_pooling_its_slices():
    random = np.random.default_rng(0)
    scores = series([tally(7 * week, stars(random, [0.8 if week < 60 else -0.6], 2)) for week in range(70)])
    assert scores.score[59, 0] > 0.65
    assert scores.score[64, 0] < -0.3


def test_a_brand_whose_reviews_lose_their_stars_does_not_seem_to_move():
    random, truth = np.random.default_rng(0), np.linspace(-0.6, 0.8, 8)

    def month(number):
        values = stars(random, truth, 200)
        shrunk = 0.15 + 0.65 * values + random.normal(0, 0.25, values.shape)
        return tally(30 * number, values if number < 12 else values * np.nan, shrunk)

    scores = series([month(number) for number in range(24)])
    assert np.abs(scores.score[-1] - truth).max() < 0.06
    assert np.abs(scores.text_score[12:].mean(axis=0) - truth).max() < 0.06
    assert ((scores.high - scores.low)[-1] > (scores.high - scores.low)[11]).all()


def test_a_passing_error_in_the_readers_level_is_not_carried_into_the_next_slice():
    values = stars(np.random.default_rng(0), [0.0, 0.3, 0.6], 2000)
    scores = series([tally(0, values, values + 0.02), tally(30, values, values)])
    assert np.abs(scores.text_score[1] - values.mean(axis=1)).max() < 0.007


def test_as_ratings_age_a_brands_own_offset_fades_and_intervals_widen_but_ranks_stay_sharp():
    values = stars(np.random.default_rng(0), [0.0, 0.2, 0.4, 0.6], 4000)
    rated = [tally(day, values, values + np.array([[0], [0.05], [-0.05], [0]])) for day in range(10)]
    soon, late = (series([*rated, tally(day, values * np.nan, values)]) for day in (30, 3000))
    soon_error, late_error = (np.abs(each.text_score[-1] - values.mean(axis=1))[1:3] for each in (soon, late))
    assert (late_error < soon_error / 2).all()
    assert ((late.high - late.low)[-1] > 1.5 * (soon.high - soon.low)[-1]).all()
    assert late.rank_low[-1].tolist() == late.rank_high[-1].tolist() == [4, 3, 2, 1]


@given(seed=st.integers(0, 1000), slices=st.integers(2, 12), reviews=st.integers(1, 25), gaps=st.floats(0, 1))
def test_scores_are_bounded_and_a_new_slice_never_moves_an_old_one(seed, slices, reviews, gaps):
    random = np.random.default_rng(seed)

    def gappy():
        return np.where(random.random((3, reviews)) < gaps, np.nan, stars(random, random.uniform(-1, 1, 3), reviews))

    tallies = [tally(day, gappy(), gappy()) for day in random.integers(1, 400, slices).cumsum()]
    whole, earlier = series(tallies), series(tallies[:-1])
    for all_slices, all_but_last in zip(whole, earlier, strict=True):
        np.testing.assert_array_equal(all_slices[:-1], all_but_last)
    scored = np.array([each.rated.count + each.unrated.count > 0 for each in tallies])
    np.testing.assert_array_equal(np.isfinite(whole.score), scored)
    assert ((whole.low >= -1) & (whole.low <= whole.score) & (whole.score <= whole.high) & (whole.high <= 1))[
        scored
    ].all()


def test_a_brand_is_ranked_once_the_last_year_holds_ten_of_its_reviews():
    scores = series([tally(day, np.ones((1, 4))) for day in (0, 30, 60, 90, 800)])
    assert np.isfinite(scores.rank[:, 0]).tolist() == [False, False, True, True, False]


def test_rank_ranges_overlap_where_scores_cannot_be_told_apart():
    ranks = rank(np.array([0.8, 0.5, 0.48, 0.48, -0.2]), np.full(5, 0.03**2))
    assert [part.tolist() for part in ranks] == [[1, 2, 3, 3, 5], [1, 2, 2, 2, 5], [1, 4, 4, 4, 5]]
