"""Rankings, slices and topics, as the API serves them."""

import pytest

from tests.harness import simulated, words


def fitted(product):
    return product.market(warm_up=500, topics=7).load(simulated(last="2026-07"))


@pytest.fixture
def market(product, prepared):
    return prepared(product, fitted)


def test_rankings(market):
    latest = market.items("/rankings")
    assert {(row["slice"], row["provisional"]) for row in latest} == {("2026-06", False)}
    assert [row["rank"] for row in latest] == [1, 2, 3, 4, 5, 6]
    assert [row["score"] for row in latest] == sorted((row["score"] for row in latest), reverse=True)
    assert all(row["rank_low"] <= row["rank"] <= row["rank_high"] for row in latest)
    assert all(row["provisional"] for row in market.items("/rankings", slice="2026-07"))

    period = market.items("/rankings", **{"from": "2026-03", "to": "2026-06-15"})
    assert period[-6:] == latest
    falling = [row["rank"] for row in period if row["brand"] == "Cinderpot"]
    assert len(falling) == 4
    assert falling[0] <= 3 < falling[-1]


def test_slices_report_the_fit(market):
    slices = market.items("/slices")
    assert [row["warm_up"] for row in slices] == [True] * 3 + [False] * 4
    assert [row["learned"] for row in slices] == [not row["provisional"] for row in slices] == [True] * 6 + [False]
    assert all(row["texts_read"] == row["reviews"] and row["text_accuracy"] > 0.75 for row in slices)
    assert all(row["rho"] > 0.5 for row in slices[3:6])
    assert (slices[0]["starts_at"], slices[0]["ends_at"]) == ("2026-01-01T00:00:00Z", "2026-02-01T00:00:00Z")


def test_topics_lead_to_their_reviews_and_quotes(market):
    for polarity in (-1, 1):
        topics = market.items("/topics", limit=3, slice="2026-05", polarity=polarity, words=4)
        assert [len(set(words(topic))) for topic in topics] == [4] * 7
        assert sum(topic["share"] for topic in topics) == pytest.approx(1, abs=0.001)
        for topic in topics:
            reviews = {row["id"]: row for row in market.items("/reviews", slice="2026-05", topic=topic["id"])}
            assert len(reviews) == topic["reviews"]
            assert all(topic["id"] in row["topics"] for row in reviews.values())
            [quoted] = [
                each for each in reviews[topic["quoted_review"]["id"]]["passages"] if each["text"] == topic["quote"]
            ]
            assert (topic["id"] in quoted["topics"], quoted["polarity"] * polarity >= 0.25) == (True, True)


def test_a_topic_slice_by_slice_shows_the_planted_fault(market):
    lid = market.topic_with("lid")
    history = market.items(f"/topics/{lid['id']}", limit=2, brand="Cinderpot")
    assert [row["slice"] for row in history] == [f"2026-0{month}" for month in range(1, 8)]
    assert max(row["share"] for row in history[:3]) < min(row["share"] for row in history[3:6])
    assert {row["quoted_review"]["brand"] for row in history} == {"Cinderpot"}
    assert market.items(f"/topics/{lid['id']}")[-1] == lid


def test_a_name_can_be_given_and_taken_back(market):
    lid = market.topic_with("lid")
    assert (
        market.ok("PATCH", f"/topics/{lid['id']}", {"name": "Lid"})["name"] == market.topic_with("lid")["name"] == "Lid"
    )
    assert market.ok("PATCH", f"/topics/{lid['id']}", {"name": None})["name"] == lid["name"]
