from collections import Counter
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from service.base import limits
from tests.harness import review

NAMES = count()


def ids(market, **query):
    return sorted(row["id"] for row in market.items("/reviews", **query))


def test_a_review_comes_back_as_it_was_posted(product):
    posted = {
        "id": "a/1",
        "brand": "Häagen-Dazs",
        "posted_at": "2026-05-10T08:30:00+07:00",
        "rating": 4.5,
        "title": "<b>Lid</b>",
        "text": "'; DROP TABLE reviews; -- 👍\n" + "long " * 9000,
        "language": "nl",
        "source": "shop",
        "product": "Vanilla",
        "category": "Tubs",
        "url": "https://example.com/1",
        "metrics": {"refund": 12.5},
        "attributes": {"version": "5.10", "국가": "Côte du Nord 👍"},
    }
    market = product.market(timezone="Asia/Jakarta")
    assert market.ok("POST", "/reviews", posted) == {"created": 1, "updated": 0, "unchanged": 0, "rejected": []}
    unread = {"polarity": None, "topics": [], "problems": [], "passages": [], "verdicts": []}
    assert market.items("/reviews") == [posted | unread | {"slice": "2026-05", "copy_of": None}]
    market.ok("DELETE", "/reviews/a/1")
    assert ids(market) == []


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"brand": " "}, "brand"),
        ({"brand": "\N{ZERO WIDTH SPACE}"}, "brand"),
        ({"brand": ["Acme"]}, "brand"),
        ({"id": "x" * 201}, "id"),
        ({"posted_at": "03/04/2026"}, "ISO 8601"),
        ({"posted_at": 1_780_000_000}, "ISO 8601"),
        ({"posted_at": "0001-01-01T00:00+14:00"}, "before 1990"),
        ({"posted_at": "9999-12-31T23:59-12:00"}, "future"),
        ({"rating": 50}, "scale 1-5"),
        ({"rating": 10**400}, "rating"),
        ({"rating": True}, "rating"),
        ({"rating": "-"}, "rating"),
        ({"rating": None, "text": " "}, "a rating or a text"),
        ({"text": "x" * 100_001}, "100000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_review_is_refused_with_its_reason_and_the_rest_are_stored(embedded, fields, reason):
    market = embedded.market()
    receipt = market.post([review(), review(**fields), "not a review", review()])
    assert (receipt["created"], [row["index"] for row in receipt["rejected"]]) == (2, [1, 2])
    assert reason in receipt["rejected"][0]["reason"]
    alone = market.call("POST", "/reviews", review(**fields))
    assert (alone.status_code, alone.json()["detail"]) == (422, receipt["rejected"][0]["reason"])


def test_unknown_fields_are_named_and_not_stored(embedded):
    assert embedded.market().post([review(author="someone", stars=2)])["ignored_fields"] == ["author", "stars"]


def test_brands_and_slices_beyond_their_limits_are_refused(product, monkeypatch):
    monkeypatch.setattr(limits, "BRANDS", 2)
    monkeypatch.setattr(limits, "SLICES", 1)
    market = product.market().load([review(brand="A")])
    receipt = market.post(
        [review(brand="B"), review(brand="C"), review(brand="A", posted_at="2026-01-01"), review(brand="a")]
    )
    assert [(row["index"], "limit" in row["reason"]) for row in receipt["rejected"]] == [(1, True), (2, True)]


def test_a_full_batch_of_one_brand_is_stored_and_then_unchanged(product):
    market, reviews = product.market(), [review(id=number) for number in range(limits.BATCH_REVIEWS)]
    assert (market.post(reviews)["created"], market.post(reviews)["unchanged"]) == (5000, 5000)


def test_a_review_without_an_id_is_always_new(product):
    market = product.market()
    assert [market.post([review(), review()])["created"] for _ in range(2)] == [2, 2]


def test_filters_and_search(product):
    market = product.market().load(
        [
            review(id=1, text="I DON'T like the lid", source="shop", product="Mini"),
            review(id=2, title="Überraschung", text="100% fine lid", brand="Other", posted_at="2026-04-01"),
            review(id=3, text="100 cups_a_day"),
        ]
    )
    assert ids(market, brand=" ACME ") == ["1", "3"]
    assert ids(market, slice="2026-04") == ids(market, q="überraschung LID") == ["2"]
    assert ids(market, source="shop") == ids(market, product="Mini") == ids(market, q="don't") == ["1"]
    assert ids(market, q="cup") == ["3"]


def test_an_ambiguous_delete_asks_and_deletes_nothing(product):
    market = product.market().load([review(id=1), review(id=1, source="shop"), review(id=1, brand="Other")])
    assert (
        market.call("DELETE", "/reviews/1").status_code
        == market.call("DELETE", "/reviews/1", brand="acme").status_code
        == 409
    )
    market.ok("DELETE", "/reviews/1", brand="acme", source="")
    market.ok("DELETE", "/reviews/1", source="shop")
    assert [row["brand"] for row in market.items("/reviews")] == ["Other"]
    assert market.call("DELETE", "/reviews/2").status_code == 404


REVIEWS = st.fixed_dictionaries(
    {
        "id": st.sampled_from("123"),
        "brand": st.sampled_from(["Acme", "Other"]),
        "posted_at": st.sampled_from(["2026-04-01", "2026-04-02", "2026-05-01"]),
        "rating": st.integers(1, 2),
        "text": st.sampled_from([None, "lid", "spout"]),
    }
)


@pytest.mark.slow
@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(REVIEWS, min_size=1, max_size=8) | st.sampled_from("123"), max_size=6))
def test_any_writes_leave_the_last_version_of_each_review_counted_once(product, writes):
    market, expected = product.market(f"m{next(NAMES)}"), {}
    for write in writes:
        if isinstance(write, str):
            deleted = market.call("DELETE", f"/reviews/{write}", brand="Acme").is_success
            assert deleted == bool(expected.pop(("Acme", write), None))
            continue
        outcomes = Counter(created=0, updated=0, unchanged=0)
        for row in write:
            old, expected[row["brand"], row["id"]] = expected.get((row["brand"], row["id"])), row
            outcomes["created" if old is None else "unchanged" if old == row else "updated"] += 1
        assert market.post(write) == {**outcomes, "rejected": []}
        product.work()
    product.work()

    stored = {(row["brand"], row["id"]): (row["rating"], row["text"]) for row in market.items("/reviews")}
    assert stored == {key: (row["rating"], row["text"]) for key, row in expected.items()}
    assert market.get()["reviews"] == len(expected)
    assert market.scores() == product.market(f"m{next(NAMES)}").load(list(expected.values())).scores()
