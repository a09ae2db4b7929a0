import pytest

from service.base import limits
from tests.harness import review, simulated


def test_only_a_name_is_needed(product):
    market = product.market("Ice cream")
    defaults = {"slice": "month", "mode": "supervised", "language": "en", "timezone": "UTC", "rating_scale": [1, 5]}
    assert market.get().items() >= (defaults | {"reviews": 0, "state": "waiting_for_data"}).items()
    assert product.call("GET", "/v1/markets").json() == {"items": [market.get()], "next": None}
    assert market.items("/rankings") == market.items("/topics") == []


@pytest.mark.parametrize(
    "settings",
    [
        {"name": "a/b"},
        {"name": ".."},
        {"slice": "fortnight"},
        {"language": "xx"},
        {"timezone": "../etc"},
        {"rating_scale": [5, 1]},
        {"topics": 1000},
        {"slices": "week"},
    ],
)
def test_a_bad_setting_is_named(embedded, settings):
    for reply in (
        embedded.call("POST", "/v1/markets", {"name": "new"} | settings),
        embedded.market().call("PATCH", "", settings),
    ):
        assert reply.status_code == 422
        assert reply.json()["detail"].startswith(*settings)


def test_a_name_is_taken_once(product):
    product.market("one")
    assert product.call("POST", "/v1/markets", {"name": "one"}).status_code == 409
    assert product.market("two").call("PATCH", "", {"name": "one"}).status_code == 409


def test_a_change_leaves_the_other_settings(product):
    changed = product.market(slice="week", topics=8).ok("PATCH", "", {"name": "renamed", "topics": None})
    assert (changed["name"], changed["slice"], changed["topics"]) == ("renamed", "week", None)


def test_a_new_slice_length_gives_the_scores_of_a_market_that_always_had_it(product):
    reviews = [review(posted_at=f"2026-0{month}-10", rating=month) for month in (1, 2, 3, 4, 5)]
    changed = product.market("changed").load(reviews)
    assert changed.ok("PATCH", "", {"slice": "quarter"})["state"] == "working"
    assert product.market("always", slice="quarter").load(reviews).scores() == changed.scores()


def test_a_new_time_zone_moves_only_the_times_that_came_with_a_zone(product):
    reviews = [review(id="local", posted_at="2026-04-01"), review(id="zoned", posted_at="2026-04-01T00:00Z")]
    market = product.market().load(reviews)
    market.ok("PATCH", "", {"timezone": "America/Los_Angeles"})
    assert {row["id"]: row["slice"] for row in market.items("/reviews")} == {"local": "2026-04", "zoned": "2026-03"}
    assert market.post(reviews)["unchanged"] == 2


def test_a_new_scale_converts_ratings_and_moves_no_score(product):
    market = product.market().load([review(rating=5), review(rating=2), review(rating=None, text="Fine")])
    [before] = market.items("/scores")
    market.ok("PATCH", "", {"rating_scale": [0, 100]})
    product.work()
    assert market.items("/scores") == [before | {"mean_rating": 62.5}]


def test_a_slice_length_that_makes_too_many_slices_changes_nothing(product, monkeypatch):
    market = product.market().load([review(posted_at=f"2026-05-0{day}") for day in (1, 2, 3)])
    monkeypatch.setattr(limits, "SLICES", 2)
    assert "limit is 2" in market.call("PATCH", "", {"slice": "day"}).json()["detail"]
    assert (market.get()["slice"], len(market.scores())) == ("month", 1)


@pytest.mark.parametrize("change", [{"slice": "week"}, {"timezone": "Asia/Tokyo"}])
def test_results_are_served_right_after_the_slices_are_cut_anew(product, change):
    market = product.market(mode="unsupervised", warm_up=300).load(simulated())
    market.ok("PATCH", "", change)
    assert {row["score"] is None for row in market.items("/rankings")} == {False}
    assert sum(topic["reviews"] for topic in market.items("/topics")) > 0
    assert sum(row["texts_read"] for row in market.items("/slices")) == len(simulated())


def test_a_round_trip_of_the_scale_gives_each_rating_back(product):
    market, ratings = product.market(rating_scale=(1, 10)), [*range(1, 11), 2.5, 7.9, 8.37]
    market.post([review(rating=rating) for rating in ratings])
    for scale in ((1, 5), (0, 100), (0, 7), (1, 10)):
        market.ok("PATCH", "", {"rating_scale": scale})
    assert sorted(row["rating"] for row in market.items("/reviews")) == sorted(ratings)


@pytest.mark.parametrize("first_zone", ["UTC", "America/New_York"])
def test_a_time_that_the_clocks_skip_outlives_a_change_of_zone(product, first_zone):
    market = product.market(timezone=first_zone)
    market.post([review(posted_at="2026-03-08T02:30")])
    for zone in ("America/New_York", "UTC"):
        market.ok("PATCH", "", {"timezone": zone})
    assert market.items("/reviews")[0]["posted_at"] == "2026-03-08T02:30:00Z"
