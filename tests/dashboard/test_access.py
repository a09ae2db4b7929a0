"""Signing in, scopes and forgery, without a browser."""

import html
import re
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from service.app import create_app
from service.base.keys import create_key, revoke_key
from service.dashboard.routes import VIEWS
from tests import internet
from tests.harness import KEY, NOW, review, simulated

ROUTES = [
    (
        method,
        route.path_format.format(
            market="m", id=1, delivery=1, action="test", subject="reviews", name="tags", switch="on"
        ),
    )
    for view in VIEWS
    for route in view.router.routes
    for method in route.methods
    if route.path != "/sign-in"
]
PAGES, FORMS = ([path for method, path in ROUTES if method == wanted] for wanted in ("GET", "POST"))


def browser(product, key=None, app=None):
    client = TestClient(app or product.client.app, follow_redirects=False)
    if key:
        assert client.post("/sign-in", data={"key": key}).status_code == 303
        client.csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/").text)[1]
    return client


def new_key(product, *scopes):
    with product.db.write() as session:
        return create_key(session, "", scopes, NOW)[1]


def refused_pages(client, market):
    """Return those that do not open. A problem's page is tried for each that the market has."""
    paths = [path for path in PAGES if not path.endswith(("/frame", "/problems/1"))]
    paths += [f"/markets/m/problems/{each['id']}" for each in market.items("/problems")]
    return [path for path in paths if client.get(path).status_code != 200]


def test_signed_out_every_page_leads_to_the_sign_in_and_back(embedded):
    embedded.market()
    client = browser(embedded)
    assert {client.request(*route).headers["location"].partition("?")[0] for route in ROUTES} == {"/sign-in"}
    wanted = "/markets/m/reviews?q=a+b"
    form = client.get(wanted, follow_redirects=True)
    assert f'value="{wanted}"' in form.text
    assert "default-src 'none'" in form.headers["content-security-policy"]

    signed_in = client.post("/sign-in", data={"key": KEY, "next": wanted})
    assert signed_in.headers["location"] == wanted
    cookie = signed_in.headers["set-cookie"]
    assert ("HttpOnly" in cookie, "SameSite=lax" in cookie, KEY in cookie) == (True, True, False)
    assert client.post("/sign-in", data={"key": KEY, "next": "//elsewhere.example"}).headers["location"] == "/"
    assert client.get("/v1/markets").status_code == 401


def test_only_a_key_that_may_read_signs_in_and_a_cookie_is_no_link(embedded):
    for key in ("wrong", "", new_key(embedded, "ingest")):
        assert browser(embedded).post("/sign-in", data={"key": key}).status_code == 401
    token = browser(embedded, KEY).cookies["brandtide"]
    assert "set-cookie" not in browser(embedded).get("/sign-in", params={"link": token}).headers


def test_a_cookie_dies_with_its_key_at_sign_out_and_in_time(product):
    stored, admin, leaving = (browser(product, key) for key in (new_key(product, "read"), KEY, KEY))
    with product.db.write() as session:
        revoke_key(session, 1, NOW)
    assert (stored.get("/").status_code, admin.get("/").status_code) == (303, 200)

    rotated = browser(product, app=create_app(product.db, "another-key", None, lambda: NOW))
    rotated.cookies = admin.cookies
    assert rotated.get("/").status_code == 303

    token = leaving.cookies["brandtide"]
    leaving.post("/sign-out", data={"csrf": leaving.csrf})
    assert leaving.get("/", headers={"Cookie": f"brandtide={token}"}).status_code == 303
    product.now += timedelta(days=31)
    assert admin.get("/").status_code == 303


