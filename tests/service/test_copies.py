"""Each review counts once, however often and by whatever way it comes."""

from itertools import permutations

import pytest

from tests.harness import monthly, review, simulated, stars
from tests.internet import URL

LONG = "The lid came off in my bag and soaked everything that I had with me."


def counted(market):
    return {cell: row | {"copies": None} for cell, row in market.scores().items()}


def test_the_same_reviews_under_three_sources_count_once(product):
    reviews = monthly([10] * 6)
    once, thrice = product.market("once").load(reviews), product.market("thrice")
    for source, first in (("shop", 0), ("feed", 300), ("scraper", 500)):
        thrice.load([row | {"source": source} for row in reviews[first:]])
    assert (counted(thrice), thrice.items("/alerts")) == (counted(once), [])
    assert [row["copies"] for row in thrice.items("/scores")] == [0, 0, 0, 100, 100, 200]


def test_sources_match_whatever_their_case(product):
    market = product.market().load([review(id=1, source="Trustpilot")])
    assert market.post([review(id=1, source="trustpilot")])["unchanged"] == 1
    market.ok("DELETE", "/reviews/1", source="TRUSTPILOT")


@pytest.mark.slow
def test_a_pasted_text_moves_no_score_topic_or_alert(embedded):
    first = review(id="first", brand="Aurelio", posted_at="2026-06-01", rating=1, text=LONG)
    pasted = [
        first | {"id": n, "posted_at": f"2026-06-{2 + n % 20:02}", "text": LONG.upper() + "!" * n} for n in range(40)
    ]
    once, often = (embedded.market(name, warm_up=500) for name in ("once", "often"))
    often.ok("POST", "/webhooks", {"url": URL})
    once.load([*simulated(), first])
    often.load([*simulated(), *pasted, first])

    def topics(market):
        return [topic | {"id": None} for topic in market.items("/topics")]

    assert (counted(often), topics(often)) == (counted(once), topics(once))
    assert "Aurelio" not in [event["data"]["brand"] for event in embedded.wait(minutes=1)]
    assert [row["copy_of"] for row in often.items("/reviews", q="soaked everything")] == ["first"] * 40 + [None]


@pytest.mark.parametrize("text", ["Great app", "Very good app, easy to use", "很好用的软件", None])
def test_two_people_may_write_the_same_short_text(embedded, text):
    market = embedded.market().load([review(text=text), review(text=text)])
    assert market.items("/scores")[0]["reviews"] == 2


def test_the_same_long_text_counts_for_each_brand(embedded):
    market = embedded.market().load([review(text=LONG), review(text=LONG, brand="Rival")])
    assert [row["reviews"] for row in market.items("/scores")] == [1, 1]


def test_the_earliest_counts_in_any_order_and_deleting_it_promotes_the_next(product):
    twins = [review(id=n, posted_at=f"2026-0{n}-10", rating=n, text=LONG) for n in (1, 2, 3)]
    for number, order in enumerate(permutations(twins)):
        market = product.market(f"m{number}")
        for twin in order:
            market.post([twin])
        assert [row["copy_of"] for row in market.items("/reviews")] == ["1", "1", None]
    market.ok("DELETE", "/reviews/1")
    product.work()
    assert [(row["slice"], row["reviews"], row["copies"]) for row in market.items("/scores")] == [("2026-02", 1, 0)]


def test_an_edit_can_make_a_copy_and_unmake_it(product):
    market = product.market().load([review(id=1, text=LONG), review(id=2, text="Fine"), *stars("2026-05", 1, of=3)])
    for text, reviews in ((LONG, 4), ("Fine again", 5)):
        assert market.load([review(id=2, text=text)]).items("/scores")[0]["reviews"] == reviews


def test_a_retried_post_is_stored_once_and_gets_its_first_answer(product):
    def post(market, key, rating=4):
        body, headers = {"reviews": [review(rating=rating)]}, {"Idempotency-Key": key}
        return product.client.post(f"{market.path}/reviews", json=body, headers=headers)

    market, other = product.market(), product.market("other")
    assert [post(market, key).json()["created"] for key in ("a", "a", "b")] == [1, 1, 1]
    assert "another body" in post(market, "a", rating=5).json()["detail"]
    post(other, "a")
    assert (market.get()["reviews"], other.get()["reviews"]) == (2, 1)


def test_a_field_that_is_left_out_is_kept_and_null_clears_it(product):
    market = product.market().load([review(id="a  b", text="Snug", title="Good")])
    market.post([review(id="a  b", rating=1, title=None)])
    assert [(row["rating"], row["title"], row["text"]) for row in market.items("/reviews")] == [(1, None, "Snug")]
    market.ok("DELETE", "/reviews/a  b")


@pytest.mark.parametrize(("at", "reviews"), [("T10:41:07", 2), ("", 4), ("T12:00:00", 4), ("T23:59:59+05:30", 4)])
def test_short_reviews_without_ids_are_one_across_sources_only_by_their_time_of_day(embedded, at, reviews):
    market, rows = embedded.market(), [{"date": f"2026-05-10{at}", "rating": 5, "text": text} for text in ("Great", "")]
    market.imported(rows, brand="Fgio")
    market.imported(rows, brand="Figo", source="play")
    assert market.ok("POST", "/brands/Figo/aliases", {"alias": "Fgio"})["reviews"] == reviews
