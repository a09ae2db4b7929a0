from datetime import date

import pytest

from service.readings.fits import Fit, live_fit
from service.records.markets import get_market
from service.records.slices import SliceChanges
from tests.harness import simulated
from worker.learning.planning import RatedTexts, is_outdated, is_outgrown, plan_warm_up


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


@pytest.mark.parametrize(
    ("month", "changes", "open_month", "outdated"),
    [(1, 99, 4, False), (1, 100, 4, True), (3, 900, 4, False), (2, 900, 2, False)],
)
def test_only_changes_to_closed_slices_that_were_learned_count_as_late(embedded, month, changes, open_month, outdated):
    embedded.market(warm_up=300).load(simulated(last="2026-02"))
    with embedded.db.write() as session:
        fit = live_fit(session, get_market(session, "m"), "reader")
        fit.learned_reviews, start = 1000, date(2026, month, 1)
        late = SliceChanges()
        late.note(start, 1, reviews=0, texts=changes)
        late.commit_to(session, get_market(session, "m"), embedded.now)
        assert is_outdated(session, fit, open_slice=date(2026, open_month, 1)) == outdated
