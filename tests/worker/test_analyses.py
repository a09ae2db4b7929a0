from datetime import timedelta
from statistics import fmean

import pytest
from sqlalchemy import func, select

from service.results.analyses.tags import PhraseSet, PhraseUse
from tests.harness import analysable, review
from worker.analyses import neighbours, outcomes, tags
from worker.steps import STEPS

ALL = ["neighbours", "outcomes", "tags"]
LATER = timedelta(minutes=10)


def tagged(product):
    return product.market(analyses=["tags"], warm_up=300).load(analysable())


@pytest.mark.slow
def test_all_three_run_after_the_main_results_and_agree_with_the_reviews(product):
    market = product.market(analyses=ALL, warm_up=300)
    market.post(analysable())
    assert (product.ready("analyse"), market.get("/outcomes")["state"]) == ([], "working")
    product.work()

    assert market.call("GET", "/tags", brand="Aurelio", product="Cinderpot Mini").status_code == 404
    found = market.items("/tags", product="Cinderpot Mini")
    assert len(found) > 3
    for tag in found:
        behind = market.items("/reviews", product="Cinderpot Mini", tag=tag["phrase"].title())
        assert tag["reviews"] == len(behind)
        words = tag["phrase"].split()
        said = [
            [each["polarity"] for each in row["passages"] if all(word in each["text"].lower() for word in words)]
            for row in behind
        ]
        assert fmean(map(min, said)) - 1e-3 < tag["sentiment"] < fmean(map(max, said)) + 1e-3

    refunds = market.items("/outcomes", response="refund")
    assert ("lid" in refunds[-1]["words"], refunds[-1]["low"] > 0) == (True, True)
    assert refunds[0]["held_out_error"] < refunds[0]["error_of_the_mean"] / 2
    assert {theme["response"] for theme in market.items("/outcomes")} == {"rating", "refund"}

    nearest = market.items("/neighbours", product="Cinderpot Mini")
    assert (nearest[0]["product"], nearest[0]["brand"]) == ("Cinderpot Max", "Cinderpot")
    assert [each["distance"] for each in nearest] == sorted(each["distance"] for each in nearest)
    rivals = {each["brand"]: each["score_gap"] for each in market.items("/neighbours", brand="aurelio")}
    assert (len(rivals), "Aurelio" in rivals, rivals["Foamstone"] < -0.4) == (5, False, True)


@pytest.mark.slow
def test_marks_work_at_once_and_outlive_a_rebuild_and_deleted_reviews_leave_tags(product, prepared):
    def counts():
        return {tag["phrase"]: tag["reviews"] for tag in market.items("/tags", brand="Aurelio")}

    market = prepared(product, tagged)
    (first, _), (second, reviews), *_ = counts().items()
    market.ok("DELETE", f"/reviews/{market.items('/reviews', brand='Aurelio', tag=second)[0]['id']}")
    assert counts().get(second, reviews - 1) == reviews - 1
    market.ok("POST", "/tags/marks", {"phrase": first.upper(), "mark": "generic"})
    assert first not in counts()

    market.ok("POST", "/rebuild")
    product.work(LATER)
    assert (market.get("/tags")["state"], first in counts(), len(counts()) > 3) == ("up_to_date", False, True)
    assert market.items("/tags/marks") == [{"phrase": first, "mark": "generic"}]
    market.ok("POST", "/tags/marks", {"phrase": first, "mark": None})
    assert first in counts()


@pytest.mark.slow
def test_one_that_fails_says_so_harms_nothing_and_is_tried_again(embedded, monkeypatch):
    market = embedded.market(warm_up=300).load(analysable())
    assert (market.get("/outcomes")["state"], market.ok("PATCH", "", {"analyses": ALL})["state"]) == (
        None,
        "up_to_date",
    )
    with monkeypatch.context() as patch:
        patch.setattr(outcomes, "explain", lambda *_: 1 / 0)
        failures = 0
        for _, analysis_id in embedded.ready("analyse"):
            try:
                embedded.worker.run(STEPS["analyse"], analysis_id, embedded.now)
            except ZeroDivisionError:
                failures += 1
    assert (failures, embedded.ready("analyse")) == (1, [])
    assert "ZeroDivisionError" in market.get("/outcomes")["detail"]
    assert [market.get(tail)["state"] for tail in ("", "/tags", "/outcomes")] == ["up_to_date", "up_to_date", "failed"]
    embedded.work(LATER)
    assert market.get("/outcomes")["state"] == "up_to_date"


