"""Kinds of trouble that users bring to topic models and review collectors."""

import json
import random
from datetime import UTC, datetime
from unittest.mock import ANY

import pytest

from brandtide.simulation import QUALITY
from tests.harness import Market, Product, review, simulated, words

pytestmark = pytest.mark.slow

SPANISH = [
    "La tapa no cierra bien y el agua se sale por todos los lados, es muy mala.",
    "El café está muy rico y la máquina es fácil de usar, estamos muy contentos con ella.",
    "Pedí una devolución pero nadie me ha respondido, que desastre de servicio.",
]


def all_words(market):
    return {
        part
        for at in (-1, 0, 1)
        for topic in market.items("/topics", polarity=at)
        for part in " ".join(words(topic)).split()
    }


def test_a_renamed_topic_keeps_its_id_name_and_meaning_and_earlier_months_stay(product):
    market = product.market(warm_up=500, topics=7).load(simulated(last="2026-05"))
    lid = market.topic_with("lid")["id"]
    market.ok("PATCH", f"/topics/{lid}", {"name": "Lid"})
    history, scores = market.items(f"/topics/{lid}"), market.scores()

    restarted = Market(Product(product.db), "m").load(simulated(first="2026-06"))

    assert restarted.topic_with("lid").items() >= {"id": lid, "name": "Lid", "slice": "2026-06"}.items()
    assert restarted.items(f"/topics/{lid}")[:-1] == history
    assert restarted.scores(to="2026-05") == scores

    restarted.ok("PATCH", "", {"topics": 8, "slice": "quarter"})
    restarted.product.work()
    assert "lid" in words(restarted.items(f"/topics/{lid}")[-1])
    assert restarted.get(f"/topics/{lid}")["name"] == "Lid"


@pytest.mark.parametrize("order", ["shuffled", "brand by brand"])
def test_the_order_of_arrival_does_not_matter(embedded, order):
    reviews = simulated()
    clean, messy = embedded.market("clean", warm_up=500).load(reviews), embedded.market("messy", warm_up=500)
    if order == "shuffled":
        random.Random(0).shuffle(reviews)
        batches = [reviews[start : start + 90] for start in range(0, len(reviews), 90)]
    else:
        batches = [[row for row in reviews if row["brand"] == brand] for brand in reversed(QUALITY)]
    for batch in batches:
        messy.load(batch)

    def from_stars(market):
        return {cell: row | {"text_score": None, "dbtm_score": None} for cell, row in market.scores().items()}

    assert from_stars(messy) == from_stars(clean)
    messy.ok("POST", "/rebuild")
    embedded.work()
    # dBTM's topics are found among the texts that there are at the time.
    assert messy.scores() == {cell: row | {"dbtm_score": ANY} for cell, row in clean.scores().items()}
    assert messy.polarities() == clean.polarities()


def test_a_market_of_twelve_reviews_shows_stars_and_says_what_topics_need(product):
    market = product.market().load([review(rating=3, text="Fine")] * 10 + [review(brand="Newcomer", rating=5)] * 2)
    ranking = [(row["brand"], row["rank"], row["reviews"], row["mean_rating"]) for row in market.items("/rankings")]
    assert ranking == [("Acme", 1, 10, 3), ("Newcomer", None, 2, 5)]
    assert {row["text_score"] for row in market.items("/scores")} == {None}
    assert (market.get()["state"], market.items("/topics")) == ("waiting_for_data", [])
    assert "need 200 reviews" in market.get()["detail"]
    assert "There are 10" in market.get()["detail"]


def test_an_empty_month_is_a_gap_and_brands_come_and_go(product):
    def present(row):
        month = row["posted_at"][:7]
        return month != "2026-04" and row["brand"] != ("Aurelio" if month < "2026-04" else "Foamstone")

    market = product.market(warm_up=300).load(list(filter(present, simulated())))
    assert [row["slice"][-1] for row in market.items("/slices") if row["learned"]] == list("12356")
    assert market.items("/rankings", slice="2026-04") == market.items("/topics", slice="2026-04") == []
    assert [month for month, _ in market.scores(brand="Aurelio")] == ["2026-05", "2026-06"]
    ranking = [row["brand"] for row in market.items("/rankings")]
    assert "Aurelio" in ranking[:2]
    assert "Foamstone" not in ranking


def test_a_complaint_and_its_praise_are_one_topic_with_two_wordings(embedded):
    pair = [
        review(id="no", rating=None, text="Lid does not seal"),
        review(id="yes", rating=None, text="Lid seals tightly"),
    ]
    market = embedded.market(topics=7).load(simulated(per_month=60) + pair)
    lid, read = market.topic_with("lid")["id"], {row["id"]: row for row in market.items("/reviews", brand="Acme")}
    assert read["no"]["topics"] == read["yes"]["topics"] == [lid]
    assert read["no"]["polarity"] < -0.2 < 0.2 < read["yes"]["polarity"]
    complaint, praise = (words(market.items(f"/topics/{lid}", polarity=at, words=12)[-1]) for at in (-1, 1))
    assert "not seal" in set(complaint) - set(praise)
    assert ["seals tightly" in " ".join(side) for side in (complaint, praise)] == [False, True]


