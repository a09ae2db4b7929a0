import json
import random
from statistics import fmean

import pytest

from tests.brandtide.files import write_csv
from tests.harness import simulated
from tests.multilingual import bank_reviews

pytestmark = pytest.mark.slow


def evaluate(brandtide, reviews, *options):
    brandtide("import", write_csv("reviews.csv", reviews), "--market", "m")
    report = json.loads(brandtide("evaluate", "--market", "m", "--json", *options).out)
    return report | {table: {row["method"]: row for row in report[table]} for table in ("readings", "forecasts")}


def test_readings_and_forecasts_are_judged_apart_and_beside_the_published_models(brandtide):
    report = evaluate(brandtide, simulated(), "--published", 2)
    assert report["warm_up_reviews"] + report["hidden_reviews"] == len(simulated())
    assert report["readings"]["Reader, unsupervised: text_score"]["review_correlation"] > 0.85
    assert report["readings"]["Ridge on n-grams"]["ranking_correlation"] > 0.8
    assert (
        report["readings"]["Reader, unsupervised: text_score"]["score_error"]
        < report["forecasts"]["Score from stars"]["score_error"]
    )
    published = [f"Published {name}" for name in ("TBIP", "BTM", "dBTM", "O-dBTM")]
    assert list(report["forecasts"])[3:] == [row["method"] for row in report["topics"]][2:] == published
    assert all(-1 <= report["forecasts"][name]["ranking_correlation"] <= 1 for name in published)
    [passages], mixed = report["languages"], report["mixed_reviews"]
    assert (passages["language"], passages["texts"]) == (None, report["read_reviews"])
    assert passages["verdicts_right"] > 0.8
    assert mixed["verdicts_right"] > mixed["right_by_whole_review"] + 0.1

    shown = brandtide("evaluate", "--market", "m").out
    assert shown.index("Readings") < shown.index("Ridge") < shown.index("Forecasts") < shown.index("Last slice's")
    assert f"{report['readings']['Reader, unsupervised: score']['score_error']:.3f}" in shown


def test_text_that_says_nothing_of_the_stars_is_shown_up(brandtide):
    reviews = simulated()
    texts = random.Random(0).sample([row["text"] for row in reviews], len(reviews))
    report = evaluate(brandtide, [row | {"text": text} for row, text in zip(reviews, texts, strict=True)])
    assert all(abs(row["review_correlation"]) < 0.15 for row in report["readings"].values())
    assert report["mixed_reviews"]["verdicts_right"] < 0.6


def test_a_language_that_is_read_badly_is_shown_apart(brandtide):
    rows = [row for month in ("04", "05") for code in ("fr", "nl") for row in bank_reviews(code, 150, f"2026-{month}")]
    reversed_in_dutch = [
        row | {"rating": 6 - row["rating"]} if "nl-" in row["id"] and "-05-" in row["id"] else row for row in rows
    ]
    found = {row["language"]: row for row in evaluate(brandtide, reversed_in_dutch)["languages"]}
    assert {code: row["texts"] for code, row in found.items()} == {None: 300, "fr": 150, "nl": 150}
    assert found["nl"]["correlation"] < -0.9 < 0.9 < found["fr"]["correlation"]
    assert found["nl"]["verdicts_right"] < 0.35 < 0.65 < found["fr"]["verdicts_right"]


def test_the_replay_gives_the_scores_that_an_unsupervised_market_serves(brandtide, embedded, monkeypatch):
    monkeypatch.setenv("BRANDTIDE_HOME", embedded.db.engine.url.database.rpartition("/")[0])
    market = embedded.market(mode="unsupervised", warm_up=300).load(simulated())
    later = [row for row in market.scores(**{"from": "2026-03"}).values() if row["reviews"] >= 20]

    report = json.loads(brandtide("evaluate", "--market", "m", "--json").out)

    assert report["brand_slices"] == len(later)
    for row, field in zip(report["readings"], ("text_score", "score"), strict=False):
        served = fmean(abs(each[field] - (each["mean_rating"] - 3) / 2) for each in later)
        assert row["score_error"] == pytest.approx(served, abs=0.001)


@pytest.mark.parametrize(
    ("reviews", "cause"),
    [
        (simulated()[:150], "need 200 reviews"),
        ([row | {"posted_at": "2026-01-05"} for row in simulated()], "before this market's last slice"),
        ([row | {"text": "n/a"} for row in simulated()], "without words"),
        (simulated(last="2026-03") + [row | {"text": "..."} for row in simulated("2026-04")], "No text after"),
    ],
)
def test_a_market_that_cannot_be_evaluated_says_why(brandtide, reviews, cause):
    brandtide("import", write_csv("reviews.csv", reviews), "--market", "m")
    outcome = brandtide("evaluate", "--market", "m")
    assert outcome.status == 1
    assert cause in outcome.err


def test_a_warm_up_of_unusable_texts_grows_and_unread_reviews_are_counted(brandtide):
    report = evaluate(
        brandtide, [row | {"text": "n/a"} if at < 450 or at % 10 == 0 else row for at, row in enumerate(simulated())]
    )
    assert report["warm_up_reviews"] > 650
    assert report["read_reviews"] == pytest.approx(0.9 * report["hidden_reviews"], abs=2)
