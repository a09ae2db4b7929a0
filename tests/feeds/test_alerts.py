"""Webhooks hear of what happens while a feed watches, and of nothing that its history, gaps or delays make up."""

from datetime import datetime, timedelta

import pytest
from sqlalchemy import select

from service.records.alerts import Alert
from service.records.feeds import Gap
from tests.harness import NOW, as_csv, review, simulated
from tests.internet import URL
from tests.stand_ins import LINKS, entry, next_turn, poll, send

DAY = timedelta(days=1)


def day(at, complaints, others=0):
    ratings = [1] * complaints + [5] * others
    return [entry(f"{at:%F-%H}-{n}", at - timedelta(seconds=n), rating) for n, rating in enumerate(ratings)]


def days(until, count, complaints, others=0):
    return [each for ago in range(count) for each in day(until - ago * DAY, complaints, others)]


def rows(brand, reviews):
    return [{"brand": brand, "date": each["at"].isoformat(), "rating": each["rating"]} for each in reviews]


def watched(product, services, history, kind="steam", **settings):
    market = product.market(**settings)
    market.ok("POST", "/webhooks", {"url": URL})
    services.add(kind, history)
    market.ok("POST", "/feeds", LINKS[kind])
    poll(product)
    return market


def told(product):
    return [event["type"] for _ in range(2) for event in product.wait(minutes=1)]


def kinds(market):
    return {alert["kind"] for alert in market.items("/alerts", status="open")}


@pytest.mark.slow
def test_trouble_in_history_is_listed_but_never_sent_and_new_trouble_is(embedded, services):
    market = watched(embedded, services, [*days(NOW - DAY, 75, 1, 3), *day(NOW, 60)])
    assert (kinds(market), told(embedded)) == ({"score", "surge"}, [])
    services.add("steam", day(embedded.now + DAY / 24, 2, 1))
    poll(embedded)
    embedded.now += 4 * DAY
    assert told(embedded) == []
    services.add("steam", [*days(embedded.now - DAY, 3, 1, 3), *day(embedded.now, 80)])
    poll(embedded)
    assert told(embedded) == ["complaints.surged"]


def test_a_countrys_first_review_does_not_turn_an_outage_into_history(embedded, services):
    market = watched(embedded, services, days(NOW - DAY, 16, 3), "app_store", alerts={"kinds": ["surge"]})
    services.add("app_store", [], "1/is")
    market.ok("PATCH", "/feeds/1", {"countries": ["US", "IS"]})
    services.add("app_store", day(NOW, 40))
    services.add("app_store", [entry("first", NOW, 1)], "1/is")
    poll(embedded)
    assert told(embedded) == ["complaints.surged"]


@pytest.mark.slow
def test_a_surge_in_one_of_an_apps_countries_names_it(embedded, services):
    market = watched(embedded, services, days(NOW - DAY, 30, 1, 5), "app_store", alerts={"kinds": ["surge"]})
    services.add("app_store", [each | {"id": f"de-{each['id']}"} for each in days(NOW, 31, 1, 5)], "1/de")
    market.ok("PATCH", "/feeds/1", {"countries": ["US", "DE"]})
    poll(embedded)
    embedded.work()
    services.add("app_store", day(NOW, 40, 5))
    poll(embedded)
    embedded.work()
    [surge] = market.items("/alerts", kind="surge")
    assert (surge["concentration"] or {}).items() >= {"attribute": "country", "value": "US"}.items()


def test_a_files_history_is_not_sent_nor_that_of_a_brand_which_it_gains(embedded, services):
    market, troubled = embedded.market(), [*days(NOW - DAY, 30, 1, 3), *day(NOW, 60)]
    market.ok("POST", "/webhooks", {"url": URL, "events": ["complaints"]})
    market.ok("POST", "/feeds", {"url": f"{services.url}/file"})
    file = rows("Acme", troubled) + rows("Bolt", days(NOW - DAY, 30, 1, 3))
    for more in ([], rows("Cove", troubled) + rows("Bolt", day(NOW, 60))):
        services.files["/file"] = as_csv(file + more)
        poll(embedded)
    embedded.work()
    assert len(market.items("/alerts", kind="surge")) == 3
    assert [event["data"]["brand"] for event in embedded.wait(minutes=1)] == ["Bolt"]


