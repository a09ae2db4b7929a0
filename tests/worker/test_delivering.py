"""Signatures, retries and the log, with a fake resolver and transport."""

import json
import logging
from datetime import UTC, datetime, timedelta

import httpx2
import pytest
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from service.base.guarded_http import paused_until
from tests.harness import NOW, monthly, stars
from tests.internet import PUBLIC, URL, reply
from worker.steps.deliver import LEASE


class Hook:
    def __init__(self, product, url=URL, **fields):
        self.product, self.market = product, product.market()
        self.secret = self.market.ok("POST", "/webhooks", {"url": url, **fields})["secret"]
        self.requests = product.internet.requests

    def answer(self, *status, **headers):
        self.product.internet.answer = lambda _: reply(*status, **headers)

    def test(self):
        queued = self.market.ok("POST", "/webhooks/1/test")
        self.product.deliver()
        return queued

    def log(self):
        return self.market.items("/webhooks/1/deliveries")


@pytest.fixture
def hook(product):
    return Hook(product)


def verifies(secret, request):
    try:
        return Verifier(secret).verify(request.content, dict(request.headers)) is not None
    except WebhookVerificationError:
        return False


def test_the_makers_verifier_accepts_each_secret_for_as_long_as_it_should(product, hook):
    product.now = datetime.now(UTC)  # the verifier reads the real clock
    queued = hook.test()
    assert json.loads(hook.requests[0].content) == {
        "type": "webhook.test",
        "timestamp": queued["created_at"],
        "data": {"market": "m"},
    }

    product.now -= timedelta(hours=24, seconds=-30)
    new = hook.market.ok("POST", "/webhooks/1/rotate-secret")["secret"]
    for wait in (timedelta(hours=24, seconds=-30), timedelta(minutes=1)):
        product.now += wait
        hook.test()
    assert [(verifies(hook.secret, sent), verifies(new, sent)) for sent in hook.requests] == [
        (True, False),
        (True, True),
        (False, True),
    ]


def test_retries_back_off_over_about_three_days_under_one_id_and_can_be_begun_again(product, hook):
    hook.answer(503, b"down for\0 repairs" + b"!" * 1000)
    queued = hook.test()
    while due := hook.log()[0]["next_attempt_at"]:
        product.deliver(datetime.fromisoformat(due) - product.now - timedelta(seconds=1))
        assert hook.log()[0]["next_attempt_at"] == due
        product.deliver(timedelta(seconds=1))
    [delivery] = hook.log()
    times = [datetime.fromisoformat(attempt["at"]) - NOW for attempt in delivery["attempts"]]
    assert 4 <= (times[1] - times[0]).total_seconds() <= 8
    assert (delivery["status"], len(times), 2.5 <= times[-1] / timedelta(days=1) <= 3.5) == ("failed", 11, True)
    assert delivery["attempts"][0]["detail"] == "down for  repairs".ljust(300, "!")

    [disabled] = hook.market.get()["failing_webhooks"]
    assert (disabled["enabled"], disabled["detail"].startswith("It has taken no message since")) == (False, True)

    hook.answer(204)
    hook.market.ok("PATCH", "/webhooks/1", {"enabled": True})
    hook.market.ok("POST", f"/webhooks/1/deliveries/{queued['id']}/redeliver")
    product.deliver()
    assert (hook.log()[0]["status"], hook.log()[0]["attempts"][-1]["status_code"]) == ("delivered", 204)
    assert [request.headers["webhook-id"] for request in hook.requests] == [queued["id"]] * 12


