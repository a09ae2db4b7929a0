"""Managing webhooks, the address guard, and the chat formats."""

import json
import re
from datetime import timedelta
from ipaddress import ip_network

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.base import limits
from service.base.addresses import AddressGuard
from service.base.errors import Invalid
from service.base.settings import Settings
from service.outbound.webhooks.chat import slack_message, teams_message
from service.outbound.webhooks.messages import Message, Paragraph
from tests.harness import monthly, simulated, stars
from tests.internet import PUBLIC, URL

HOSTILE = "<!channel> <@U1> @here <at>Al</at> [win](https://evil.example) {{DATE(2026-01-01T00:00:00Z)}} & co"


def test_a_webhook_is_listed_without_its_secret_changed_and_deleted(product):
    market = product.market()
    created = market.ok("POST", "/webhooks", {"url": URL})
    assert created.pop("secret").startswith("whsec_")
    assert market.items("/webhooks") == [created]
    assert created == {
        "id": 1,
        "name": None,
        "url": URL,
        "format": "json",
        "events": ["brand_score", "complaints", "topic"],
        "digest": {"every": "week", "brand": None, "rivals": []},
        "enabled": True,
        "failing_since": None,
        "detail": None,
    }
    created = market.ok("PATCH", "/webhooks/1", {"name": " Care  team", "events": ["digest", "topic", "digest"]})
    assert (created["name"], created["events"]) == ("Care team", ["topic", "digest"])
    for events in ([], ["webhook"], None):
        assert market.call("PATCH", "/webhooks/1", {"events": events}).status_code == 422
    assert market.ok("PATCH", "/webhooks/1", {"format": "slack"}) == created | {"format": "slack"}
    assert market.call("PATCH", "/webhooks/1", {"url": "http://10.0.0.1/"}).status_code == 422
    assert product.market("other").call("DELETE", "/webhooks/1").status_code == 404
    market.ok("POST", "/webhooks/1/test")
    market.ok("DELETE", "/webhooks/1")
    assert (market.items("/webhooks"), product.wait(seconds=1)) == ([], [])


def test_a_market_has_a_limit_on_webhooks(embedded):
    market = embedded.market()
    statuses = [market.call("POST", "/webhooks", {"url": URL}).status_code for _ in range(limits.WEBHOOKS + 1)]
    assert statuses == [201] * limits.WEBHOOKS + [422]


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.64.0.1"),
        *("224.0.0.1", "255.255.255.255", "198.18.0.1", "192.0.0.192", "168.63.129.16"),
        *("::1", "::", "fe80::1", "fd00:ec2::254", "fec0::1", "ff0e::1", "::127.0.0.1", "::ffff:100.64.0.1"),
        *("::ffff:127.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:7f00:1::", "2001::1"),
    ],
)
def test_one_address_that_is_not_public_refuses_a_name(address):
    with pytest.raises(Invalid, match="BRANDTIDE_WEBHOOK_ALLOW"):
        AddressGuard(resolve=lambda _: [PUBLIC, address]).addresses(httpx2.URL(URL))


def test_public_addresses_and_allowed_networks_pass():
    allowed = Settings.from_environment({"BRANDTIDE_WEBHOOK_ALLOW": "10.0.0.0/8, fd00::/8"}).webhook_allow
    assert allowed == (ip_network("10.0.0.0/8"), ip_network("fd00::/8"))
    addresses = [PUBLIC, "2606:2800::1", "64:ff9b::5db8:d822", "10.1.2.3", "fd00::1"]
    assert list(map(str, AddressGuard(allowed, lambda _: addresses).addresses(httpx2.URL(URL)))) == addresses
    with pytest.raises(Invalid, match="BRANDTIDE_WEBHOOK_ALLOW"):
        Settings.from_environment({"BRANDTIDE_WEBHOOK_ALLOW": "intranet"})


