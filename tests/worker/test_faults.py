"""Writes, crashes and rivals in the middle of a step."""

from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta

import pytest
import torch
from sqlalchemy import update

from model.reading.reader import Reader
from service.base.database import Busy
from service.base.work import SETTLING_TIME, Work, forgive_interruptions
from service.readings import texts
from service.records.markets import get_market
from service.records.slices import stale_since
from tests.harness import review, simulated
from worker.jobs import LONGEST_WAIT
from worker.learning import publishing
from worker.steps import STEPS, score

pytestmark = pytest.mark.slow

FIRST = 1  # the first market's id


def fit_with(product, action, at=0.0, step="read"):
    """Read and fit, and do `action` once, when the step is `at` this far along."""
    pending = [action]
    watched = replace(product.worker, on_progress=lambda done, _: done >= at and pending and pending.pop()())
    for name in ("parse", "read", "fit"):
        (watched if name == step else product.worker).finish(STEPS[name], FIRST, product.now)
    assert not pending


def interrupt():
    raise KeyboardInterrupt


def fitted(product):
    return product.market(warm_up=300).load(simulated(last="2026-04"))


@pytest.fixture
def market(product):
    market = product.market(warm_up=300)
    market.post(simulated(last="2026-04"))
    return market


def results(market):
    """Leave out `dbtm_score`, since topics are found among the texts that there are at the time."""
    return {cell: row | {"dbtm_score": None} for cell, row in market.scores().items()}, market.polarities()


def test_reviews_that_arrive_during_a_fit_do_not_discard_it(product, market):
    fit_with(product, lambda: market.post(simulated(first="2026-05")))
    product.run("score")
    assert market.items("/topics")
    assert market.get()["state"] == "working"
    product.work()
    assert market.get()["state"] == "up_to_date"
    assert results(market) == results(product.market("clean", warm_up=300).load(simulated()))


def test_reviews_that_arrive_in_a_half_learned_warm_up_are_read_and_none_is_stored_twice(product, market):
    late = [row | {"id": f"late-{row['id']}", "text": f"{row['text']} Again."} for row in simulated(last="2026-01")]
    fit_with(product, lambda: market.post(late[:10]))
    product.work()
    assert market.get()["state"] == "up_to_date"
    assert None not in market.polarities().values()


@pytest.mark.parametrize("step", ["read", "fit"])
def test_a_review_edited_or_deleted_during_a_fit_keeps_no_stale_reading(product, market, step):
    edited, deleted = [row for row in simulated() if row["rating"] == 5][:2]

    def write():
        market.post([edited | {"text": "The lid leaks all over the counter. Awful."}])
        market.ok("DELETE", f"/reviews/{deleted['id']}")

    fit_with(product, write, step=step)
    product.work()
    assert market.polarities()[edited["id"]] < 0
    assert deleted["id"] not in market.polarities()


def test_a_change_of_scale_during_a_fit_misleads_it_in_nothing(product, market):
    fit_with(product, lambda: market.ok("PATCH", "", {"rating_scale": [0, 100]}))
    product.work()
    assert market.polarities() == product.market("clean", warm_up=300).load(simulated(last="2026-04")).polarities()


@pytest.mark.parametrize(("room", "state"), [(1000, "up_to_date"), (10, "working")])
def test_a_fit_that_runs_out_of_memory_goes_on_in_smaller_batches(embedded, monkeypatch, room, state):
    def unpack_if_there_is_room(given, unpack=texts.unpack_rows):
        if len(given) > room:
            raise torch.OutOfMemoryError
        return unpack(given)

    monkeypatch.setattr(texts, "MOST_REVIEWS", 3000)
    monkeypatch.setattr(texts, "unpack_rows", unpack_if_there_is_room)
    market = embedded.market(slice="quarter", warm_up=300)
    market.post(simulated(per_month=70))
    with nullcontext() if state == "up_to_date" else pytest.raises(torch.OutOfMemoryError):
        embedded.work()
    assert market.get()["state"] == state
    assert (None in market.polarities().values()) == (state == "working")


def test_scores_do_not_wait_for_a_fit_and_a_second_fit_does(product, market):
    def meanwhile():
        product.run("score")
        assert len(market.scores()) == 24
        assert market.get()["progress"] is not None
        with pytest.raises(Busy):
            product.worker.run(STEPS["fit"], FIRST, product.now)

    fit_with(product, meanwhile)


def test_a_fit_for_old_settings_is_dropped(product, market):
    fit_with(product, lambda: market.ok("PATCH", "", {"topics": 3}), step="fit")
    assert (market.items("/topics"), market.get()["state"]) == ([], "working")
    product.work()
    assert len(market.items("/topics")) == 3


def test_a_market_deleted_during_a_fit_passes_nothing_to_its_successor(product, market):
    fit_with(product, lambda: (market.ok("DELETE"), product.market()))
    assert (market.get()["state"], market.items("/topics")) == ("waiting_for_data", [])


