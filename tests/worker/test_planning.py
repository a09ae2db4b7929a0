from datetime import date

from service.readings.fits import Fit
from worker.planning import RatedTexts, SliceState, is_outdated, is_outgrown, plan_warm_up


def totals(*counts, below=50, last_is_open=False):
    return [
        RatedTexts(date(2026, month, 1), not (last_is_open and month == len(counts)), total, below, total - below)
        for month, total in enumerate(counts, start=1)
    ]


def test_the_warm_up_pools_the_earliest_slices_and_keeps_larger_pools_in_reserve():
    plan = plan_warm_up(totals(100, 900, 3100, 4000, 7000, 8000), wanted=3000)
    assert ([pool.total for pool in plan.pools], plan.complete) == ([3100, 7000, 8000], True)


def test_a_warm_up_is_complete_only_when_closed_slices_fill_it():
    assert not plan_warm_up(totals(500, 900), wanted=3000).complete
    assert not plan_warm_up(totals(500, 3500, last_is_open=True), wanted=3000).complete


def test_a_warm_up_needs_200_texts_and_20_on_each_side():
    assert plan_warm_up(totals(199), wanted=10) is None
    assert plan_warm_up(totals(5000, below=19), wanted=3000) is None


def test_a_provisional_fit_is_outgrown_at_each_doubling_and_at_completion():
    fit = Fit(provisional=True, warm_up_reviews=400)
    assert [is_outgrown(fit, plan_warm_up(totals(total), 3000)) for total in (799, 800)] == [False, True]
    assert is_outgrown(fit, plan_warm_up(totals(500), wanted=500))
    assert not is_outgrown(Fit(provisional=False, warm_up_reviews=400), plan_warm_up(totals(5000), 3000))


def test_only_changes_to_closed_slices_that_were_learned_count_as_late():
    fit = Fit(generation=0, learned_through=date(2026, 2, 1), learned_reviews=1000)

    def outdated(month, changes, closed=True):
        return is_outdated(fit, 0, [SliceState(date(2026, month, 1), closed, 500 + changes, 500, 500)])

    assert [outdated(1, 99), outdated(1, 100), outdated(3, 900), outdated(2, 900, closed=False)] == [
        False,
        True,
        False,
        False,
    ]
    assert is_outdated(fit, 1, [])