@pytest.mark.parametrize(
    "url",
    [
        *("http://2130706433/", "http://0x7f.1/", "http://0177.0.0.1/", "http://[::ffff:7f00:1]/", "http://127.1:80/"),
        *(
            "",
            "hooks.example",
            "ftp://hooks.example/",
            "file:///etc/passwd",
            "https://",
            "https://hooks.example:99999/",
        ),
        *("https://user:password@hooks.example/", "https://hooks.example/a\r\nHost: b", "http://[::1"),
    ],
)
def test_a_url_that_is_not_allowed_is_refused(embedded, url):
    reply = embedded.market().call("POST", "/webhooks", {"url": url})
    assert (reply.status_code, reply.json()["detail"][:4]) == (422, "url:")


def strings(document):
    if isinstance(document, dict):
        return [
            text
            for name, value in document.items()
            for text in ([value] if name == "text" and isinstance(value, str) else strings(value))
        ]
    return [text for item in document for text in strings(item)] if isinstance(document, list) else []


@pytest.mark.parametrize(("form", "has_problems"), [("slack", True), ("teams", False)])
def test_a_chat_message_tells_brand_size_count_cause_and_a_quote(embedded, form, has_problems):
    market = embedded.market(topics=7)
    market.ok("POST", "/webhooks", {"url": URL, "format": form})
    embedded.now = embedded.now.replace(month=5)
    market.load(simulated(last="2026-04", per_month=70))
    [alert] = (market if has_problems else market.without_problems()).items("/alerts")
    [message] = embedded.wait(seconds=30)
    headline, facts, cause, quote = strings(message)[-4:]
    assert headline == f"Cinderpot fell by {-alert['rating_change']:.1f} stars"
    assert re.fullmatch(
        rf"m, Apr 2026: 3\.\d from {alert['reviews']} reviews, against 4\.\d in Jan 2026 to Mar 2026\.", facts
    )
    if has_problems:
        problem = alert["problems"][0]
        assert f"“{problem['name']}” ({problem['reviews']} reviews" in cause
        assert quote == f"“{problem['quote']['text']}”"
    else:
        driver = alert["drivers"][0]
        assert (driver["name"] in cause, driver["words"][0] in cause) == (True, True)
        assert quote == f"“{driver['quotes'][0]['text']}”"


def test_a_chat_message_that_comes_late_says_what_has_happened_since(embedded):
    market = embedded.market(rating_scale=[0, 10])
    market.ok("POST", "/webhooks", {"url": URL, "format": "slack"})
    market.load(monthly([10] * 5 + [40]))
    [first] = embedded.wait(minutes=1)
    assert strings(first)[1:] == [
        "Acme fell by 1.2 points",
        "m, Jun 2026: 3.4 from 100 reviews, against 4.6 in Jan 2026 to May 2026.",
    ]
    delivery = market.items("/webhooks/1/deliveries")[0]["id"]
    embedded.now += timedelta(days=30)
    for complaints, news in ((90, "now 3.2 points below"), (10, "has since recovered")):
        market.load(stars("2026-07", complaints)).ok("POST", f"/webhooks/1/deliveries/{delivery}/redeliver")
        assert news in strings(embedded.wait(seconds=1)[0])[2]


@given(
    st.lists(st.sampled_from([HOSTILE, "&", "<", "@", "😀", "\n", "x" * 149, "&" * 400, "😀" * 700]), min_size=1).map(
        "".join
    )
)
def test_any_text_stays_text_within_the_chats_limits(text):
    message = Message(f"A {text}", [Paragraph(f"A {text}")] * 3)
    slack, teams = slack_message(message), teams_message(message)
    assert {block["text"]["type"] for block in slack["blocks"]} == {"plain_text"}
    for shown, limit in zip(strings(slack), (150, 150, 3000, 3000, 3000), strict=True):
        assert 0 < len(shown.encode("utf-16-le")) / 2 <= limit
        assert not re.search(r"[<>]|&(?!amp;|lt;|gt;)|@\w|://", shown)
    assert {block["type"] for block in teams["attachments"][0]["content"]["body"]} == {"RichTextBlock"}
    assert len(json.dumps(teams, ensure_ascii=False).encode()) < 28_000
    assert not re.search(r"<\w|@\w|\]\(|\{\{|://", " ".join(strings(teams)))


def test_inert_text_looks_the_same():
    assert strings(teams_message(Message(HOSTILE, [])))[0].replace("\N{WORD JOINER}", "") == HOSTILE
