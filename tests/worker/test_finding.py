"""Problems are found and named unprompted, and stay as they were shown. The reviews are simulated."""

import pytest

from tests.harness import review, simulated
from tests.worker.test_erasing import tables_with

SPARKS = ["The plug sparks badly.", "My plug sparks every day.", "This plug sparks and is unsafe."]


def coffee(product):
    return product.market(warm_up=500).load(simulated(per_month=60))


@pytest.fixture
def market(embedded, prepared):
    return prepared(embedded, coffee)


def sparks():
    texts = [f"{SPARKS[n % 3][:-1]} {end}." for n, end in enumerate(["again", "still", "too", "here", "now", "also"])]
    return [review(id=f"x{n}", brand="Aurelio", posted_at="2026-07-10", rating=1, text=t) for n, t in enumerate(texts)]


def shown(market):
    return {(each["id"], each["name"]) for tail in ("/problems", "/topics/settings") for each in market.items(tail)}


def listed(market, **query):
    return {row["id"] for row in market.items("/reviews", **query)}


def named(market, word):
    return [each for each in market.items("/problems") if word in each["name"].lower()]


def test_the_planted_fault_comes_first_and_is_named_by_a_customers_statement(market):
    first = market.items("/problems", brand="Cinderpot", since="2026-04", slice="2026-06")[0]
    texts = [row["text"].lower() for row in market.items("/reviews", problem=first["id"])]
    assert first["topic"] == market.topic_with("lid")["id"]
    assert 2 < len(first["name"].split()) <= 12
    assert any(first["name"].lower() in text for text in texts)


def test_praise_reports_no_problem_and_no_name_holds_a_brand(market):
    passages = [each for row in market.items("/reviews") for each in row["passages"] if each["problems"]]
    assert {each["verdict"] for each in passages} - {"neutral", "request"} == {"complaint"}
    assert [named(market, brand) for brand in ("aurelio", "cinderpot", "emberly")] == [[]] * 3


def test_a_rebuild_after_a_few_more_reviews_keeps_every_id_name_and_review(market):
    before = shown(market)
    market.load(simulated("2026-07", "2026-07")[:10])
    labels = [{*row["topics"], *row["problems"]} for row in market.items("/reviews")]
    market.ok("POST", "/rebuild")
    market.product.work()
    assert shown(market) >= before
    ids = {key for key, _ in before}
    after = [{*row["topics"], *row["problems"]} for row in market.items("/reviews")]
    assert [each & ids for each in after] == labels


def test_a_handful_of_reviews_in_the_open_slice_make_a_problem(market):
    new = sparks()
    market.load(simulated("2026-07", "2026-07") + new)
    [problem] = named(market, "sparks")
    assert listed(market, problem=problem["id"]) == {row["id"] for row in new}


def test_a_name_goes_with_the_review_that_gave_it_and_a_problem_with_its_last(market):
    new = sparks()
    [problem] = named(market.load(simulated("2026-07", "2026-07") + new), "sparks")
    [source] = [row for row in new if problem["name"].lower() in row["text"].lower()]
    market.ok("DELETE", f"/reviews/{source['id']}")
    market.product.work()
    assert [each["id"] for each in named(market, "sparks")] == [problem["id"]]
    assert tables_with(market.product, problem["name"].lower()) == set()
    for row in new:
        market.call("DELETE", f"/reviews/{row['id']}")
    market.product.work()
    assert tables_with(market.product, "spark") == set()


def test_defining_a_topic_takes_nothing_from_the_others_and_a_minus_leaves_passages_out(market):
    lid = market.topic_with("lid")["id"]
    before, problems = listed(market, topic=lid), market.items("/problems")
    whole, narrow = (
        market.ok("POST", "/topics", {"name": name, "phrases": phrases})["id"]
        for name, phrases in (("Lids", ["lid"]), ("Sound lids", ["lid", "-leak"]))
    )
    market.product.work()
    assert (listed(market, topic=lid), market.items("/problems")) == (before, problems)
    passages = [each for row in market.items("/reviews", topic=whole) for each in row["passages"]]
    held = {("leak" in each["text"].lower(), narrow in each["topics"]) for each in passages if whole in each["topics"]}
    assert held == {(True, False), (False, True)}


def test_a_brand_named_like_a_word_does_not_empty_its_topic(market):
    lid = market.topic_with("lid")["id"]
    before = listed(market, topic=lid)
    market.load([review(id="one", brand="Lid", text="Fine.")]).ok("POST", "/rebuild")
    market.product.work()
    assert len(listed(market, topic=lid) & before) > 0.95 * len(before)


def test_a_sentence_makes_a_problem_of_the_passages_that_say_much_the_same(market):
    texts = "My lid rattles and rusts.", "The lid rusts.", "The spoon rusts.", "I love that this lid never rusts."
    market.load([review(id=n, rating=1 + 4 * (n == 3), text=text) for n, text in enumerate(texts)])
    made = market.ok("POST", "/problems", {"sentence": "The lid rusts"})
    market.product.work()
    assert listed(market, problem=made["id"]) == {"0", "1"}


def test_a_problem_that_waits_for_its_first_review_outlasts_a_deletion(market):
    made = market.ok("POST", "/problems", {"sentence": "Battery overheats"})
    market.ok("DELETE", f"/reviews/{simulated(per_month=60)[0]['id']}")
    market.product.work()
    market.load([review(id="hot", rating=1, text="The battery overheats.")])
    assert listed(market, problem=made["id"]) == {"hot"}
