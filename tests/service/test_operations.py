import json
import logging
import sys
from datetime import timedelta

import pytest
from sqlalchemy import text

from service.base.heartbeats import beat
from service.base.logs import JsonLines
from tests.harness import monthly, review, simulated
from tests.internet import URL


def test_metrics_follow_ingest_waiting_work_fits_and_deliveries(product):
    market, reviews = product.market(), simulated(last="2026-02") + monthly([10] * 5 + [40])
    market.ok("POST", "/webhooks", {"url": URL})
    for _ in range(2):
        market.post(reviews)
        product.now += timedelta(seconds=45)
    waiting = {("oldest_due_seconds", "m", "fit"): 90, ("oldest_due_seconds", "m", "score"): 90}
    assert (
        product.metrics().items()
        >= (waiting | {("reviews_ingested_total", "m"): len(reviews), ("role_up", "fit"): 0}).items()
    )

    product.wait(seconds=1)
    product.wait(minutes=1)
    done = dict.fromkeys(waiting, 0) | {("step_seconds_count", "m", "fit"): 1, ("deliveries", "m", "delivered"): 1}
    assert product.metrics().items() >= done.items()
    assert product.metrics()["step_seconds_sum", "m", "fit"] > 0
    assert product.client.get("/metrics", headers={"Authorization": ""}).status_code == 401


@pytest.mark.parametrize(
    ("alive", "detail"),
    [
        ((), "as scheduler or light or fit."),
        (("scheduler", "light"), "as fit."),
        (("fit", "light"), "as scheduler."),
        (("scheduler", "fit", "light"), "Reviews are being read"),
    ],
)
def test_a_market_says_when_work_is_due_and_nobody_is_there_to_do_it(product, alive, detail):
    market = product.market()
    market.post([review(text="The lid leaks.")])
    beat(product.db, ("scheduler", "fit", "light"), product.now - timedelta(seconds=21))
    beat(product.db, alive, product.now)
    assert (market.get()["state"], detail in market.get()["detail"]) == ("working", True)


def test_a_process_is_not_ready_once_a_newer_one_has_migrated(product):
    product.client.headers.clear()
    assert product.client.get("/readyz").status_code == 200
    with product.db.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    assert product.client.get("/readyz").status_code == 503


def test_a_logged_error_keeps_its_place_and_kind_but_not_what_it_failed_on():
    try:
        {}["the lid leaks"]
    except KeyError:
        record = logging.LogRecord("worker", logging.ERROR, "", 0, "A step failed.", (), sys.exc_info())
    line = JsonLines().format(record)
    assert (json.loads(line)["error"], __file__ in line, "leaks" in line) == ("KeyError", True, False)
