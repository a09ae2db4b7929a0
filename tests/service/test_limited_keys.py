"""Keys for certain markets, in the API and the dashboard alike."""

import re

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from service.base.keys import create_key, list_keys
from service.base.sign_ins import csrf_token
from service.records.markets import get_market
from tests.harness import NOW, review

# A new route outside a market has to join one of these, and so to decide what a limited key gets.
WITHOUT_MARKETS = {"/healthz", "/readyz", "/docs", "/openapi.json", "/sign-in", "/sign-out"}
LISTS = {("GET", "/v1/markets"), ("GET", "/metrics"), ("GET", "/")}
REFUSED = {("POST", "/v1/markets"), ("POST", "/markets")}
REFUSED |= {("GET", "/keys"), ("POST", "/keys"), ("POST", "/keys/{id}/revoke")}
NAMED_IN_THE_BODY = {("POST", "/mcp")}  # test_assistant.py tries each tool with a limited key


def client_for(product, *markets, scopes=("admin",)):
    """Return a client that sends a key for these markets, and is signed in with it."""
    with product.db.write() as session:
        _, key = create_key(session, "", scopes, NOW, [get_market(session, name).id for name in markets])
    client = TestClient(product.client.app, headers={"Authorization": f"Bearer {key}"}, follow_redirects=False)
    client.post("/sign-in", data={"key": key})
    client.headers["X-CSRF-Token"] = csrf_token(client.cookies["brandtide"])
    return client


def routes(product):
    found = iter_route_contexts(product.client.app.routes)
    return {(method, route.path) for route in found for method in route.methods or ()}


def address(path, market):
    return re.sub(r"\{.+?\}", "1", path.replace("{market}", market))


def opened(client, *names):
    """Return the names that the client can open or see, which must be the same everywhere."""
    found = [name for name in names if client.get(f"/v1/markets/{name}").status_code == 200]
    assert [name for name in names if client.get(f"/markets/{name}").status_code == 200] == found
    for _, path in LISTS:
        reply = client.get(path)
        assert (reply.status_code, [name for name in names if name in reply.text]) == (200, found), path
    return found


def test_every_route_under_a_market_refuses_another_whether_or_not_it_exists(product):
    product.market("ours"), product.market("theirs")
    client = client_for(product, "ours")
    walked = [(method, path) for method, path in routes(product) if "{market}" in path]
    assert {path.split("/")[1] for _, path in walked} == {"v1", "markets"}
    walked.sort(key=lambda route: (route[0] == "DELETE", -len(route[1])))  # our market is deleted last
    for method, path in walked:
        ours, theirs, absent = (client.request(method, address(path, name)) for name in ("ours", "theirs", "absent"))
        assert (theirs.status_code, "limited to certain markets" in theirs.text) == (403, True), (method, path)
        assert (absent.status_code, absent.headers, absent.text) == (403, theirs.headers, theirs.text), (method, path)
        assert ours.status_code != 403, (method, path)


def test_every_other_route_is_accounted_for(embedded):
    outside = {route for route in routes(embedded) if "{market}" not in route[1] and route[1] not in WITHOUT_MARKETS}
    assert outside == LISTS | REFUSED | NAMED_IN_THE_BODY


def test_a_limited_key_creates_no_market(embedded):
    embedded.market("ours")
    client = client_for(embedded, "ours")
    assert client.post("/v1/markets", json={"name": "new"}).status_code == 403
    assert client.post("/markets", data={"name": "new"}).status_code == 403
    assert "New market" not in client.get("/").text
    assert embedded.call("GET", "/v1/markets/new").status_code == 404
    assert client.post("/sign-out").status_code == 303


def test_a_limited_key_neither_sees_nor_makes_nor_revokes_keys(embedded):
    embedded.market("ours")
    client = client_for(embedded, "ours")
    wider = {"name": "wider", "scope": "admin"}
    replies = client.get("/keys"), client.post("/keys", data=wider), client.post("/keys/1/revoke")
    assert [reply.status_code for reply in replies] == [403] * 3
    with embedded.db.read() as session:
        assert [key.revoked_at for key in list_keys(session)] == [None]


def test_scopes_still_hold_in_a_keys_own_market(embedded):
    embedded.market("ours")
    client = client_for(embedded, "ours", scopes=["read", "ingest"])
    assert client.post("/v1/markets/ours/reviews", json=review()).json()["created"] == 1
    assert client.delete("/v1/markets/ours").status_code == client.get("/markets/ours/webhooks").status_code == 403


def test_lists_hold_only_the_keys_markets_on_every_page(product):
    names = "aardvarks", "badgers", "coyotes", "dingoes", "ermines"
    for name in names:
        product.market(name).post([review()])
    client = client_for(product, "badgers", "dingoes")
    assert opened(client, *names) == ["badgers", "dingoes"]
    first = client.get("/v1/markets", params={"limit": 1}).json()
    last = client.get("/v1/markets", params={"limit": 1, "cursor": first["next"]}).json()
    assert (first["items"][0]["name"], last["items"][0]["name"], last["next"]) == ("badgers", "dingoes", None)


@pytest.mark.parametrize("renamed", [True, False])
def test_a_key_keeps_to_its_market_and_not_to_the_name(product, renamed):
    product.market("aardvarks")
    market = product.market("badgers")  # the highest id is the one that a database might give out again
    client = client_for(product, "badgers")
    market.ok("PATCH", "", {"name": "coyotes"}) if renamed else market.ok("DELETE")
    product.market("badgers")
    assert opened(client, "aardvarks", "badgers", "coyotes") == ["coyotes"] * renamed
    assert ("have been deleted" in client.get("/").text) != renamed


def test_a_key_for_no_markets_opens_none(product):
    product.market("badgers")
    assert opened(client_for(product), "badgers") == []