@pytest.mark.parametrize("path", FORMS)
def test_a_form_needs_its_token_its_own_site_and_its_scope(embedded, path):
    embedded.market()
    admin, reader = browser(embedded, KEY), browser(embedded, new_key(embedded, "read"))
    assert admin.post(path).status_code == admin.post(path, data={"csrf": reader.csrf}).status_code == 403
    assert admin.post(path, data={"csrf": admin.csrf}, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert reader.post(path, data={"csrf": reader.csrf}).status_code == (303 if path == "/sign-out" else 403)
    assert admin.post(path, data={"csrf": admin.csrf}).status_code != 403


def test_a_reader_cannot_see_webhooks(embedded):
    embedded.market()
    assert browser(embedded, new_key(embedded, "read")).get("/markets/m/webhooks").status_code == 403


@pytest.mark.slow
def test_a_refused_topic_keeps_its_form_and_hidden_topics_can_be_reached(embedded):
    market, client = embedded.market().load(simulated(first="2026-05", per_month=40)), browser(embedded, KEY)

    def define(**form):
        return client.post("/markets/m/topics/define", data={"csrf": client.csrf, "name": "Refunds"} | form)

    assert 'value="refund, receipt"' in define(phrases="refund,", add="receipt").text
    assert [define(phrases=phrases).status_code for phrases in (" , ", "word " * 20, "x" * 300)] == [422] * 3
    assert define(phrases="refund", save="true").status_code == 303
    twice = define(phrases="receipt", save="true")
    assert (twice.status_code, "Another topic is named" in twice.text) == (409, True)
    assert '["phrases", "receipt"]' in html.unescape(twice.text)  # for the page's script to put back

    reader = browser(embedded, new_key(embedded, "read"))
    assert not any(
        "Correct a passage" in (text := reader.get(f"/markets/m/{page}").text) or "Hide" in text
        for page in ("reviews", "topics/settings")
    )
    for topic in market.items("/topics/settings"):
        client.post(f"/markets/m/topics/{topic['id']}/hide", data={"csrf": client.csrf})
    for _ in ("before the worker has run", "after"):
        assert refused_pages(client, market) == []
        embedded.work()
    assert "/markets/m/topics/settings" in client.get("/markets/m/topics").text


@pytest.mark.parametrize(
    "reviews",
    [
        [],
        [review()],
        [review(rating=None, text="Leaks", posted_at="2026-07-10")],
        simulated(first="2026-05", per_month=40),
    ],
    ids=["empty", "one rating", "one open text", "topics"],
)
@pytest.mark.slow
def test_every_page_opens_at_every_stage_and_explains_a_bad_address(product, reviews):
    market, client = product.market(analyses=["tags", "outcomes", "neighbours"]), browser(product, KEY)
    market.post(reviews)
    for _ in ("before the worker has run", "after"):
        assert refused_pages(client, market) == []
        product.work()
    queries = "brand=Nobody", "slice=1999-01", "since=2099-01", "slice=junk", "topic=99", "cursor=x", "slice=2026-12"
    paths = [*PAGES, *(f"/markets/m/problems/{each['id']}" for each in market.items("/problems")[:1])]
    for reply in (client.get(f"{path}?{query}") for path in paths for query in queries):
        assert reply.status_code == 200 or "That did not work" in reply.text


def test_a_failing_destination_shows_to_readers_without_its_address(embedded):
    market, admin = embedded.market(), browser(embedded, KEY)
    form = {"csrf": admin.csrf, "url": internet.URL, "format": "slack", "name": "Care team"}
    assert "Choose at least one" in admin.post("/markets/m/webhooks", data=form).text
    admin.post("/markets/m/webhooks", data=form | {"events": ["topic", "digest"]})
    assert [(each["name"], each["events"]) for each in market.items("/webhooks")] == [
        ("Care team", ["topic", "digest"])
    ]

    embedded.internet.answer = lambda _: internet.reply(500, internet.URL.encode())
    market.ok("POST", "/webhooks/1/test")
    embedded.deliver()
    page = admin.get("/markets/m/webhooks").text
    assert ("Failing, will be tried again" in page, "Pending" in page) == (True, False)
    reader = browser(embedded, new_key(embedded, "read"))
    for path in ("/", "/markets/m", "/markets/m/alerts"):
        page = reader.get(path).text
        assert (page.count("Webhook “Care team” is failing"), "s3cret" in page) == (1, False)
