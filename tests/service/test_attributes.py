"""Attributes: stored, listed, and narrowing results. The reviews are simulated."""

import csv
import io
import json
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from service.records import attributes
from service.records.attributes import AttributeEntry
from tests.harness import NOW, bad_release, review
from tests.internet import URL

LONG = "A text that is long enough for its repeat to count as a copy of it."


def ids(market, *where):
    return sorted(each["id"] for each in market.items("/reviews", where=list(where)))


def counts(market, **query):
    found = market.items("/attributes", **query)
    return {each["name"]: {value["value"]: value["reviews"] for value in each["values"]} for each in found}


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (dict.fromkeys("abcdefghijklmnopqrstu", "x"), "attributes: a review may have at most 20"),
        ({"plan": "x" * 201}, "attributes.plan: String should have at most 200 characters"),
        ({"n" * 65: "x"}, "a name must be up to 64 characters, without a colon"),
        ({"a:b": "x"}, "without a colon"),
        ({" ": "x"}, "is blank"),
        ({"plan": {"name": "x"}}, "attributes.plan: Input should be a valid string"),
        ({"plan": "a\0b"}, "NUL"),
        ("5.2", "attributes: Input should be a valid dictionary"),
    ],
)
def test_attributes_beyond_the_limits_are_refused_with_the_cause(embedded, given, reason):
    at_the_limits = {letter * 64: "x" * 200 for letter in "abcdefghijklmnopqrst"}
    receipt = embedded.market().post([review(attributes=given), review(attributes=at_the_limits)])
    assert receipt["created"] == 1
    assert reason in receipt["rejected"][0]["reason"]


def test_a_number_stays_as_it_was_written_and_a_blank_is_none(product):
    market, given = product.market(), '{"version": 5.10, "os": 17.0, "build": 7, "paid": true, "a": null, "b": " "}'
    body = f'{{"id": 12.0, "brand": "Acme", "posted_at": "2026-05-10", "rating": 4.50, "attributes": {given}}}'
    assert product.client.post(f"{market.path}/reviews", content=body).is_success
    [stored] = market.items("/reviews")
    assert (stored["id"], stored["rating"]) == ("12", 4.5)
    assert stored["attributes"] == {"version": "5.10", "os": "17.0", "build": "7", "paid": "true"}


@pytest.mark.parametrize("few", [1, 100])
def test_a_review_needs_every_name_with_any_of_its_values(product, monkeypatch, few):
    monkeypatch.setattr(attributes, "_FEW", few)
    given = {"a": ("5.1", "DE"), "b": ("5.10", "DE"), "c": ("5.10", "US"), "d": ("x:' OR 1=1 --", "%")}
    reviews = [review(id=name, attributes={"version": its[0], "국가": its[1]}) for name, its in given.items()]
    product.market("other").post(reviews)
    market = product.market()
    market.post([*reviews, review(id="e")])
    assert ids(market, "version:5.1") == ["a"]
    assert ids(market, "version:5.10", "국가:DE") == ["b"]
    assert ids(market, "version:5.1", "version: 5.10") == ["a", "b", "c"]
    assert ids(market, "version:x:' OR 1=1 --") == ids(market, "국가:%") == ["d"]
    assert ids(market, "plan:DE") == []


@pytest.mark.parametrize("path", ["/reviews", "/heat-map", "/priorities", "/exports/reviews.csv"])
def test_a_filter_that_is_no_pair_is_refused(embedded, path):
    reply = embedded.market().load([review()]).call("GET", path, brand="Acme", where="5.2")
    assert (reply.status_code, reply.json()["detail"]) == (
        422,
        "where: must be NAME:VALUE, such as version:5.2, and not '5.2'",
    )


def test_an_export_that_cannot_be_narrowed_says_so(embedded):
    reply = embedded.market().call("GET", "/exports/scores.csv", where="version:5.2")
    assert (reply.status_code, reply.json()["detail"][-14:]) == (422, "but not scores")


def test_the_list_follows_edits_copies_merges_and_deletions(product):
    market, old, new = product.market(), {"version": "1", "country": "DE"}, {"version": "2"}
    market.post([review(id="a", text=LONG, attributes=old), review(id="b", posted_at="2026-06-01", attributes=old)])
    market.post([review(id="c", brand="Other", text=LONG, posted_at="2026-05-01", attributes=new)])
    assert market.items("/attributes", values=1) == [
        {"name": "version", "reviews": 3, "distinct": 2, "values": [{"value": "1", "reviews": 2}]},
        {"name": "country", "reviews": 2, "distinct": 1, "values": [{"value": "DE", "reviews": 2}]},
    ]
    assert counts(market, brand="Acme", slice="2026-05") == {"version": {"1": 1}, "country": {"DE": 1}}
    assert market.post([review(id="a", text=LONG)])["unchanged"] == 1
    assert market.post([review(id="b", posted_at="2026-06-01", attributes=new)])["updated"] == 1
    market.ok("POST", "/brands/Acme/aliases", {"alias": "Other"})
    assert (counts(market), ids(market, "country:DE")) == ({"version": {"2": 2}}, ["a"])
    market.ok("DELETE", "/reviews/c")
    market.post([review(id="a", text="Another text."), review(id="b", posted_at="2026-06-01", attributes=None)])
    assert counts(market) == {"version": {"1": 1}, "country": {"DE": 1}}
    market.ok("DELETE", "/brands/Acme")
    with product.db.read() as session:
        assert session.scalar(select(func.count(AttributeEntry.name))) == 0