@pytest.mark.slow
def test_a_new_review_waits_until_the_topics_of_history_are_found(embedded, services):
    reviews = [row for row in simulated(last="2026-07", per_month=110) if row["brand"] == "Aurelio"]
    for row in [row for row in reviews if row["posted_at"] >= "2026-07"][::3]:
        row |= {"rating": 1, "text": f"A hacker stole my password, awful. {row['id']}"}
    market = embedded.market(warm_up=300, alerts={"kinds": ["topic"]})
    market.ok("POST", "/webhooks", {"url": URL})
    market.ok("POST", "/topics", {"name": "Breach", "phrases": ["hacker"]})
    times = (datetime.fromisoformat(row["posted_at"]).replace(tzinfo=NOW.tzinfo) for row in reviews)
    services.add("trustpilot", [entry(row["id"], min(next(times), NOW), row["rating"], row["text"]) for row in reviews])
    market.ok("POST", "/feeds", LINKS["trustpilot"])
    while not market.get("/feeds/1")["last_poll"]:
        next_turn(embedded)
    services.add("trustpilot", [entry("new", embedded.now)])
    market.ok("POST", "/feeds/1/poll")
    for _ in range(3):
        next_turn(embedded)
    poll_is_waiting = market.get("/feeds/1")["poll"] is None
    embedded.work()
    poll(embedded)
    assert (poll_is_waiting, market.get("/feeds/1")["last_poll"]["created"]) == (True, 1)
    assert ("topic" in kinds(market), told(embedded)) == (True, [])


@pytest.mark.slow
@pytest.mark.parametrize("is_known", [True, False])
def test_the_days_of_a_gap_do_not_pass_for_quiet_ones(embedded, services, is_known):
    market = watched(embedded, services, days(NOW, 16, 6), "app_store")
    embedded.now += 60 * DAY
    # A mailing fills the window, and the usual complaints go on.
    services.add("app_store", [*days(embedded.now - 2 * DAY, 57, 6), *day(embedded.now - DAY, 0, 510)])
    poll(embedded)
    assert len(market.get("/feeds/1")["gaps"]) == 1
    if not is_known:  # which shows that the gap alone would raise it
        with embedded.db.write() as session:
            session.delete(session.get(Gap, 1))
    embedded.now += 4 * DAY
    services.add("app_store", days(embedded.now, 5, 6))
    poll(embedded)
    assert ("complaints.surged" in told(embedded)) != is_known


def test_catching_up_sends_nothing_though_the_steps_run_between_its_pages(embedded, services):
    market = watched(embedded, services, days(NOW, 20, 8, 1))
    embedded.now += 50 * DAY
    services.add("steam", days(embedded.now, 50, 8, 1))
    events = []
    for _ in range(8):
        next_turn(embedded)
        events += told(embedded)
    assert (market.get()["reviews"], events, market.items("/alerts")) == (70 * 9, [], [])


def test_a_surge_is_not_said_to_be_over_while_its_feed_fails(embedded, services):
    watched(embedded, services, days(NOW - DAY, 20, 3), alerts={"kinds": ["surge"]})
    services.add("steam", day(NOW, 40))
    poll(embedded)
    assert told(embedded) == ["complaints.surged"]
    services.trouble = lambda handler, _: not send(handler, status=500)
    poll(embedded)
    embedded.now += 4 * DAY
    assert told(embedded) == []
    services.trouble = lambda *_: False
    services.add("steam", days(embedded.now, 4, 40))
    poll(embedded)
    assert told(embedded) == []


def test_nor_while_a_file_that_holds_its_brand_fails(embedded, services):
    market, usual = embedded.market(alerts={"kinds": ["surge"]}), days(NOW - DAY, 20, 3)
    market.ok("POST", "/webhooks", {"url": URL})
    market.ok("POST", "/feeds", {"url": f"{services.url}/file"})
    for reviews in (usual, usual + day(NOW, 40)):
        services.files["/file"] = as_csv(rows("Acme", reviews))
        poll(embedded)
    assert told(embedded) == ["complaints.surged"]
    services.files["/file"] = "<h1>Bad gateway</h1>"
    poll(embedded)
    embedded.now += 4 * DAY
    market.load([review(brand="Bolt", posted_at=embedded.now.isoformat())])
    assert (told(embedded), [each["status"] for each in market.items("/alerts")]) == ([], ["recovered"])


def test_a_poll_that_hangs_holds_up_no_alert(embedded, services):
    def while_it_hangs(*_):
        market.post([review(id=str(n), brand="Acme", posted_at=NOW.isoformat(), rating=1) for n in range(40)])
        for step in ("score", "announce") * 2:
            embedded.now += timedelta(seconds=70)
            embedded.run(step)
        with embedded.db.read() as session:
            queued.extend(session.scalars(select(Alert.told)))

    market, queued = embedded.market(alerts={"kinds": ["surge"]}), []
    market.load([review(id=each["id"], posted_at=each["at"].isoformat(), rating=1) for each in days(NOW - DAY, 20, 3)])
    market.ok("POST", "/feeds", LINKS["steam"])
    services.trouble = while_it_hangs
    next_turn(embedded)
    assert queued == ["open"]
