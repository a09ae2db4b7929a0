"""Passages' verdicts, as they are listed, filtered, exported and counted."""

import csv
import io

import pytest

from tests.dashboard.test_access import browser
from tests.harness import KEY, review, simulated

TEXTS = {
    "complaint": "The zipper is dreadful.",
    "praise": "The zipper is superb.",
    "request": "Please add a second zipper.",
    "neutral": "I bought the zipper in March.",
    "other_brand": "My previous supplier had a dreadful zipper.",
}


def zippers(product):
    planted = [review(id=verdict, brand="Zed", rating=3, text=text) for verdict, text in TEXTS.items()]
    market = product.market(warm_up=500).load(simulated(per_month=110) + planted)
    market.ok("POST", "/topics", {"name": "Zipper", "phrases": ["zipper"]})
    product.work()


@pytest.fixture
def market(product, prepared):
    return prepared(product, zippers)


def zipper(market):
    return next(topic["id"] for topic in market.items("/topics/settings") if topic["name"] == "Zipper")


def test_reviews_are_listed_and_exported_by_verdict(market):
    for verdict in TEXTS:
        [found] = market.items("/reviews", brand="Zed", verdict=verdict)
        assert (found["id"], found["verdicts"], found["passages"][0]["verdict"]) == (verdict, [verdict], verdict)
        exported = market.call("GET", "/exports/reviews.csv", brand="Zed", verdict=verdict).text
        assert [row["verdicts"] for row in csv.DictReader(io.StringIO(exported))] == [verdict]


def test_the_reviews_page_marks_and_filters_each_verdict(market):
    page = browser(market.product, KEY).get("/markets/m/reviews", params={"brand": "Zed", "verdict": "request"}).text
    assert [text in page for text in TEXTS.values()] == [verdict == "request" for verdict in TEXTS]
    assert 'aria-label="Request"' in page


def test_a_topic_counts_complaints_and_praise_and_nothing_of_another_brand(market):
    topic = zipper(market)
    for verdict in TEXTS.keys() - {"other_brand"}:
        assert [row["id"] for row in market.items("/reviews", topic=topic, verdict=verdict)] == [verdict]
    assert market.call("GET", "/reviews", topic=topic, verdict="other_brand").status_code == 422
    [cell] = [cell for cell in market.items("/heat-map") if cell["topic"] == topic]
    sides = [market.items("/reviews", topic=topic, verdict=side)[0]["passages"][0] for side in ("complaint", "praise")]
    assert cell["reviews"] == 4
    assert cell["sentiment"] == pytest.approx(sum(each["polarity"] for each in sides) / 2, abs=1e-3)


@pytest.mark.parametrize(("sender", "alerts"), [("Our old supplier", 0), ("They", 1)])
def test_blaming_a_former_supplier_raises_no_alert_about_this_one(market, sender, alerts):
    july = simulated("2026-07", "2026-07", per_month=110)
    for at, row in enumerate([row for row in july if row["brand"] == "Aurelio"][::3]):
        row["text"] += f" {sender} sent us a {('broken', 'faulty', 'useless', 'flimsy', 'rusty')[at % 5]} zipper."
    found, topic = market.load(july).items("/alerts", kind="topic", brand="Aurelio"), zipper(market)
    assert sum(alert["topic"] == topic for alert in found) == alerts
