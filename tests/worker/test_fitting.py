"""What the model learns, and when."""

import csv
import statistics
from datetime import timedelta
from unittest.mock import ANY

import pytest
import torch

from model.topics.evidence import Evidence
from service.readings import texts
from tests.harness import Market, review, simulated, without_ratings, words
from worker.learning import publishing

pytestmark = pytest.mark.slow


def topic_words(market, month):
    return {topic["id"]: topic["words"] for topic in market.items("/topics", slice=month)}


def test_the_open_slice_is_read_at_once_and_learned_when_it_ends(product):
    market = product.market(warm_up=300).load(simulated(first="2026-04", last="2026-07"))
    polarities = market.polarities(slice="2026-07")
    assert None not in polarities.values()
    assert topic_words(market, "2026-07") == topic_words(market, "2026-06")

    product.now += timedelta(days=17)
    assert market.get()["state"] == "working"
    product.work()

    assert market.get()["state"] == "up_to_date"
    assert market.items("/slices")[-1].items() >= {"slice": "2026-07", "learned": True, "provisional": False}.items()
    assert topic_words(market, "2026-07") != topic_words(market, "2026-06")
    assert market.polarities(slice="2026-07") == pytest.approx(polarities, abs=2e-4)


def test_a_few_late_reviews_are_only_read_and_a_tenth_brings_a_refit(product):
    reviews = simulated()
    late = reviews[:300:2]
    market = product.market(warm_up=300, topics=10).load([row for row in reviews if row not in late])
    subjects = "lid", "app", "grinder", "parcel", "helpline", "tray", "cup"
    before, ids = topic_words(market, "2026-06"), [market.topic_with(word)["id"] for word in subjects]

    market.load(late[:80])
    assert topic_words(market, "2026-06") == before
    assert None not in market.polarities().values()

    market.post(late[80:])
    assert (market.get()["state"], topic_words(market, "2026-06")) == ("working", before)
    product.work()
    assert topic_words(market, "2026-06") != before
    assert [market.topic_with(word)["id"] for word in subjects] == ids
    clean = product.market("clean", warm_up=300, topics=10).load(reviews).scores()
    # dBTM's own score rests on the topics, which stay as they were first found.
    assert market.scores() == {key: row | {"dbtm_score": ANY} for key, row in clean.items()}


def test_text_results_are_provisional_until_the_warm_up_is_complete(embedded):
    market = embedded.market(warm_up=800).load(simulated(last="2026-02"))
    assert (market.get()["state"], "provisional" in market.get()["detail"]) == ("up_to_date", True)
    assert {row["text_provisional"] for row in market.items("/scores")} == {True}
    assert {topic["provisional"] for topic in market.items("/topics")} == {True}

    market.load(simulated(first="2026-03"))
    assert market.get()["detail"] is None
    assert {row["text_provisional"] for row in market.items("/scores")} == {False}
    assert [row["warm_up"] for row in market.items("/slices")] == [True] * 5 + [False]


def test_ratings_after_an_unsupervised_warm_up_affect_no_score_or_topic(embedded):
    early, later = simulated(last="2026-03"), simulated(first="2026-04", last="2026-07")
    variants = {"hidden": without_ratings(later), "flipped": [row | {"rating": 6 - row["rating"]} for row in later]}
    hidden, flipped = (
        embedded.market(name, mode="unsupervised", warm_up=len(early)).load(early + rows)
        for name, rows in variants.items()
    )
    for cell, row in flipped.scores().items():
        assert row | {"mean_rating": None} == hidden.scores(brand=cell[1])[cell] | {"mean_rating": None}
    assert flipped.items("/topics", polarity=-1) == hidden.items("/topics", polarity=-1)
    falling = [row["score"] for row in hidden.items("/scores", brand="Cinderpot")]
    assert falling[2] - falling[5] > 0.3


def test_a_supervised_market_scores_unrated_reviews_from_their_text(embedded):
    rated = embedded.market("rated", warm_up=500).load(simulated()).scores()
    mixed = embedded.market("mixed", warm_up=500).load(
        simulated(last="2026-03") + without_ratings(simulated("2026-04"))
    )
    for cell, row in mixed.scores(**{"from": "2026-04"}).items():
        assert row["mean_rating"] is None
        assert row["low"] <= rated[cell]["score"] <= row["high"]


