"""From three feeds, through a bad release, to a webhook that names its topic and its version. All is simulated."""

import random
from collections import Counter
from datetime import UTC, datetime, time, timedelta

from brandtide.simulation import QUALITY, simulate_review, simulate_reviews
from tests.production.stack import TODAY
from tests.servers import wait_for
from tests.stand_ins import LINKS, entries, entry
from tests.store_stand_ins import BUCKET, own_app, play_report

BRANDS = {"app_store": "Aurelio", "steam": "Brewlark", "trustpilot": "Dripwell"}


def wait_for_a_poll(market, feed_id):
    wait_for(lambda: market.get(f"/feeds/{feed_id}")["state"] == "up_to_date")


def assert_a_bad_release_is_told(stack):
    market, history, feeds = stack.market("live"), simulate_reviews(TODAY, months=3, per_month=70), {}
    stack.services.add("steam", entries(40, datetime.now(UTC), timedelta(seconds=1), "outage", rating=1))
    for kind, brand in BRANDS.items():
        rows = [row for row in history if row["brand"] == brand]
        days = (datetime.combine(datetime.fromisoformat(row["posted_at"]), time(), UTC) for row in rows)
        stack.services.add(kind, [entry(row["id"], next(days), row["rating"], row["text"], "5.1") for row in rows])
        added = stack.api.post("/v1/markets/live/feeds", json=LINKS[kind] | {"kind": kind, "brand": brand})
        feeds[kind] = added.raise_for_status().json()["id"]
    market.release_alerts()
    assert market.get("/alerts", brand="Brewlark", status="open")["items"]  # its outage is history

    chance, now = random.Random(2), datetime.now(UTC)
    for n, version in enumerate(["5.2"] * 40 + ["5.1"] * 20):
        rating, text = simulate_review(chance, "Aurelio", QUALITY["Aurelio"], faulty=version == "5.2")
        stack.services.add("app_store", [entry(f"new-{n}", now, rating, text, version)])
    stack.api.post(f"/v1/markets/live/feeds/{feeds['app_store']}/poll").raise_for_status()
    wait_for_a_poll(market, feeds["app_store"])
    market.release_alerts()

    [alert] = wait_for(lambda: [event["data"] for _, event in market.calls() if event["type"] == "complaints.surged"])
    [lid] = [topic for topic in market.get("/topics/settings")["items"] if "lid" in topic["cues"]]
    assert (alert["brand"], alert["drivers"][0]["name"]) == ("Aurelio", lid["name"])
    assert (alert["concentration"]["attribute"], alert["concentration"]["value"]) == ("version", "5.2")
    assert {event["data"]["brand"] for _, event in market.calls()} == {"Aurelio"}


def assert_ones_own_apps_are_read(stack):
    market, now = stack.market("own"), datetime.now(UTC)
    stack.services.reports["202401"] = play_report(entries(4, now - timedelta(days=30), name="old", text="Bad"))
    for kind, settings in (("google_play", {"bucket": BUCKET}), ("app_store_connect", {})):
        stack.services.add(kind, entries(3, now, text=f"Fine on {kind}"))
        added = stack.api.post("/v1/markets/own/feeds", json=own_app(kind, **settings)).raise_for_status()
        wait_for_a_poll(market, added.json()["id"])
    sources = Counter(review["source"] for review in market.get("/reviews")["items"])
    assert sources == {"Google Play": 7, "App Store US": 3}
