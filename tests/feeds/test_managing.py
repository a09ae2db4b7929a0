"""Adding, changing and removing feeds, and what becomes of them with their brands."""

from datetime import timedelta

import pytest

from service.intake.feeds.links import read_link
from tests.harness import NOW, review
from tests.stand_ins import LINKS, UNIT, entries, entry, poll

APP = LINKS["app_store"]


@pytest.mark.parametrize(
    ("link", "kind", "read"),
    [
        (" https://apps.apple.com/de/app/caf%C3%A9-to-go/id42?l=en ", None, ("app_store", "42", "Café To Go", "DE")),
        ("itunes.apple.com/app/id42", None, ("app_store", "42", None, None)),
        ("id42", "app_store", ("app_store", "42", None, None)),
        ("https://store.steampowered.com/app/620/Moon_Miner_2/", None, ("steam", "620", "Moon Miner 2", None)),
        ("https://steamcommunity.com/app/620/reviews/", None, ("steam", "620", None, None)),
        (
            "https://uk.trustpilot.com/review/www.Acme.example?page=2",
            None,
            ("trustpilot", "www.acme.example", "Acme", None),
        ),
        ("https://steamcommunity.com/app/620/discussions/0", None, ("steam", "620", None, None)),
        ("https://store.steampowered.com/agecheck/app/620/", None, ("steam", "620", None, None)),
        ("store.steampowered.com/app/620/agecheck", None, ("steam", "620", None, None)),
        ("trustpilot.com/review/shop.acme.com", None, ("trustpilot", "shop.acme.com", "Acme", None)),
        ("eu.shop.acme-tools.co.uk", "trustpilot", ("trustpilot", "eu.shop.acme-tools.co.uk", "Acme Tools", None)),
        ("acme.myshopify.com", "trustpilot", ("trustpilot", "acme.myshopify.com", "Acme", None)),
        (UNIT, "trustpilot", ("trustpilot", UNIT, None, None)),
        (
            "https://a.example/?from=apps.apple.com/app/id42",
            None,
            ("url", "https://a.example/?from=apps.apple.com/app/id42", None, None),
        ),
    ],
)
def test_a_link_or_an_id_is_enough(link, kind, read):
    assert read_link(link, kind) == read


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        ({"url": "42"}, "which kind"),
        ({"url": 42, "kind": "steam"}, "brand: is needed"),
        (APP | {"kind": "steam"}, "a page on Steam"),
        (APP | {"kind": "play"}, "must be one of app_store, app_store_connect, google_play, steam, trustpilot, url"),
        ({"url": "https://apps.apple.com/us/developer/acme/id1"}, "not the link of"),
        (APP | {"countries": ["../"]}, "two letters"),
        (APP | {"scale": "1-10"}, "is for files"),
        (APP | {"key": "k"}, "needs none"),
        (APP | {"every_minutes": 1}, "greater than or equal to 5"),
        (LINKS["steam"] | {"countries": ["us"]}, "has none"),
        (LINKS["trustpilot"] | {"key": None}, "needs your API key"),
        (LINKS["trustpilot"] | {"key": "a\r\nb"}, "printable"),
    ],
)
def test_a_feed_that_cannot_work_is_refused(embedded, new, reason):
    reply = (market := embedded.market()).call("POST", "/feeds", new)
    assert (reply.status_code, reason in reply.json()["detail"], market.items("/brands")) == (422, True, [])


@pytest.mark.parametrize("kind", LINKS)
def test_a_preview_stores_nothing_and_says_what_is_not_there(embedded, services, kind):
    market = embedded.market()
    assert (
        market.call(
            "POST", "/feeds/preview", LINKS[kind] | {"url": LINKS[kind]["url"].replace("acme.", "x.")}
        ).status_code
        == 422
    )
    services.add(kind, entries(8, NOW, text="Good."))
    preview = market.ok("POST", "/feeds/preview", LINKS[kind])
    assert (preview["brand"], preview["found"], [each["text"] for each in preview["reviews"]]) == (
        "Acme",
        8,
        ["Good."] * 5,
    )
    assert market.items("/feeds") == market.items("/brands") == []


def test_a_paused_feed_makes_no_call_and_a_removed_one_leaves_its_reviews(embedded, services):
    services.add("app_store", entries(60, NOW))
    (market := embedded.market()).ok("POST", "/feeds", APP)
    assert market.call("POST", "/feeds", APP).status_code == 409
    embedded.run("poll")
    assert market.ok("PATCH", "/feeds/1", {"paused": True})["state"] == "paused"
    assert market.call("POST", "/feeds/1/poll").status_code == 409
    embedded.now += timedelta(days=1)
    embedded.run("poll")
    assert (len(services.calls), embedded.ready("poll", after=timedelta(days=9)), market.get()["failing_feeds"]) == (
        1,
        [],
        [],
    )
    services.add("app_store", [entry("meanwhile", embedded.now)])
    market.ok("PATCH", "/feeds/1", {"paused": False})
    poll(embedded)
    assert embedded.market("other").call("DELETE", "/feeds/1").status_code == 404
    market.ok("DELETE", "/feeds/1")
    assert (market.get()["reviews"], embedded.ready("poll", after=timedelta(days=9))) == (61, [])


def test_a_wrong_link_leaves_no_brand_behind(embedded):
    (market := embedded.market()).ok("POST", "/feeds", APP)
    market.ok("DELETE", "/feeds/1")
    assert market.items("/brands") == []


def test_a_feed_follows_its_brand_through_a_renaming_a_merge_and_a_split(embedded, services):
    market = embedded.market()
    market.post([review(brand="Parent")])
    market.ok("POST", "/feeds", APP)
    changes = [
        ("POST", "/brands/Parent/aliases", {"alias": "Acme"}, "Parent"),
        ("DELETE", "/brands/Parent/aliases/Acme", None, "Acme"),  # it has no reviews yet, but a feed
        ("PATCH", "/brands/Acme", {"name": "Apex"}, "Apex"),
        ("POST", "/brands/Parent/aliases", {"alias": "Apex"}, "Parent"),
        ("DELETE", "/brands/Parent/aliases/Apex", None, "Apex"),
    ]
    for at, (method, path, body, brand) in enumerate(changes):
        market.ok(method, path, body)
        embedded.work()
        services.add("app_store", [entry(at, embedded.now)] * (at > 0))
        poll(embedded)
        assert market.get("/feeds/1")["brand"] == brand
    assert {each["name"]: each["reviews"] for each in market.items("/brands")} == {"Apex": 4, "Parent": 1}


@pytest.mark.parametrize("kind", ["app_store", "url"])
@pytest.mark.parametrize("deleted", ["/brands/Acme", ""])
def test_a_brand_or_a_market_that_is_deleted_during_a_call_stays_deleted(product, services, kind, deleted):
    market, services.files["/file"] = product.market(), "date,rating\n2026-05-01,4"
    services.add("app_store", entries(3, NOW))
    market.ok("POST", "/feeds", APP if kind == "app_store" else {"url": f"{services.url}/file", "brand": "Acme"})
    services.trouble = lambda *_: market.ok("DELETE", deleted)
    product.run("poll")
    assert (len(services.calls), product.ready("poll", after=timedelta(days=9))) == (1, [])
    assert market.items("/brands") + market.items("/feeds") == [] if deleted else market.call("GET").status_code == 404