@pytest.mark.parametrize("scale", [(0, 1), (1, 3), (0, 100)])
def test_any_scale_works(embedded, scale):
    low, high = scale
    reviews = [row | {"rating": round(low + (high - low) * (row["rating"] - 1) / 4)} for row in simulated(per_month=60)]
    market = embedded.market(rating_scale=scale).load(reviews)
    assert all(row["text_accuracy"] > 0.5 for row in market.items("/slices"))


def test_a_warm_up_of_unusable_texts_reaches_further(embedded):
    empty = [review(posted_at="2025-12-10", rating=1 + number % 5, text="n/a") for number in range(400)]
    market = embedded.market(warm_up=300).load(empty)
    assert (market.get()["state"], "without words" in market.get()["detail"]) == ("waiting_for_data", True)
    assert market.load(simulated()).get()["state"] == "up_to_date"


def test_a_model_goes_when_the_reviews_that_it_learned_from_go(product):
    market = product.market().load(simulated(last="2026-02"))
    for brand in market.items("/brands")[1:]:
        market.ok("DELETE", f"/brands/{brand['name']}")
    product.work()
    assert (market.get()["state"], market.items("/topics")) == ("waiting_for_data", [])
    assert {row["text_score"] for row in market.items("/scores")} == {None}


def test_a_forgotten_language_setting_is_overruled_and_said(embedded):
    german = {1: "Der Deckel ist nicht dicht und das ist schlecht.", 5: "Der Kaffee ist sehr lecker und auch heiß."}
    market = embedded.market().load([review(rating=rating, text=text) for rating, text in german.items()] * 150)
    assert "in German rather than the market's language, English" in market.get()["detail"]
    assert "nicht dicht" in {word for topic in market.items("/topics") for word in words(topic)}


def test_slices_larger_than_a_batch_are_learned_in_parts(product, monkeypatch):
    monkeypatch.setattr(texts, "MOST_REVIEWS", 300)
    monkeypatch.setattr(publishing, "_REVIEWS_PER_TRANSACTION", 200)
    market = product.market(slice="quarter", warm_up=300).load(simulated())
    assert all(
        row["texts_read"] == row["reviews"] > 500 and row["text_accuracy"] > 0.75 for row in market.items("/slices")
    )


def test_a_new_slice_of_stars_alone_does_not_blank_the_topics(embedded):
    market = embedded.market().load([*simulated(last="2026-02"), review()])
    assert {(topic["slice"], topic["share"] > 0) for topic in market.items("/topics")} == {("2026-02", True)}


def test_a_review_whose_rating_falls_is_no_longer_quoted_as_praise(embedded):
    market = embedded.market().load(simulated(last="2026-02"))
    quoted = market.items("/topics", polarity=1)[0]["quoted_review"]
    market.load([row | {"rating": 1} for row in simulated() if row["id"] == quoted["id"]])
    assert quoted not in [topic["quoted_review"] for topic in market.items("/topics", polarity=1)]


def test_texts_that_cannot_be_cut_into_words_stop_nothing_and_are_not_read(embedded):
    odd = review(id="odd", text="I chose plan B\N{NO-BREAK SPACE}. It leaks.")
    japanese = [review(id=number, text="とても良いサービスでした") for number in range(20)]
    market = embedded.market().load([*simulated(last="2026-05"), odd, *japanese])
    assert [name for name, polarity in market.polarities(brand="Acme").items() if polarity is not None] == ["odd"]


def test_a_dbtm_score_follows_a_sudden_fall_at_once(embedded):
    scores = embedded.market(warm_up=300).load(simulated(per_month=70)).scores(brand="Cinderpot")
    before, after = (scores[month, "Cinderpot"]["dbtm_score"] for month in ("2026-03", "2026-04"))
    assert before - after > 0.3


def test_dbtm_scores_rank_the_brands_and_are_lost_with_its_fit(embedded, monkeypatch):
    def agreement(name, mode):
        scores = embedded.market(name, warm_up=300, mode=mode).load(simulated(per_month=60)).scores().values()
        return statistics.correlation(*([row[field] for row in scores] for field in ("dbtm_score", "mean_rating")))

    assert min(agreement(mode, mode) for mode in ("supervised", "unsupervised")) > 0.85
    exported = csv.DictReader(Market(embedded, "supervised").call("GET", "/exports/scores.csv").text.splitlines())
    assert all(-1 <= float(row["dbtm_score"]) <= 1 for row in exported)
    assert "dbtm_score" in exported.fieldnames

    def noise(evidence, eta, _):
        return torch.randn(eta.shape, generator=torch.Generator().manual_seed(0))

    monkeypatch.setattr(Evidence, "improved_eta", noise)
    assert agreement("noise", "supervised") < 0.6
