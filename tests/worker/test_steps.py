"""What every step shares: backing off, showing as failed, and leaving room for other markets."""

import json
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest.mock import ANY

import pytest
from sqlalchemy import update

from service.base.work import want
from service.readings import texts
from service.readings.fits import FitCheckpoint
from service.records.markets import get_market
from tests.harness import analysable, monthly, review, simulated
from tests.internet import URL, reply
from tests.servers import wait_for
from worker.learning import memory, rounds
from worker.runners.pool import Pool
from worker.steps import STEPS

pytestmark = pytest.mark.slow

ORDER = [
    "poll",
    "backfill",
    "parse",
    "index",
    "read",
    "fit",
    "erase",
    "score",
    "announce",
    "digest",
    "deliver",
    "analyse",
]


def fail(_):
    raise ValueError("planted")


@pytest.mark.parametrize("name", STEPS)
def test_a_step_that_keeps_failing_backs_off_says_why_and_recovers(embedded, name):
    market = embedded.market(warm_up=300, analyses=["neighbours"])
    market.ok("POST", "/webhooks", {"url": URL, "events": ["brand_score", "digest"]})
    embedded.internet.answer = lambda request: reply(200, b"brand,date,rating\nFed,2026-01-05,4")
    market.ok("POST", "/feeds", {"url": "https://other.example/reviews.csv"})
    market.post(analysable()[:500] + monthly([10] * 5 + [40]) + [review(id="gone", text="Soon gone")])
    market.ok("DELETE", "/reviews/gone")
    with embedded.db.write() as session:
        want(session, "backfill", get_market(session, "m").id, embedded.now)  # as an upgrade does
        want(session, "digest", get_market(session, "m").id, embedded.now)  # a new webhook's call is not timed
    for earlier in ORDER[: ORDER.index(name)]:
        embedded.now += timedelta(minutes=1)
        embedded.run(earlier)
    embedded.now += timedelta(minutes=1)

    for pause in (5, 10, 20):
        [(_, subject)] = embedded.ready(name)
        with pytest.raises(ValueError, match="planted"):
            embedded.worker.run(replace(STEPS[name], run=fail), subject, embedded.now)
        assert embedded.ready(name, after=timedelta(seconds=pause - 1)) == []
        embedded.now += timedelta(seconds=pause)

    def shown():
        return market.get("/neighbours", brand="Aurelio") if name == "analyse" else market.get()

    assert (shown()["state"], "ValueError: planted" in shown()["detail"]) == ("failed", True)
    assert embedded.metrics().items() >= {("step_failures", "m", name): 3, ("step_seconds_count", "m", name): 3}.items()
    assert embedded.metrics()["oldest_due_seconds", "m", name] >= 35
    embedded.run("poll")
    embedded.wait(minutes=1)
    assert (shown()["state"], embedded.metrics()["step_failures", "m", name]) == ("up_to_date", 0)


def test_checkpoints_of_another_format_are_fitted_again_while_the_old_results_are_served(product):
    market = product.market(warm_up=300, topics=7).load(simulated(last="2026-04"))
    market.ok("PATCH", f"/topics/{market.topic_with('lid')['id']}", {"name": "Lid"})
    with product.db.write() as session:
        session.execute(update(FitCheckpoint).values(description=json.dumps({"format": 1})))
    memory._MEMORIES.clear()  # as after a restart
    served = market.items("/topics")
    market.post(simulated(first="2026-05"))
    product.now += timedelta(seconds=2)
    product.run("read")
    assert market.items("/topics", slice="2026-04") == served
    product.work()
    assert (market.get()["state"], market.topic_with("lid")["name"]) == ("up_to_date", "Lid")
    clean = product.market("clean", warm_up=300, topics=7).load(simulated()).scores()
    assert market.scores() == {key: row | {"dbtm_score": ANY} for key, row in clean.items()}  # its topics stayed


def test_a_fit_that_stops_after_every_batch_ends_as_one_that_never_stops(product, monkeypatch):
    monkeypatch.setattr(texts, "MOST_REVIEWS", 300)
    monkeypatch.setattr(rounds, "_TURN_SECONDS", 0)
    reviews = simulated(last="2026-07")
    whole = product.market("whole", slice="quarter", warm_up=300).load(reviews)
    market, turns = product.market(slice="quarter", warm_up=300), 0
    market.post(reviews)
    product.now += timedelta(seconds=2)
    product.worker = replace(product.worker, others_are_waiting=lambda _: True)
    while product.ready("read", "fit"):
        memory._MEMORIES.clear()  # as if another process took each turn
        product.run("read", "fit")
        turns += 1
    product.work()
    assert turns > 8
    for tail in ("/scores", "/reviews", "/topics", "/slices"):
        assert market.items(tail) == whole.items(tail)


def test_a_rebuild_keeps_each_topics_id(embedded):
    market = embedded.market(warm_up=300).load(simulated())
    before = market.items("/topics"), market.items("/reviews")
    market.ok("POST", "/rebuild")
    embedded.work()
    assert (market.items("/topics"), market.items("/reviews")) == before


@pytest.mark.parametrize("name", ["read", "score"])
def test_a_market_whose_job_never_ends_holds_up_no_other(product, name):
    product.now, stuck = datetime.now(UTC) - timedelta(minutes=1), threading.Event()
    for market in ("large", "tiny"):
        product.market(market).post([review(text="The lid leaks.")])
    product.now += timedelta(seconds=30)
    with Pool(product.worker, STEPS[name].queue, size=2) as pool:
        pool.start(replace(STEPS[name], run=lambda _: stuck.wait(120)), 1)
        pool.start(STEPS[name], 2)
        wait_for(lambda: product.ready(name) == [(name, 1)])
        stuck.set()
        wait_for(lambda: not product.ready(name))


def test_when_every_place_is_taken_a_long_fit_makes_way(embedded, monkeypatch):
    monkeypatch.setattr(rounds, "_TURN_SECONDS", 0)
    embedded.now = datetime.now(UTC) - timedelta(minutes=1)
    embedded.market("large", warm_up=300).post(simulated())
    embedded.market("tiny").post([review(text="The lid leaks.")])
    embedded.now += timedelta(seconds=30)
    with Pool(embedded.worker, "fit", size=1) as pool:
        pool.start(STEPS["read"], 1)
        pool.wait_for_room()
    assert embedded.ready("read") == [("read", 2), ("read", 1)]
