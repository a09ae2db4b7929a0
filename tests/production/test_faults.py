"""After each fault, every review counts once, scores equal an undisturbed run's, and the alert arrives under one id."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from service.base.work import Work
from service.readings.fits import FitCheckpoint, live_fit
from service.records.markets import Market, lock_market
from tests.harness import KEY
from tests.production.live_market import assert_a_bad_release_is_told, assert_ones_own_apps_are_read, wait_for_a_poll
from tests.production.stack import FALL, HISTORY, Stack
from tests.receiver import accept
from tests.servers import Redis, throwaway_postgres, wait_for
from tests.stand_ins import entries
from worker.runners.broker import Broker
from worker.steps import STEPS

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def servers():
    with throwaway_postgres() as postgres, Redis() as redis:
        yield postgres, redis


@pytest.fixture(scope="module")
def stack(servers, tmp_path_factory):
    postgres, redis = servers
    with Stack(tmp_path_factory.mktemp("stack"), postgres.new_database("faults"), redis.url) as started:
        for name in ("worker", "scheduler", "api"):
            started.start(name)
        yield started


@contextmanager
def meanwhile(action, pause):
    stopping = threading.Event()

    def repeat():
        while not stopping.wait(pause):
            action()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(repeat)
        try:
            yield
        finally:
            stopping.set()
        running.result()


def test_a_worker_is_killed_in_a_fit_and_again_in_a_delivery(stack):
    market, answered = stack.market("killed").post(HISTORY + FALL), threading.Event()
    market.wait_for_a_fit()
    stack.kill("worker")
    assert market.get()["state"] == "working"

    stack.respond = lambda _: answered.wait(120)
    stack.start("worker")
    market.release_alerts()
    wait_for(market.calls)
    stack.kill("worker")
    stack.respond = accept
    answered.set()
    stack.start("worker")
    market.assert_unharmed()
    assert len(market.calls()) == 2


def test_three_feeds_and_a_bad_release_end_in_a_webhook_that_names_the_topic_and_the_version(stack):
    assert_a_bad_release_is_told(stack)


def test_ones_own_apps_are_read_from_both_stores(stack):
    assert_ones_own_apps_are_read(stack)


def test_a_feed_loses_and_doubles_nothing_when_its_worker_redis_and_postgres_die_during_a_page(stack, servers):
    market, services, stuck = stack.market("fed"), stack.services, threading.Event()
    services.add("steam", entries(250, datetime.now(UTC)), "7")
    services.trouble = lambda _, page: page == 2 and not stuck.is_set() and (stuck.set() or services.hang())
    new = {"kind": "steam", "url": "7", "brand": "Acme"}
    feed_id = stack.api.post("/v1/markets/fed/feeds", json=new).raise_for_status().json()["id"]
    wait_for(stuck.is_set)
    stack.kill("worker")
    for server in servers:
        server.crash()
        server.start()
    stack.start("worker")
    wait_for_a_poll(market, feed_id)
    feed = market.get(f"/feeds/{feed_id}")
    assert (market.get()["reviews"], feed["last_poll"]["created"], feed["gaps"]) == (250, 250, [])


def test_redis_is_killed_and_wiped(stack, servers):
    market = stack.market("wiped").post(HISTORY)
    market.wait_for_a_fit()
    servers[1].crash()
    market.post(FALL)
    assert stack.api.get("/readyz").status_code == 200
    wait_for(lambda: "Redis" in (market.get()["detail"] or ""))
    servers[1].start()
    market.assert_unharmed()


def test_postgres_crashes_under_ingest(stack, servers):
    market, statuses = stack.market("crashed"), []

    def post_until_acknowledged(batch):
        while (status := market.try_post(batch).status_code) != 200:
            statuses.append(status)
            time.sleep(0.1)

    reviews = HISTORY + FALL
    with ThreadPoolExecutor(3) as pool:
        posted = [
            pool.submit(post_until_acknowledged, reviews[start : start + 25]) for start in range(0, len(reviews), 25)
        ]
        posted[10].result()
        servers[0].crash()
        assert (stack.api.get("/readyz").status_code, stack.api.get("/healthz").status_code) == (503, 200)
        servers[0].start()
    assert set(statuses) == {503}
    stack.api.post("/v1/markets/crashed/rebuild").raise_for_status()  # scores from text agree after one
    market.assert_unharmed()


def test_two_workers_and_two_schedulers_share_one_market_and_every_message_is_doubled(stack, servers):
    for name in ("worker 2", "scheduler 2"):
        stack.start(name)
    # Make work until the second worker takes some, or the first could do the whole test while it starts.
    chores, log = stack.market("chores"), stack.folder / "worker 2.log"
    wait_for(lambda: chores.post([FALL[0] | {"id": str(time.time())}]) and "A step is done" in log.read_text())
    market, broker = stack.market("doubled"), Broker(servers[1].url)
    with stack.db.read() as session:
        ids = range(1, session.scalar(select(Market.id).where(Market.name == "doubled")) + 1)

    def publish_everything_twice():
        for name, step in STEPS.items():
            for row_id in [*ids] * 2:
                broker.app.send_task("brandtide.step", args=(name, row_id, time.time()), queue=step.queue)

    with broker.app, meanwhile(publish_everything_twice, pause=1):
        market.post(HISTORY + FALL).assert_unharmed()
    assert len(market.calls()) == 1
    assert [stack.stop(name) for name in ("worker 2", "scheduler 2")] == [0, 0]


def test_an_analysis_runs_on_a_queue_of_its_own(stack):
    market = stack.market("analysed").post(HISTORY)
    stack.api.patch("/v1/markets/analysed", json={"analyses": ["neighbours"]}).raise_for_status()
    assert len(wait_for(lambda: market.get("/neighbours", brand="Aurelio")["items"])) == 5


def test_a_market_whose_fit_always_crashes_fails_alone(stack):
    broken = stack.market("broken").post(HISTORY[:-110])
    broken.wait_until("up_to_date")
    with stack.db.write() as session:
        reader = live_fit(session, lock_market(session, "broken"), "reader")
        reader.checkpoints += 1  # or the worker would use the model that it has in memory
        session.get(FitCheckpoint, reader.id).arrays = b"damaged"
    broken.post(HISTORY[-110:] + FALL)
    stack.market("healthy").post(HISTORY + FALL).assert_unharmed()
    broken.wait_until("failed")
    assert broken.get("/alerts", brand="Acme")["items"]

    stack.api.post("/v1/markets/broken/rebuild").raise_for_status()
    broken.assert_unharmed()


def test_a_stream_that_never_pauses_starves_neither_the_model_nor_an_alert(stack):
    market, texts = stack.market("steady").post(HISTORY + FALL), iter(range(10**6))
    latest = FALL[0] | {"brand": "Stream", "rating": None, "text": "The lid leaks."}
    with meanwhile(lambda: market.post([latest | {"id": next(texts)}]), pause=0.2):
        wait_for(lambda: market.get("/topics")["items"] and market.calls())
    stack.api.delete("/v1/markets/steady/brands/Stream").raise_for_status()
    market.assert_unharmed()


def test_batches_that_wait_for_one_market_hold_up_no_other(stack):
    locked, free = stack.market("locked"), stack.market("free")
    with ThreadPoolExecutor(60) as pool, stack.db.write() as session:
        lock_market(session, "locked")
        waiting = [pool.submit(locked.post, [review]) for review in FALL[:60]]
        for review in FALL[:20]:
            free.post([review])
        assert not any(post.done() for post in waiting)
    assert (locked.get()["reviews"], free.get()["reviews"]) == (60, 20)


def test_sigterm_stops_each_process_cleanly_and_a_fit_that_it_cuts_short_has_not_failed(stack):
    market = stack.market("stopped").post(HISTORY + FALL)
    market.wait_for_a_fit()
    assert [stack.stop(name) for name in ("worker", "scheduler", "api")] == [0, 0, 0]
    with stack.db.read() as session:
        state = select(Work.running, Work.failures).join(Market).where(Market.name == "stopped")
        assert set(session.execute(state)) == {(False, 0)}
    for name in ("worker", "scheduler", "api"):
        stack.start(name)
    market.assert_unharmed()


def test_all_that_was_logged_is_json_without_secrets_or_review_text(stack):
    stack.market("logged").post(HISTORY + FALL).assert_unharmed()
    lines = stack.logs()
    assert {"read", "fit", "score", "announce", "deliver"} <= {line.get("step") for line in lines}
    assert [
        secret for secret in (KEY, Redis.PASSWORD, "s3cret", "whsec_", "carafe") if secret in json.dumps(lines)
    ] == []
    assert not (stack.folder / "no such home").exists()