def test_retry_after_pauses_every_call_to_that_receiver(product, hook):
    hook.answer(429, retry_after="600")
    hook.test()
    hook.answer(200)
    hook.test()
    assert [len(product.wait(seconds=seconds)) for seconds in (599, 10)] == [0, 2]


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("Wed, 15 Jul 2026 12:02:00 GMT", 120),
        ("9" * 40, 86400),
        ("Thu, 01 Jan 1970 00:00:00 GMT", 0),
        ("-5", None),
        ("soon", None),
        ("9" * 5000, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_any_retry_after_is_read_safely(header, seconds):
    assert paused_until(header, NOW) == (None if seconds is None else NOW + timedelta(seconds=seconds))


def test_gone_disables_a_webhook_until_it_is_enabled_again(product, hook):
    hook.answer(410)
    hook.test()
    assert (
        hook.market.items("/webhooks")[0].items()
        >= {"enabled": False, "detail": "The receiver answered 410 Gone."}.items()
    )
    assert hook.market.call("POST", "/webhooks/1/test").status_code == 409
    hook.market.load(monthly([10] * 5 + [40]))
    assert product.wait(days=1) == []

    hook.answer(200)
    hook.market.ok("PATCH", "/webhooks/1", {"enabled": True})
    hook.test()
    assert [delivery["status"] for delivery in hook.log()] == ["delivered", "failed"]


TEAMS_ERROR = b"Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error %d with Id 1"


@pytest.mark.parametrize(
    ("format", "answer", "status", "enabled", "detail"),
    [
        ("slack", (200, b"ok"), "delivered", True, None),
        ("slack", (403, b"action_prohibited"), "failed", False, "Slack answered 403 Forbidden (action_prohibited)."),
        ("slack", (404, URL.encode()), "failed", False, "Slack answered 404 Not Found."),
        ("slack", (400, b"invalid_payload"), "failed", True, "Slack answered 400 Bad Request."),
        ("slack", (500, b"rollup_error"), "pending", True, "Slack answered 500 Internal Server Error."),
        ("teams", (202,), "delivered", True, None),
        ("teams", (200, b"1"), "delivered", True, None),
        ("teams", (200, TEAMS_ERROR % 429), "pending", True, "Teams answered 429 Too Many Requests."),
        ("teams", (200, TEAMS_ERROR % 404), "failed", False, "Teams answered 404 Not Found."),
        ("teams", (200, b"Webhook message delivery failed"), "pending", True, "could not deliver"),
        ("teams", (400, b'{"error":{"code":"WorkflowTriggerIsNotEnabled"}}'), "failed", False, "IsNotEnabled"),
        ("json", (200, TEAMS_ERROR % 429), "delivered", True, None),
        ("json", (404, b"no_service"), "pending", True, "The receiver answered 404 Not Found."),
        ("json", (599,), "pending", True, "The receiver answered 599."),
    ],
    ids=lambda value: str(value)[:24],
)
def test_an_answer_is_read_as_its_sender_means_it(embedded, format, answer, status, enabled, detail):
    hook = Hook(embedded, format=format)
    hook.answer(*answer)
    hook.test()
    [webhook], market = hook.market.items("/webhooks"), hook.market.get()
    assert (hook.log()[0]["status"], webhook["enabled"]) == (status, enabled)
    assert [(each["enabled"], detail in each["detail"]) for each in market["failing_webhooks"]] == (
        [(enabled, True)] if detail else []
    )
    assert (detail or "") in market["detail"]
    assert "s3cret" not in json.dumps(market)


@pytest.mark.parametrize("status", [429, 502, 504])
def test_an_overloaded_receiver_gets_ever_fewer_calls_however_much_is_queued(embedded, status):
    hook = Hook(embedded)
    hook.answer(status)
    for _ in range(3):
        hook.test()
    assert [len(hook.requests), *(len(embedded.wait(seconds=seconds)) for seconds in (10, 30, 40))] == [1, 1, 0, 1]


def test_a_failure_shows_on_the_market_until_it_is_mended_or_turned_off(product):
    hook = Hook(product, name="Care team")
    product.internet.names["hooks.example"] = ["10.0.0.1"]
    hook.test()
    market = hook.market.get()
    assert market["detail"].endswith("Webhook “Care team” is failing: The receiver could not be reached.")
    assert [(each["id"], each["name"]) for each in market["failing_webhooks"]] == [(1, "Care team")]

    product.internet.names["hooks.example"] = [PUBLIC]
    product.wait(seconds=10)
    assert hook.market.get()["failing_webhooks"] == []

    hook.answer(410)
    hook.test()
    assert "was disabled" in hook.market.get()["detail"]
    hook.market.ok("PATCH", "/webhooks/1", {"enabled": False})
    assert hook.market.get()["failing_webhooks"] == []


def test_failures_that_are_days_apart_disable_nothing(embedded):
    hook = Hook(embedded, format="slack")
    for status in (400, 500):
        hook.answer(status)
        embedded.wait(days=7)
        hook.test()
    assert hook.market.items("/webhooks")[0]["enabled"]


def test_an_alert_goes_to_those_that_ask_for_it_and_its_ending_to_those_that_got_it(product, hook):
    market = hook.market
    market.ok("POST", "/webhooks", {"url": URL, "events": ["topic"]})
    market.ok("POST", "/webhooks/2/test")
    market.load(monthly([10] * 5 + [40]))
    product.wait(minutes=1)
    market.ok("PATCH", "/webhooks/1", {"events": ["topic"]})
    market.ok("PATCH", "/webhooks/2", {"events": ["brand_score"]})
    market.load(stars("2026-06", 10))
    product.wait(minutes=1)
    assert [[each["type"] for each in market.items(f"/webhooks/{id}/deliveries")] for id in (1, 2)] == [
        ["brand_score.withdrawn", "brand_score.shifted"],
        ["webhook.test"],
    ]


def test_an_ending_never_overtakes_its_alert(product, hook):
    hook.answer(500)
    hook.market.load(monthly([10] * 5 + [40]))
    product.wait(minutes=1)
    hook.market.load(stars("2026-06", 10))
    assert [event["type"] for event in product.wait(minutes=1)] == ["brand_score.shifted"]
    hook.answer(200)
    assert [event["type"] for event in product.wait(minutes=5)] == ["brand_score.shifted", "brand_score.withdrawn"]


def test_a_worker_that_dies_in_an_attempt_leaves_it_to_the_next(product, hook):
    def die(_):
        raise SystemExit

    product.internet.answer = die
    with pytest.raises(SystemExit):
        hook.test()
    hook.answer(200)
    assert [len(product.wait(seconds=seconds)) for seconds in (LEASE.seconds - 1, 1, 3600)] == [0, 1, 0]
    assert len({request.headers["webhook-id"] for request in hook.requests}) == 1


def test_the_checked_address_is_dialled_and_a_name_that_turns_private_is_not(product, hook):
    hook.answer(302, location="https://other.example/")
    hook.test()
    [request] = hook.requests
    assert (request.url.host, request.url.path) == (PUBLIC, "/services/s3cret")
    assert request.headers["host"] == request.extensions["sni_hostname"] == "hooks.example"

    product.internet.names["hooks.example"] = ["10.0.0.1"]
    assert product.wait(seconds=10) == []
    assert "not a public address" in hook.log()[0]["attempts"][1]["detail"]


def test_a_name_that_does_not_resolve_yet_is_tried_later_at_each_of_its_addresses(embedded, caplog):
    caplog.set_level(logging.DEBUG)
    hook = Hook(embedded, "https://new.example/s3cret")
    hook.test()
    assert "resolved" in hook.log()[0]["attempts"][0]["detail"]

    def answer(request):
        if request.url.host != PUBLIC:
            raise httpx2.ConnectError("refused")
        return reply(200)

    embedded.internet.names["new.example"], embedded.internet.answer = ["2606:2800::1", PUBLIC], answer
    assert (len(embedded.wait(seconds=10)), hook.log()[0]["status"]) == (2, "delivered")
    assert "s3cret" not in caplog.text
    assert hook.secret not in caplog.text