def test_a_fit_that_another_worker_moved_on_is_not_published(product, market):
    def rival_publishes():
        with product.db.write() as session:
            session.execute(update(Work).values(runs=Work.runs + 1))

    product.work()
    market.post(simulated(first="2026-05"))
    fit_with(product, rival_publishes)
    assert set(market.polarities(slice="2026-05").values()) == {None}


@pytest.mark.parametrize(("at", "step"), [(0.0, "read"), (0.9, "read"), (0.0, "fit"), (0.9, "fit")])
def test_an_interrupted_rebuild_serves_the_old_results_and_then_finishes(product, prepared, monkeypatch, at, step):
    monkeypatch.setattr(publishing, "_REVIEWS_PER_TRANSACTION", 100)
    market = prepared(product, fitted)
    topics, undisturbed = market.items("/topics"), results(market)
    market.ok("POST", "/rebuild")
    with pytest.raises(KeyboardInterrupt):
        fit_with(product, interrupt, at, step)
    assert (market.get()["state"], market.items("/topics")) == ("working", topics)
    product.work()
    assert (market.get()["state"], results(market)) == ("up_to_date", undisturbed)


def test_a_fit_that_keeps_crashing_backs_off_and_shows_as_failed(product, market, monkeypatch):
    healthy = product.market("healthy")
    with monkeypatch.context() as patch:
        patch.setattr(Reader, "fit", lambda *_: 1 / 0)
        for state, pause in (("working", 5), ("working", 10), ("failed", 20)):
            with pytest.raises(ZeroDivisionError):
                product.worker.finish(STEPS["read"], FIRST, product.now)
            assert market.get()["state"] == state
            assert product.ready("read", "fit", after=timedelta(seconds=pause - 1)) == []
        assert "ZeroDivisionError" in market.get()["detail"]
        assert healthy.load([review(text="Fine")]).scores()
        assert market.scores()
    product.work(wait=timedelta(seconds=20))
    assert market.get()["state"] == "up_to_date"


@pytest.mark.parametrize(("restarted", "state"), [(False, "failed"), (True, "working")])
def test_a_workers_death_is_a_failure_and_a_restart_is_not(product, market, restarted, state):
    for _ in range(3):
        with product.db.write() as session:
            session.execute(update(Work).values(running=True))  # as a killed process leaves it
            if restarted:
                forgive_interruptions(session)
        with pytest.raises(KeyboardInterrupt):
            fit_with(product, interrupt)
    assert market.get()["state"] == state


def test_one_more_review_is_read_at_once_and_a_load_is_left_to_settle(embedded):
    market = embedded.market().load(simulated())
    market.post([review(id="one", text="The lid leaks")])
    assert embedded.ready("read")
    embedded.work()
    market.post([review(id=n, text=f"The lid leaks on day {n}") for n in range(50)])
    assert not embedded.ready("read")


@pytest.mark.parametrize("comes_first", [True, False])
def test_a_review_that_comes_with_an_edit_of_topics_is_scored(product, prepared, comes_first):
    market, late = prepared(product, fitted), review(brand="Latecomer", text=None, posted_at="2026-02-10")
    changes = [lambda: market.post([late]), lambda: market.ok("POST", "/topics", {"name": "Lid", "phrases": ["lid"]})]
    for change in changes if comes_first else reversed(changes):
        change()
        product.run("fit")
    product.work()
    assert market.scores()["2026-02", "Latecomer"]["reviews"] == 1
    assert next(each["reviews"] for each in market.items("/topics", slice="2026-02") if each["name"] == "Lid") > 0


def test_an_edit_of_topics_sums_no_rating_again(product, prepared):
    market = prepared(product, fitted)
    market.ok("POST", "/topics", {"name": "Lid", "phrases": ["lid"]})
    product.run("fit")
    with product.db.read() as session:
        done = session.get_one(Work, ("score", FIRST)).done
        stale, relabelled = stale_since(session, get_market(session, "m"), done)
    assert stale
    assert relabelled == stale.keys()


def test_a_burst_settles_but_a_steady_stream_does_not_starve(product):
    market, began = product.market(), product.now
    while not product.ready("read"):
        market.post([review(text="Fine")])
        product.now += SETTLING_TIME / 2
    assert product.now - began == LONGEST_WAIT


@pytest.mark.parametrize(
    "write",
    [
        lambda market: market.post([review(rating=1)]),
        lambda market: market.ok("DELETE", "/brands/Other"),
        lambda market: market.ok("POST", "/brands/Acme/aliases", {"alias": "Other"}),
        lambda market: market.ok("PATCH", "", {"slice": "year"}),
    ],
    ids=["post", "delete", "merge", "recut"],
)
def test_a_write_during_scoring_is_not_lost(product, monkeypatch, write):
    reviews, recompute = [review(), review(brand="Other")], score.work_out
    market = product.market()
    market.post(reviews)
    with monkeypatch.context() as patch:
        patch.setattr(score, "work_out", lambda *given: (recompute(*given), write(market))[0])
        product.run("score")
    assert market.get()["state"] == "working"

    clean = product.market("clean").load(reviews)
    write(clean)
    product.work()
    assert market.scores() == clean.scores()
