"""When the Brief is sent, about whom, and in what form."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta

import pytest
from sqlalchemy import select

from service.base.work import want
from service.outbound.webhooks import bodies
from service.outbound.webhooks.chat import slack_message, teams_message
from service.outbound.webhooks.messages import Message, Paragraph
from service.outbound.webhooks.tables import Delivery, Webhook
from service.records.imports import Import
from tests.harness import monthly, stars
from tests.internet import URL, reply
from worker.steps import STEPS, digest


def subscribed(product, format="json", timezone="UTC", brands=("Acme",), **settings):
    """It is Wednesday, 15 July."""
    market = product.market(timezone=timezone)
    market.load([row for brand in brands for row in monthly([2] * 3, of=10, brand=brand, source=brand)])
    market.ok("POST", "/webhooks", {"url": URL, "format": format, "events": ["digest"], "digest": settings})
    assert product.wait(minutes=1) == []
    return market


def sent_by(product, moment):
    events = product.wait(seconds=(datetime.fromisoformat(moment) - product.now).total_seconds())
    return [event["type"] for event in events]


def tried(market):
    market.ok("POST", "/webhooks/1/digest")
    [event] = market.product.wait(minutes=1)
    return event


@pytest.mark.parametrize(
    ("every", "ends"),
    [
        ("week", ["2026-07-20T00:00-04:00", "2026-07-27T00:00-04:00"]),
        ("month", [*(f"2026-{month:02}-01T00:00-04:00" for month in (8, 9, 10, 11)), "2026-12-01T00:00-05:00"]),
    ],
)
def test_one_goes_as_each_period_ends_in_the_markets_zone(embedded, every, ends):
    subscribed(embedded, timezone="America/New_York", every=every)
    for end in ends:
        assert sent_by(embedded, (datetime.fromisoformat(end) - timedelta(seconds=1)).isoformat()) == []
        assert sent_by(embedded, end) == [f"digest.{every}ly"]


def test_neither_a_crash_nor_two_workers_nor_a_long_stop_make_more_or_fewer_than_one(product, monkeypatch):
    market, queue = subscribed(product), digest.queue_due_digests
    product.now += timedelta(weeks=9)
    with monkeypatch.context() as patch:
        patch.setattr(digest, "queue_due_digests", lambda *given: (queue(*given), 1 / 0))
        with pytest.raises(ZeroDivisionError):
            product.work()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: product.worker.finish(STEPS["digest"], 1, product.now), range(2)))
    with product.db.write() as session:  # as if a worker had died between its commit and its record
        want(session, "digest", 1, product.now)
    assert [len(product.wait(minutes=1)), len(market.items("/webhooks/1/deliveries"))] == [1, 1]


def test_changes_of_settings_bring_no_backlog_and_no_repeat(embedded):
    market = subscribed(embedded)
    market.ok("PATCH", "", {"timezone": "Asia/Seoul"})
    assert sent_by(embedded, "2026-07-19T23:00+09:00") == []
    market.ok("PATCH", "/webhooks/1", {"name": "Boss", "digest": {"every": "week"}})
    assert sent_by(embedded, "2026-07-20T00:00+09:00") == ["digest.weekly"]
    market.ok("PATCH", "", {"timezone": "UTC"})
    assert sent_by(embedded, "2026-07-19T16:00Z") + sent_by(embedded, "2026-07-20T01:00Z") == []

    for off, on in [
        ({"enabled": False}, {"enabled": True}),
        ({"events": ["topic"]}, {"events": ["digest"]}),
        ({"digest": {"every": "month"}}, {"digest": {"every": "week"}}),
    ]:
        market.ok("PATCH", "/webhooks/1", off)
        assert embedded.wait(minutes=1) + embedded.wait(weeks=1) == []
        market.ok("PATCH", "/webhooks/1", on)
        assert [len(embedded.wait(minutes=1)), len(embedded.wait(weeks=1))] == [0, 1]


def test_a_digest_that_was_never_taken_gives_way_to_the_next(embedded):
    market = subscribed(embedded)
    embedded.internet.answer = lambda _: reply(500)
    embedded.wait(weeks=1)
    embedded.internet.answer = lambda _: reply(200)
    assert len(embedded.wait(weeks=1)) == 1
    assert [each["status"] for each in market.items("/webhooks/1/deliveries")] == ["delivered", "failed"]


def test_it_waits_for_imports_late_reviews_and_scores_and_holds_up_nothing_else(embedded):
    market = subscribed(embedded)
    market.imported(stars("2026-03", 2, of=10))
    with embedded.db.write() as session:  # as while it is being stored
        session.scalar(select(Import)).holds_alerts_until = datetime.fromisoformat("2026-07-20T09:00Z")
    assert sent_by(embedded, "2026-07-20T00:00Z") == []
    market.ok("POST", "/webhooks/1/test")
    assert sent_by(embedded, "2026-07-20T08:00Z") == ["webhook.test"]
    assert sent_by(embedded, "2026-07-20T09:00Z") == ["digest.weekly"]

    market.post(stars("2026-02", 2, of=10))
    market.ok("POST", "/webhooks/1/digest")
    assert embedded.wait(seconds=10) == []
    market.post(stars("2026-07", 2, of=10))
    embedded.deliver(timedelta(minutes=1))
    assert len(embedded.wait(seconds=10)) == 1


def test_it_waits_for_an_upgrade(embedded):
    market = subscribed(embedded)
    market.ok("POST", "/webhooks/1/digest")
    with embedded.db.write() as session:
        want(session, "backfill", 1, embedded.now)
    embedded.deliver(timedelta(minutes=1))
    assert embedded.internet.requests == []
    assert len(embedded.wait(minutes=1) + embedded.wait(minutes=1)) == 1


def test_its_brands_follow_renaming_and_merging_and_a_deleted_one_leaves_no_name(product):
    market = subscribed(product, brands=("Acme", "Bolt", "Crux", "Dune"), brand="bolt", rivals=["Crux", "Dune"])

    def chosen():
        [settings], brief = (each["digest"] for each in market.items("/webhooks")), tried(market)["data"]
        assert (brief["brand"], brief["rivals"]) == (settings["brand"] or brief["brand"], settings["rivals"])
        return settings["brand"], settings["rivals"]

    assert market.call("PATCH", "/webhooks/1", {"digest": {"rivals": ["Nobody"]}}).status_code == 422
    market.ok("PATCH", "/webhooks/1", {"digest": {"every": "month"}})
    assert chosen() == ("Bolt", ["Crux", "Dune"])
    market.ok("PATCH", "/brands/Bolt", {"name": "Zest"})
    market.ok("POST", "/brands/Zest/aliases", {"alias": "Crux"})
    assert chosen() == ("Zest", ["Dune"])
    market.ok("DELETE", "/brands/Zest")
    assert chosen() == (None, ["Dune"])
    with product.db.read() as session:
        stored = str([session.execute(select(table.__table__)).all() for table in (Webhook, Delivery)])
    assert [name for name in ("Bolt", "Crux", "Zest") if name in stored] == []


@pytest.mark.parametrize("format", ["slack", "teams"])
def test_a_chat_gets_every_sentence_of_the_brief(embedded, format):
    market = subscribed(embedded, brands=("Acme", "Bolt"))
    brief = tried(market)["data"]
    market.ok("PATCH", "/webhooks/1", {"format": format})
    shown = json.dumps(tried(market), ensure_ascii=False).replace("\N{WORD JOINER}", "")
    lines = [line["text"] for section in brief["sections"] for line in section["lines"]]
    assert lines
    assert [text for text in (brief["title"], brief["headline"], *lines) if text not in shown] == []


def test_a_market_without_reviews_says_so(embedded):
    market = subscribed(embedded, brands=())
    assert tried(market)["data"]["headline"] == "There are no reviews yet."


@pytest.mark.parametrize(("text", "count"), [("Short.", 60), ("😀" * 2000, 20)])
def test_a_long_brief_is_cut_to_the_chats_limits_and_says_so(text, count):
    message = Message("Title", [Paragraph(text)] * count)
    assert len(slack_message(message)["blocks"]) <= 50
    for body in (json.dumps(form(message), ensure_ascii=False) for form in (slack_message, teams_message)):
        assert (len(body.encode()) < 28_000, "The rest did not fit" in body) == (True, True)


def test_a_brief_that_cannot_be_written_holds_back_no_other_message_and_is_tried_again(embedded, monkeypatch):
    market = subscribed(embedded)
    with monkeypatch.context() as patch:
        patch.setattr(bodies, "write_brief", lambda *_: 1 / 0)
        market.ok("POST", "/webhooks/1/digest")
        market.ok("POST", "/webhooks/1/test")
        assert [event["type"] for event in embedded.wait(minutes=1)] == ["webhook.test"]
    [attempt] = market.items("/webhooks/1/deliveries")[1]["attempts"]
    assert "could not write" in attempt["detail"]
    assert market.get()["failing_webhooks"] == []
    assert [event["type"] for event in embedded.wait(minutes=1)] == ["digest.weekly"]


def test_a_monthly_digest_of_a_weekly_market_tells_of_the_whole_months_alerts(embedded):
    days = [str(date(2026, 3, 2) + timedelta(days=at)) for at in range(135)]
    rows = [
        row for day in days for row in stars(day, 40 if day == "2026-06-05" else 1, of=45 if day == "2026-06-05" else 5)
    ]
    market = embedded.market(slice="week").load(rows)
    market.ok("POST", "/webhooks", {"url": URL, "events": ["digest"], "digest": {"every": "month"}})
    embedded.wait(minutes=1)
    assert ["5 Jun" in json.dumps(each) for each in (market.get("/brief"), tried(market))] == [False, True]
