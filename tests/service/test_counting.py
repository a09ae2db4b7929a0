"""Counts from the tallies, against the lists that they stand beside. The reviews are simulated."""

from collections import Counter

import pytest

from service.records.markets import get_market
from service.results.counting import count_reviews
from service.results.filters import ReviewFilter
from tests.harness import simulated


@pytest.mark.slow
def test_counts_are_those_of_the_lists_whether_or_not_the_workers_have_caught_up(product):
    reviews = simulated(first="2026-04")
    market = product.market().load(reviews)
    lid = market.topic_with("lid")["id"]
    filters = [
        {},
        {"brand": "Aurelio", "since": "2026-05"},
        {"topic": lid, "slice": "2026-05"},
        {"topic": lid, "brand": "Cinderpot", "verdict": "complaint"},
        {"topic": lid, "verdict": "praise"},
        {"topic": 0},
    ]

    def check():
        with product.db.read() as session:
            counts = [count_reviews(session, get_market(session, "m"), ReviewFilter(**each)) for each in filters]
        listed = [market.items("/reviews", **each) for each in filters]
        assert counts == list(map(len, listed))
        by_brand = Counter(each["brand"] for each in listed[0] if not each["copy_of"])
        assert {brand["name"]: brand["reviews"] for brand in market.items("/brands")} == by_brand

    check()
    market.post([row | {"id": f"again-{row['id']}"} for row in reviews[-40:]] + simulated("2026-07", "2026-07"))
    check()
    market.ok("POST", "/brands/Cinderpot/aliases", {"alias": "Emberly"})
    check()
    product.work()
    check()
