import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import create_model

from service.base import limits
from service.base.paging import Page
from service.base.spreadsheet import guarded, unguarded
from service.outbound.exports.subjects import SUBJECTS
from tests.harness import review, simulated

AWKWARD = [
    "=1+1",
    "'=1+1",
    "-- fine",
    "@home",
    " +1",
    "\tx",
    "'tis",
    "two\r\nlines ",
    "null",
    'say "a\\", b',
    "é😀",
    'the \\"best\\" one',
]

SCORE = "brand,slice,score,low,high,text_score,mean_rating,reviews,provisional,text_provisional"
FIRST_RELEASE = {
    "reviews": "id,brand,posted_at,slice,rating,title,text,source,product,category,url,metrics,polarity,topics",
    "scores": f"{SCORE},score_in_stars,low_in_stars,high_in_stars",
    "rankings": f"{SCORE},rank,rank_low,rank_high,score_in_stars,low_in_stars,high_in_stars",
    "topics": "id,name,slice,share,reviews,words,quote,quoted_review,provisional",
    "alerts": "brand,slice,direction,change,rating_change,rating_before,from_text,reviews,status,since,baseline_from,"
    "baseline_to,ended,latest_change,market_change,market_wide,provisional,id,market,drivers",
    "heat-map": "brand,topic,name,reviews,share,sentiment,lead,thin",
    "drivers": "kind,topic,contribution,discussed,liked,share_before,share,words,name,quotes,contribution_in_stars",
    "tags": "phrase,reviews,sentiment",
    "outcomes": "response,words,share,coefficient,low,high,mean,reviews,held_out_reviews,held_out_error,"
    "error_of_the_mean",
    "neighbours": "product,brand,distance,themes,score_gap,reviews,score_gap_in_stars",
}


def download(market, name, **query):
    reply = market.call("GET", f"/exports/{name}", **query)
    assert reply.status_code == 200, reply.text
    return reply


def table(reply):
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline="")))


@given(st.text(st.sampled_from("'=+-@ \t\r\na"), max_size=5))
def test_a_guarded_text_starts_no_formula_and_comes_back(text):
    assert not guarded(text).lstrip(" ").startswith(tuple("=+-@\t\r"))
    assert unguarded(guarded(text)) == text


@pytest.mark.parametrize("form", ["csv", "json"])
def test_exported_reviews_import_again_as_unchanged(product, form):
    market = product.market(timezone="Asia/Jakarta", rating_scale=[-10, 10])
    reviews = [
        review(
            id=str(number), brand="=Acme", rating=-1 / 3, title=text, text=text, product=text, source="http://a.example"
        )
        for number, text in enumerate(AWKWARD)
    ]
    market.load(
        [
            *reviews,
            review(
                id="-1", rating=9, metrics={"=refund": -0.1, "a.b": 1e15}, posted_at="2026-05-10T23:59:59.123456-07:00"
            ),
        ]
    )

    exported = download(market, f"reviews.{form}")

    again = product.client.post(f"{market.path}/imports", files={"file": (f"reviews.{form}", exported.content)}).json()
    assert (again["read"], again["unchanged"]) == (len(reviews) + 1,) * 2
    if form == "csv":
        assert {row["brand"] for row in table(exported)} == {"'=Acme", "Acme"}


@pytest.mark.parametrize("subject", FIRST_RELEASE)
def test_released_columns_keep_their_places_and_a_new_one_comes_last(embedded, monkeypatch, subject):
    shape = create_model("Later", __base__=SUBJECTS[subject][0], later=(int, 0))
    monkeypatch.setitem(SUBJECTS, subject, (shape, lambda *_: Page(items=[])))
    header = download(embedded.market(), f"{subject}.csv").content.decode("utf-8-sig").strip().replace('"', "")
    assert header.startswith(f"{FIRST_RELEASE[subject]},")
    assert header.endswith(",later")


@pytest.mark.slow
def test_exports_hold_what_the_lists_do_across_pages(embedded, monkeypatch):
    market, whole = embedded.market(warm_up=300).load(simulated(per_month=100)), {"from": "2026-01"}
    slices = [row["slice"] for row in market.items("/slices")]
    lists = {
        "reviews": market.items("/reviews"),
        "scores": market.items("/scores"),
        "rankings": market.items("/rankings", **whole),
        "topics": [topic for label in slices for topic in market.items("/topics", slice=label)],
        "alerts": market.items("/alerts"),
    }
    monkeypatch.setattr(limits, "PAGE_ITEMS", 30)
    for subject, items in lists.items():
        assert download(market, f"{subject}.json").json() == items != []
        rows = table(download(market, f"{subject}.csv"))
        assert [row["slice"] for row in rows] == [item["slice"] for item in items]
        columns = {name for name in rows[0] if not name.endswith(("_in_stars", "_names"))}
        assert columns == items[0].keys() - {"passages"}

    row = table(download(market, "rankings.csv", brand="aurelio"))[0]
    assert (row["brand"], float(row["score_in_stars"])) == ("Aurelio", round(3 + 2 * float(row["score"]), 2))

    wanted = {"brand": "Aurelio", "slice": "2026-02", "q": "lid"}
    assert download(market, "reviews.json", **wanted).json() == market.items("/reviews", **wanted)
    assert download(market, "scores.json", **{"from": "2026-07"}).json() == []
    assert market.call("GET", "/exports/scores.csv", brand="Nobody").status_code == 404


@pytest.mark.slow
def test_an_export_heeds_the_rivals_and_the_period_of_its_list(embedded):
    market, against = embedded.market(warm_up=300).load(simulated(per_month=100)), {"rivals": "Cinderpot"}
    assert market.get("/exports/heat-map.json", **against) == market.items("/heat-map", **against)
    assert {row["slice"] for row in market.get("/exports/topics.json", since="2026-05")} == {"2026-05", "2026-06"}