def test_empty_words_count_by_their_stars_and_make_no_topic(embedded):
    texts = ["ok", "n/a", "👍", None, "Aurelio", "OK, Brewlark."]
    market = embedded.market().load(simulated() + [review(rating=2, text=text) for text in texts] * 60)
    assert market.scores()["2026-05", "Acme"].items() >= {"reviews": 360, "mean_rating": 2}.items()
    assert all_words(market).isdisjoint({"ok", "n", "a", "👍", *map(str.lower, QUALITY)})
    assert {tuple(row["topics"]) for row in market.items("/reviews", brand="Acme")} == {()}


def test_reviews_in_a_rare_language_make_no_topic_and_move_no_brand(embedded):
    texts = [f"{SPANISH[n % 3]} {n}" for n in range(40)]  # under 4% of the texts
    early = [review(brand="Aurelio", posted_at="2026-01-10", rating=4 + n % 2, text=texts[n]) for n in range(15)]
    late = [review(brand="Aurelio", posted_at="2026-06-10", rating=None, text=text) for text in texts[15:]]
    plain = embedded.market("plain", warm_up=500).load(simulated() + early)
    mixed = embedded.market("mixed", warm_up=500).load(simulated() + early + late)
    assert all_words(mixed).isdisjoint({"la", "el", "muy", "que", "es", "tapa", "máquina"})
    ours, theirs = (market.scores()["2026-06", "Aurelio"] for market in (mixed, plain))
    assert ours == theirs | {"reviews": theirs["reviews"] + 25}


def test_slices_follow_iso_weeks_and_the_markets_zone(product):
    product.now = datetime(2027, 1, 10, tzinfo=UTC)
    weekly = product.market("weekly", slice="week").load(
        [review(posted_at=day) for day in ("2026-12-28", "2027-01-01")]
    )
    assert [(row["slice"], row["reviews"]) for row in weekly.items("/slices")] == [("2026-W53", 2)]
    for name, zone, month in (("west", "America/Los_Angeles", "2026-03"), ("utc", "UTC", "2026-04")):
        market = product.market(name, timezone=zone).load([review(posted_at="2026-03-31T23:30-07:00")])
        assert list(market.scores()) == [(month, "Acme")]


def test_impossible_dates_are_refused_and_create_no_slices(product):
    market = product.market()
    receipt = market.post([review(posted_at="2099-01-01"), review(posted_at="1970-01-01T00:00:00Z")])
    reasons = [row["reason"] for row in receipt["rejected"]]
    assert reasons == ["posted_at: 2099-01-01 is in the future", "posted_at: 1970-01-01 is before 1990"]
    assert market.items("/slices") == market.items("/brands") == []


def test_an_edited_review_counts_once_and_a_deleted_one_leaves_counts_and_quotes(product):
    text = "The lid on the carafe does not seal, so the spout leaks and dribbles over the counter in Zanzibar."
    market = product.market(warm_up=500).load([*simulated(), review(id="x", rating=5, text="The app is intuitive.")])
    assert market.polarities(brand="Acme")["x"] > 0

    market.load([review(id="x", rating=1, text=text, posted_at="2026-06-10")])
    assert [(cell, row["reviews"]) for cell, row in market.scores(brand="Acme").items()] == [(("2026-06", "Acme"), 1)]
    assert market.polarities(brand="Acme")["x"] < 0
    assert market.topic_with("lid", polarity=-1, brand="Acme")["quote"] == text
    quoted = market.topic_with("app", polarity=-1, brand="Aurelio")["quoted_review"]["id"]

    for gone in ("x", quoted):
        market.ok("DELETE", f"/reviews/{gone}")
    topics = json.dumps(market.items("/topics", polarity=-1))
    assert "Zanzibar" not in topics
    assert f'"{quoted}"' not in topics
    product.work()
    assert market.scores(brand="Acme") == {}
    assert market.get()["reviews"] == sum(row["reviews"] for row in market.items("/scores")) == len(simulated()) - 1


def test_an_id_counts_only_within_its_brand_and_source(product):
    reviews = [review(id="1", source="shop"), review(id="1", source="app"), review(id=1, source="app", brand="Other")]
    market = product.market()
    assert (market.post(reviews)["created"], market.post(reviews)["unchanged"]) == (3, 3)


@pytest.mark.parametrize("field", ["id", "brand", "posted_at", "rating", "title", "text", "source", "product", "url"])
def test_a_nul_a_lone_surrogate_or_a_nan_costs_one_review(product, field):
    market = product.market()
    receipt = market.post([review(), *(review(**{field: bad}) for bad in ("a\0b", "a\ud800b", float("nan"))), review()])
    assert [row["index"] for row in receipt["rejected"] if row["reason"].startswith(field)] == [1, 2, 3]
    assert market.get()["reviews"] == 2
