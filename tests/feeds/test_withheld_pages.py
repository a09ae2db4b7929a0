"""Apple's feed answers with empty pages at random."""

from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.intake.feeds.cursors import Cursor
from tests.feeds.test_polling import HOUR, MINUTE, fed, ids, listed
from tests.harness import NOW
from tests.stand_ins import LINKS, entries, poll


@pytest.mark.slow
@pytest.mark.parametrize("withheld", [[1], [2], [10], [1, 2, 3, 4, 5, 6, 7, 8, 9], [2, 5]], ids=str)
def test_a_withheld_page_is_stepped_past_and_asked_for_again(embedded, services, withheld):
    market = fed(embedded, services, "app_store", entries(500, NOW))
    services.withhold(*withheld)
    poll(embedded)
    feed = market.get("/feeds/1")
    assert (feed["state"], "withheld some reviews" in feed["detail"]) == ("failing", True)
    assert market.get()["reviews"] == 500 - 50 * len(withheld)
    services.withhold()
    poll(embedded)
    feed = market.get("/feeds/1")
    assert (market.get()["reviews"], feed["state"], feed["gaps"]) == (500, "up_to_date", [])
    assert embedded.now - NOW < MINUTE


@pytest.mark.slow
def test_a_feed_catches_up_though_no_poll_gets_every_page(product, services):
    market = fed(product, services, "app_store", entries(5, NOW - 100 * HOUR))
    poll(product)
    services.add("app_store", new := entries(240, NOW, MINUTE, "new"))
    services.withhold(2, 4)
    poll(product)
    gaps = [[datetime.fromisoformat(gap[end]) for end in ("since", "until")] for gap in market.get("/feeds/1")["gaps"]]
    assert gaps == [[new[200]["at"], new[149]["at"]], [new[100]["at"], new[49]["at"]]]
    for withheld, state in (([1], "failing"), ([3, 4, 5], "up_to_date")):
        services.withhold(*withheld)
        poll(product)
        assert market.get("/feeds/1")["state"] == state
    assert (ids(market), market.get("/feeds/1")["gaps"]) == (listed(services, "app_store"), [])


def test_a_preview_steps_past_withheld_pages_and_says_why_a_wrong_app_has_none(embedded, services):
    market = embedded.market()
    refused = market.call("POST", "/feeds/preview", LINKS["app_store"])
    assert ("no reviews in US. The link may be wrong" in refused.json()["detail"], len(services.calls)) == (True, 10)
    services.add("app_store", entries(120, NOW))
    services.withhold(1, 2)
    assert market.ok("POST", "/feeds/preview", LINKS["app_store"])["found"] == 20


def sweep(cursor, reviews, withheld, now):
    """Return what was read of ten pages of four, and whether that left a hole."""
    read, under_way = set(), None
    while not under_way or cursor.sweep:
        number, under_way = int(cursor.token or 1), cursor.sweep
        page, following = reviews[4 * number - 4 : 4 * number], str(number + 1) if number < 10 else None
        if number in withheld:
            cursor.skip(following, now)
        else:
            read.update(page)
            cursor.advance(page, page, following, HOUR, now)
        if not (under_way or cursor.sweep):
            return read, False
    return read, under_way.has_hole


@given(st.lists(st.tuples(st.integers(0, 5), st.sets(st.integers(1, 10))), max_size=6))
def test_a_cursor_never_moves_past_a_review_that_was_withheld(polls):
    cursor, reviews, read, now = Cursor(), [NOW - at * HOUR for at in range(9)], set(), NOW
    for new, withheld in [*polls, (0, ())]:
        now += HOUR
        reviews[:0] = [now - at * MINUTE for at in range(new)]
        found, has_hole = sweep(cursor, reviews, withheld, now)
        read |= found
        assert has_hole or read == set(reviews)
        assert read >= {at for at in reviews if cursor.seen and at <= cursor.seen}
    assert not has_hole


def test_what_was_withheld_from_the_history_is_history_for_a_day():
    cursor, reviews = Cursor(), [NOW - at * HOUR for at in range(9)]
    sweep(cursor, reviews, {1}, NOW)
    assert [cursor.is_in_history(NOW + timedelta(days=days)) for days in (0, 1)] == [True, False]
    sweep(cursor, reviews, (), NOW)
    assert not cursor.is_in_history(NOW)
