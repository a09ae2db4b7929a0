"""Attributes from files, and back from brandtide's own exports."""

import json

import pytest

from tests.brandtide.files import parquet, workbook
from tests.harness import review


def stored(market):
    return [each["attributes"] for each in sorted(market.items("/reviews"), key=lambda each: each["posted_at"])]


def upload(market, name, content, **options):
    reply = market.product.client.post(f"{market.path}/imports", files={"file": (name, content)}, params=options)
    assert reply.is_success, reply.text
    return reply.json()


@pytest.mark.parametrize(
    ("headers", "cells", "expected"),
    [
        ("userName,reviewCreatedVersion,appVersion", "Ann,5.10,5.11", {"version": "5.10"}),
        ("App Version Code,App Version Name,Device", "510,5.10,a1", {"version": "5.10"}),
        ("App Version Code,App Version Name", "510,", {"version": "510"}),
        ("Version,Territory", "5.0,NA", {"version": "5.0", "country": "NA"}),
        ("app_version,country_code", "N/A,de", {"country": "de"}),
        ("Reviewer_Nationality,author.country,User Country,OS Version", "Peru,PE,PE,17", {}),
        ("attributes.reviewerNickname,attributes.territory", "Ann,USA", {"country": "USA"}),
    ],
)
def test_only_a_version_and_a_country_are_taken_unasked(embedded, headers, cells, expected):
    market = embedded.market()
    market.imported(f"date,score,{headers}\n2026-05-01,4,{cells}", brand="Acme")
    assert stored(market) == [expected]


RECORDS = [
    '{"date": "2026-05-01", "id": 71.0, "rating": 4.0, "version": 5.10}',
    '{"date": "2026-05-02", "id": 95.0, "rating": 4, "version": 6.0}',
]
ROWS = [["date", "id", "rating", "version"], ["2026-05-01", 71, 4, "5.10"], ["2026-05-02", 95, 4, "6.0"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", f"[{','.join(RECORDS)}]"),
        ("a.jsonl", "\n".join(RECORDS)),
        ("a.json", '{"date": ["2026-05-01", "2026-05-02"], "id": [71, 95], "rating": [4, 4], "version": [5.10, 6.0]}'),
        ("a.xlsx", workbook(reviews=ROWS)),
        ("a.parquet", parquet([dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]])),
    ],
    ids=["list", "lines", "columns", "workbook", "parquet"],
)
def test_a_version_stays_the_text_that_it_was(embedded, name, content):
    report = upload(market := embedded.market(), name, content, brand="Acme")
    assert (stored(market), report["files"][0]["notes"]) == ([{"version": "5.10"}, {"version": "6.0"}], [])
    assert [each["id"] for each in market.items("/reviews")] == ["95", "71"]


def test_a_workbook_that_has_made_numbers_of_its_versions_gets_a_note(embedded):
    report = upload(embedded.market(), "a.xlsx", workbook(reviews=[ROWS[0], ["2026-05-01", 7, 4, 5.10]]), brand="Acme")
    assert "as a number 5.10 is 5.1" in report["files"][0]["notes"][0]


def test_other_columns_are_kept_on_request_and_an_undo_brings_back_what_was_there(product):
    market, file = product.market(), "review id,date,rating,version,Tier,platform\nr7,2026-05-01,4,{},Pro,iOS".format
    market.imported(file("5.1"), brand="Acme", column=["attributes.plan=Tier", "attributes.os=platform"])
    assert (stored(market), market.items("/reviews")[0]["source"]) == (
        [first := {"version": "5.1", "plan": "Pro", "os": "iOS"}],
        "iOS",
    )
    second = market.imported(file("5.2"), brand="Acme", column="attributes.os=")
    assert (second["updated"], stored(market)) == (1, [{"version": "5.2", "plan": "Pro"}])
    third = market.imported(file("5.3"), brand="Acme", column="attributes=")
    assert stored(market) == [{}]
    for report in (third, second):
        market.ok("DELETE", f"/imports/{report['id']}")
    assert [each["attributes"] for each in market.items("/reviews", where="version:5.1")] == [first]


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        (["attributes.a:b=rating"], "attributes.a:b: a name must be up to 64 characters, without a colon"),
        (["attributes.=rating"], "is blank"),
        ([f"attributes.{at}=rating" for at in range(21)], "at most 20 attributes"),
        (["attributes.plan=Tier"], "it has no column 'Tier'"),
        (["attributes.one more=rating"], "would have more than the limit of 20 attributes"),
    ],
)
def test_a_request_beyond_the_limits_is_refused(embedded, columns, reason):
    market = embedded.market()
    market.post([review(id="r7", attributes=dict.fromkeys("abcdefghijklmnopqrst", "x"))])
    reply = market.upload("review id,date,rating\nr7,2026-05-10,4", brand="Acme", column=columns)
    assert reason in reply.json()["detail"]


@pytest.mark.parametrize("form", ["csv", "json"])
def test_an_export_comes_back_whole(embedded, form):
    awkward = {"version": "unknown", "=cmd": "=1+1", "status": "deleted", "platform": "-", "a.b": '"x", ü', "n": "null"}
    given, market = [awkward, {"version": "5.10"}, {}], embedded.market()
    market.post([review(posted_at=f"2026-05-0{at + 1}", attributes=each) for at, each in enumerate(given)])
    exported = market.call("GET", f"/exports/reviews.{form}").content
    assert upload(market, f"a.{form}", exported)["unchanged"] == 3
    upload(other := embedded.market("other"), f"a.{form}", exported)
    assert other.items("/reviews") == market.items("/reviews")
    assert stored(other) == given


def test_a_file_of_reviews_as_they_are_posted_keeps_their_attributes(embedded):
    upload(market := embedded.market(), "a.jsonl", json.dumps(review(attributes={"plan": "Pro", "version": "5.10"})))
    assert stored(market) == [{"plan": "Pro", "version": "5.10"}]