def with_a_bad_release(product):
    product.now = NOW.replace(month=5, day=2)
    market = product.market(warm_up=400)
    for form in ("json", "slack"):
        market.ok("POST", "/webhooks", {"url": f"{URL}/{form}", "format": form})
    market.load(bad_release())


def figures(document):
    inner = document.values() if isinstance(document, dict) else document if isinstance(document, list) else None
    return [document] if inner is None else [figure for each in inner for figure in figures(each)]


@pytest.mark.slow
def test_narrowed_results_count_the_reviews_that_the_filter_lists(product, prepared):
    market, asked = prepared(product, with_a_bad_release), {"brand": "Cinderpot", "slice": "2026-04"}
    both, german = ["country:DE", "country:US"], {**asked, "where": "country:DE"}
    for path in ("/heat-map", "/priorities", "/drivers", "/terms"):
        whole, joined, part = (figures(market.get(path, **query)) for query in (asked, asked | {"where": both}, german))
        assert joined == pytest.approx(whole, abs=2e-4) != part
    reviews = {each["id"]: each for each in market.items("/reviews", **german)}
    for cell in (cell for cell in market.get("/heat-map", **german)["items"] if cell["brand"] == "Cinderpot"):
        assert cell["reviews"] == sum(cell["topic"] in each["topics"] for each in reviews.values())
    priorities, drivers = (market.get(path, **german) for path in ("/priorities", "/drivers"))
    top = priorities["items"][0]
    assert top["complaints"] == len(market.items("/reviews", **german, topic=top["topic"], verdict="complaint"))
    assert {
        quote["id"] for item in priorities["items"] + drivers["items"] for quote in item["quotes"]
    } <= reviews.keys()
    before = market.items("/reviews", **german | {"since": drivers["baseline_from"], "slice": drivers["baseline_to"]})
    now, earlier = (sum(each["rating"] for each in some) / len(some) for some in (reviews.values(), before))
    assert (drivers["reviews"], drivers["change"]) == (len(reviews), pytest.approx((now - earlier) / 2, abs=1e-5))
    assert market.get("/exports/priorities.json", **german) == priorities["items"]


@pytest.mark.slow
def test_a_bad_release_is_named_until_its_reviews_are_edited(embedded, prepared):
    market = prepared(embedded, with_a_bad_release)
    events = embedded.wait(minutes=1)
    [alert] = [each["data"] for each in events if each.get("type") == "brand_score.shifted"]
    found, lid = alert["concentration"], alert["drivers"][0]
    assert (found["attribute"], found["value"], found["evidence"]) == ("version", "5.2", "comparison")
    assert found["text"] in json.dumps([each for each in events if "blocks" in each], ensure_ascii=False).replace(
        "\u2060", ""
    )
    assert found["text"] in json.dumps(market.get("/brief", brand="Cinderpot"), ensure_ascii=False)
    [row] = csv.DictReader(io.StringIO(market.call("GET", "/exports/alerts.csv", kind="score").text))
    assert row["concentration"] == found["text"]

    complaints = {"brand": "Cinderpot", "slice": "2026-04", "topic": lid["topic"], "verdict": "complaint"}
    own, every = (len(market.items("/reviews", **complaints, where=where)) for where in ("version:5.2", []))
    assert (lid["concentration"]["reviews"], lid["concentration"]["share"]) == (own, round(own / every, 4))

    april = market.items("/reviews", brand="Cinderpot", slice="2026-04")
    market.load([each | {"attributes": {"version": "5.2"}, "language": None} for each in april])
    [alert] = market.items("/alerts", kind="score")
    assert [each["concentration"] for each in (alert, *alert["drivers"]) if each["concentration"]] == []


def on_day(ago, complaints, others, **given):
    posted, ratings = (NOW - timedelta(days=ago)).date().isoformat(), [1] * complaints + [5] * others
    return [
        review(id=f"{posted}-{at}-{'-'.join(given.values())}", posted_at=posted, rating=rating, attributes=given)
        for at, rating in enumerate(ratings)
    ]


def test_a_surge_names_its_country_and_follows_edits(product):
    usual = [row for ago in range(40) for country in ("DE", "US") for row in on_day(ago, 1, 5, country=country)]
    market = product.market(slice="year").load(usual + on_day(0, 30, 0, country="US"))
    market.load(on_day(0, 1, 12, country="DE"))
    [surge] = market.items("/alerts", kind="surge")
    assert surge["concentration"]["text"] == "97% of these complaints are from US, against 0% of the other reviews."
    market.load([row | {"attributes": {"country": "FR"}} for row in on_day(0, 30, 0, country="US")])
    assert [each["concentration"]["value"] for each in market.items("/alerts", kind="surge")] == ["FR"]
    market.load([row | {"rating": 5} for row in on_day(0, 30, 0, country="US")])
    assert [each["concentration"] for each in market.items("/alerts", kind="surge", status="withdrawn")] == [None]


def test_a_surge_on_the_day_of_a_release_says_so_without_blame(embedded):
    usual = [row for ago in range(1, 50) for row in on_day(ago, 1, 5, version="5.1")]
    [surge] = embedded.market(slice="year").load(usual + on_day(0, 30, 5, version="5.2")).items("/alerts", kind="surge")
    assert surge["concentration"]["text"].startswith(
        "100% of these complaints are on version 5.2, which first appeared"
    )