@pytest.mark.slow
def test_only_the_served_tags_stay_stored_even_after_a_run_that_died(product, prepared, monkeypatch):
    def stored():
        with product.db.read() as session:
            return [session.scalar(select(func.count()).select_from(table)) for table in (PhraseSet, PhraseUse)]

    def store_and_die(*arguments, **options):
        add_category(*arguments, **options)
        raise MemoryError

    market, add_category = prepared(product, tagged), tags._Store.add_category
    (_, uses), served = stored(), market.items("/tags")
    market.ok("POST", "/rebuild")
    with monkeypatch.context() as patch:
        patch.setattr(tags._Store, "add_category", store_and_die)
        for _ in range(2):
            with pytest.raises(MemoryError):
                product.work(LATER)
    assert (stored(), market.items("/tags")) == ([2, 2 * uses], served)
    product.work(LATER)
    assert stored() == [1, uses]


def test_deleted_and_merged_brands_and_their_products_leave_neighbours_at_once(product):
    market = product.market(analyses=["neighbours"], warm_up=300).load(analysable())
    brands, products = (
        [each[kind] for each in market.items("/neighbours", **{kind: name})]
        for kind, name in (("brand", "Aurelio"), ("product", "Aurelio Mini"))
    )
    deleted = next(name.split()[0] for name in products if "Aurelio" not in name)
    merged, main, *_ = (name for name in brands if name != deleted)
    market.ok("DELETE", f"/brands/{deleted}")
    market.ok("POST", f"/brands/{main}/aliases", {"alias": merged})
    assert {each["brand"] for each in market.items("/neighbours", brand="Aurelio")} == {*brands} - {deleted, merged}
    remaining = [each["product"] for each in market.items("/neighbours", product="Aurelio Mini")]
    assert remaining == [name for name in products if deleted not in name]
    assert [market.call("GET", tail, product="Aurelio Mni").status_code for tail in ("/tags", "/neighbours")] == [
        404
    ] * 2


@pytest.mark.slow
def test_a_stray_metric_holds_up_no_other_and_a_misspelt_one_is_named_as_such(embedded):
    market = embedded.market(analyses=["outcomes"], warm_up=300).load(analysable())
    assert "nor one of" in market.get("/outcomes", response="refnd")["detail"]
    market.post([review(text="The lid leaks.", metrics={"tip": 1})])
    embedded.work(LATER)
    states = [market.get("/outcomes", **query)["state"] for query in ({}, {"response": "rating"}, {"response": "tip"})]
    assert states == ["up_to_date", "up_to_date", "waiting_for_data"]
    assert "tip: It needs" in market.get("/outcomes")["detail"]


def test_a_stream_that_never_pauses_does_not_starve_them(embedded):
    market, due = embedded.market(analyses=["tags"]), []
    market.post([review(text="The lid leaks.")])
    for _ in range(3):
        embedded.now += timedelta(minutes=2)
        embedded.run("read", "fit")
        market.post([review(text="The lid leaks.")])
        due.append(len(embedded.ready("analyse")))
    assert due == [0, 0, 1]


def test_one_that_is_turned_off_while_it_runs_leaves_nothing(embedded, monkeypatch):
    def turn_off_meanwhile(texts):
        market.ok("PATCH", "", {"analyses": []})
        return find(texts)

    market, find = embedded.market(analyses=["neighbours"], warm_up=300), neighbours._neighbourhoods
    monkeypatch.setattr(neighbours, "_neighbourhoods", turn_off_meanwhile)
    assert market.load(analysable()).items("/neighbours", brand="Aurelio") == market.get()["analyses"] == []


@pytest.mark.parametrize("reviews", [[review()], [review(text="The lid leaks.", metrics={"refund": 1})]])
def test_with_too_little_each_says_what_it_needs(product, reviews):
    market = product.market(analyses=ALL).load(reviews)
    for name in ALL:
        found = market.get(f"/{name}", brand="Acme")
        assert (found["items"], found["state"], "need" in found["detail"]) == ([], "waiting_for_data", True)


def test_metrics_are_checked_stored_and_updated(product):
    market = product.market()
    bad = [{"refund": "much"}, {"refund": float("nan")}, {"rating": 1}, {"refund": True}, [1], {'a"b': 1}]
    assert len(market.post([review(metrics=metrics) for metrics in bad])["rejected"]) == len(bad)
    receipts = [market.post([review(id="1", metrics={"refund": refund, "days": None})]) for refund in (12.5, 12.5, 3)]
    assert [(each["created"], each["unchanged"], each["updated"]) for each in receipts] == [
        (1, 0, 0),
        (0, 1, 0),
        (0, 0, 1),
    ]
    assert market.items("/reviews")[0]["metrics"] == {"refund": 3}
