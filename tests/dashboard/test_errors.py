"""One error, as a page and as the API word it."""

from html import unescape

import pytest

from tests.dashboard.test_access import browser
from tests.harness import KEY, review


@pytest.mark.parametrize(
    ("query", "on_the_page", "in_the_api"),
    [
        ({"min_rating": "x"}, "“Rated at least” must be a number.", "min_rating: Input should be a valid number"),
        ({"first_day": "May"}, "“First day” must be a date, as in 2026-04-03.", "first_day: Input should be a valid"),
        ({"topic": "x", "verdict": "x"}, "“Topic” must be a whole number. “Verdict” must be one of", "; verdict: "),
        ({"q": "x" * 9999}, "“Search” must have at most", "q: String should have at most"),
        ({"skip_days": "x"}, "“Skip days” must be days or spans", "skip_days: must be days or spans"),
        ({"cursor": "x"}, "That part of the list is no longer there.", "cursor: must be the `next`"),
        ({"since": "2026-05", "slice": "2026-04"}, "The period ends before it begins", "2026-05 is after 2026-04"),
    ],
)
def test_a_page_gives_a_fields_label_where_the_api_gives_its_name(embedded, query, on_the_page, in_the_api):
    embedded.market().post([review()])
    page = browser(embedded, KEY).get("/markets/m/reviews", params=query)
    reply = browser(embedded, KEY).get(
        "/v1/markets/m/reviews", params=query, headers={"Authorization": f"Bearer {KEY}"}
    )
    assert (page.status_code, reply.status_code) == (422, 422)
    assert on_the_page in unescape(page.text)
    assert reply.json().keys() == {"type", "title", "status", "detail"}
    assert in_the_api in reply.json()["detail"]


def test_a_printed_list_names_its_filters_by_their_labels(embedded):
    embedded.market().post([review()])
    page = browser(embedded, KEY).get("/markets/m/reviews", params={"q": "lid", "min_rating": 2})
    assert all(words in page.text for words in ("Search: lid", "Rated at least: 2"))


def test_a_name_in_an_error_stays_as_it_was_typed(embedded):
    embedded.market().post([review()])
    name = "`url`; q: Input should {x}"
    page = browser(embedded, KEY).get("/markets/m/reviews", params={"brand": name})
    assert f"no brand named {name!r}" in unescape(page.text)
