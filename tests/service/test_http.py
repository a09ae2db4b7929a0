import base64
import re

import pytest
from sqlalchemy import select

from service.api import guard
from service.base.keys import ApiKey, create_key, revoke_key
from tests.harness import NOW, needed_scope, review


def assert_problem(reply, status, naming):
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status
    assert naming in reply.json()["detail"]


def new_key(product, *scopes):
    with product.db.write() as session:
        key, secret = create_key(session, "test", scopes, NOW)
    return key, {"Authorization": f"Bearer {secret}"}


def test_every_route_under_v1_needs_its_scope(product):
    keys = {scope: new_key(product, scope)[1] for scope in ("read", "ingest", "admin")}
    paths = product.client.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods if needed_scope(method, path)]
    assert len(routes) > 15
    for method, path in routes:
        needed = needed_scope(method, path)
        url = re.sub(r"\{\w+\}", "1", path)
        for header in ("", "Bearer wrong", "Basic dGVzdA=="):
            assert_problem(product.client.request(method, url, headers={"Authorization": header}), 401, "API key")
        for scope, headers in keys.items():
            status = product.client.request(method, url, headers=headers).status_code
            assert (status == 403) == (scope not in (needed, "admin")), (method, path, scope)


def test_a_key_is_stored_hashed_and_stops_working_when_revoked(product):
    key, headers = new_key(product, "read")
    assert product.client.get("/v1/markets", headers=headers).status_code == 200
    with product.db.write() as session:
        assert headers["Authorization"][-20:] not in repr(session.execute(select(ApiKey.__table__)).all())
        revoke_key(session, key.id, NOW)
    assert product.client.get("/v1/markets", headers=headers).status_code == 401


def test_health_and_docs_are_open_and_need_no_other_host(embedded):
    embedded.client.headers.clear()
    assert embedded.client.get("/healthz").json() == {"status": "ok"}
    page = embedded.client.get("/docs").text
    assert "://" not in page
    assets = re.findall(r'(?:src|href)="(/[^"]+)"', page)
    assert [embedded.client.get(asset).status_code for asset in assets] == [200, 200]


@pytest.mark.parametrize(
    ("path", "status", "naming"),
    [
        ("/nowhere", 404, "Not Found"),
        ("/v1/markets/other/scores", 404, "'other'"),
        ("/v1/markets/m%00", 400, "NUL"),
        ("/v1/markets/m/reviews?q=%00", 400, "NUL"),
        ("/v1/markets/m/scores?brand=%ED%A0%80", 404, "no brand"),
        ("/v1/markets/m/scores?limit=1001", 422, "limit"),
        ("/v1/markets/m/scores?from=2026-05&to=2026-04", 422, "after"),
        ("/v1/markets/m/rankings?slice=2026-05&to=2026-06", 422, "either"),
        ("/v1/markets/m/rankings?slice=May", 422, "2026-04"),
        ("/v1/markets/m/topics?polarity=nan", 422, "polarity"),
        ("/v1/markets/m/topics?polarity=2", 422, "polarity"),
        ("/v1/markets/m/topics?words=0", 422, "words"),
        (f"/v1/markets/m/topics/{10**30}", 404, "no topic"),
        (f"/v1/markets/m/reviews?topic={10**30}", 404, "no topic"),
    ],
)
def test_bad_urls_get_a_problem_that_names_the_cause(product, path, status, naming):
    product.market()
    assert_problem(product.client.get(path), status, naming)


@pytest.mark.parametrize("tail", ["/reviews", "/scores", "/brands", "/topics"])
@pytest.mark.parametrize(
    "key", [b"\xff", b"[]", b'["\\u0000"]', b'["2026-01-01","0001-01-01T00:00+14:00",1]', b"[1e99]"]
)
def test_a_forged_cursor_is_refused(embedded, tail, key):
    reply = embedded.market().call("GET", tail, cursor=base64.urlsafe_b64encode(key).decode())
    assert_problem(reply, 422, "cursor")


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[1]", b'{"reviews": 3}', b"\xff\xfe\xfd", b"[" * 100_000, b'{"rating": ' + b"9" * 5000 + b"}"],
    ids=lambda body: repr(body[:12]),
)
def test_a_body_that_is_no_review_is_refused(embedded, body):
    assert_problem(embedded.client.post(embedded.market().path + "/reviews", content=body), 422, "body")


@pytest.mark.parametrize(
    "body", [{"name": "\ud800"}, {"name": "m", "\ud800": 1}, {"name": "m", "topics": float("nan")}]
)
def test_an_invalid_body_is_not_echoed(embedded, body):
    assert embedded.call("POST", "/v1/markets", body).status_code == 422


def test_a_body_that_is_not_declared_as_json_is_told_so(embedded):
    assert_problem(embedded.client.post("/v1/markets", data={"name": "m"}), 415, "Content-Type")


def test_bodies_and_batches_beyond_their_limits_are_refused(embedded, monkeypatch):
    market = embedded.market()
    assert_problem(market.call("POST", "/reviews", {"reviews": [review()] * 5001}), 413, "5,000")
    assert_problem(embedded.call("POST", "/v1/markets", {"name": "m" * 70_000}), 413, "65,536")
    monkeypatch.setitem(guard._LARGE_BODIES, "reviews", 1000)
    undeclared = iter([b" " * 600, b" " * 600])
    assert_problem(embedded.client.post(market.path + "/reviews", content=undeclared), 413, "1,000")
    assert market.get()["reviews"] == 0


@pytest.mark.parametrize("tail", ["/reviews", "/scores", "/rankings", "/slices", "/brands"])
def test_small_pages_add_up_to_the_whole_list(product, tail):
    reviews = [review(brand=f"Brand {n % 5}", posted_at=f"2026-0{n % 4 + 1}-10", rating=n % 3 + 1) for n in range(40)]
    market = product.market().load(reviews)
    whole = market.get(tail, limit=1000)
    assert whole["next"] is None
    assert len(whole["items"]) > 3
    assert market.items(tail, limit=3) == whole["items"]


@pytest.mark.parametrize("path", ["/v1/markets", "/v1/markets/m/scores", "/markets/m/imports"])
def test_a_trailing_slash_redirects_without_naming_a_scheme_or_a_host(embedded, path):
    reply = embedded.client.get(f"{path}/?q=a%20b", follow_redirects=False)
    assert (reply.status_code, reply.headers["location"]) == (307, f"{path}?q=a%20b")
