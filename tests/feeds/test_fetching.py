"""A feed's calls are bounded, guarded, and give no secret away. Every address here is a server of the test's own."""

import gzip
import logging
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from service.base import limits
from service.base.keys import create_key
from tests.harness import NOW, review
from tests.servers import wait_for
from tests.stand_ins import LINKS, TRUSTPILOT_KEY, entries, poll, send, stand_in
from worker.runners.pool import Pool
from worker.steps import STEPS
from worker.steps import poll as poll_step

CSV = b"brand,date,rating\nAcme,2026-05-01,4\n"


def previewed(market, url, **fields):
    answer = market.call("POST", "/feeds/preview", {"url": url, **fields}).json()
    return answer.get("detail") or answer["found"]


def drip(handler, _):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
    while handler.wfile.write(b"a"):
        time.sleep(0.02)


def flood(handler, _):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
    while handler.wfile.write(b"a" * 2**16):
        pass


def answering(body=b"", status=200, **headers):
    return lambda handler, _: not send(handler, body, status, **headers)


@pytest.mark.parametrize(
    ("trouble", "outcome"),
    [
        (None, "No whole answer came within 0.3 s."),
        (drip, "No whole answer came within 0.3 s."),
        (flood, "The answer is over the limit of 1 MiB."),
        (answering(gzip.compress(bytes(2**25)), Content_Encoding="gzip"), "The answer is over the limit of 1 MiB."),
        (answering(gzip.compress(CSV[:20]) + gzip.compress(CSV[20:]), Content_Encoding="gzip"), 1),
        (answering(gzip.compress(CSV)[:-9], Content_Encoding="gzip"), "The answer broke off."),
        (answering(CSV, Content_Encoding="br"), "The answer is compressed in a way that was not asked for."),
        (answering(CSV, **{"Content-Length": 99}), "The server's answer broke off, or could not be understood."),
        (answering(status=302, Location="/again"), "The address redirects more than 5 times."),
        (answering(status=302, Location="ftp://127.0.0.1/"), "The address redirects to one that cannot be fetched."),
    ],
)
def test_time_bytes_and_redirects_are_bounded(embedded, services, monkeypatch, trouble, outcome):
    monkeypatch.setattr(limits, "FEED_FILE_BYTES", 2**20)
    monkeypatch.setattr(limits, "FEED_FILE_SECONDS", 0.3 if "0.3" in str(outcome) else 60)
    services.trouble = trouble or services.hang
    assert previewed(embedded.market(), f"{services.url}/file") == outcome


def test_a_list_without_end_is_read_up_to_the_limit(embedded, services, monkeypatch):
    monkeypatch.setattr(limits, "FEED_PAGES", 2)
    services.add("steam", entries(301, NOW))
    (market := embedded.market()).ok("POST", "/feeds", LINKS["steam"])
    poll(embedded)
    assert (market.get()["reviews"], len(services.calls)) == (200, 2)


def test_an_address_that_is_not_allowed_is_never_called_nor_redirected_to(embedded, services):
    market = embedded.market()
    with stand_in("127.0.0.2") as private:
        for refused in (
            market.call("POST", path, {"url": f"{private.url}/file"}) for path in ("/feeds", "/feeds/preview")
        ):
            assert (refused.status_code, "not a public address" in refused.text) == (422, True)
        services.trouble = answering(status=307, Location=f"{private.url}/file")
        for new in ({"url": f"{services.url}/file"}, LINKS["steam"]):
            market.ok("POST", "/feeds", new)
        assert market.call("PATCH", "/feeds/1", {"url": f"{private.url}/file"}).status_code == 422
        poll(embedded)
    assert ["not a public address" in each["detail"] for each in market.get()["failing_feeds"]] == [True, True]
    assert private.calls == []


def test_a_key_goes_to_its_own_host_alone(embedded, services):
    market = embedded.market()
    with stand_in() as other:
        other.files["/file"] = CSV
        places = {"/file": "/moved"}
        services.trouble = lambda handler, _: (
            not send(handler, status=302, Location=places.get(handler.path, f"{other.url}/file"))
        )
        assert previewed(market, f"{services.url}/file", key="t0ken") == 1
        previewed(market, **LINKS["trustpilot"])
        market.ok("POST", "/feeds", {"url": f"{services.url}/file", "key": "t0ken"})
        assert market.ok("PATCH", "/feeds/1", {"url": f"{services.url}/file?2"})["has_key"]
        assert not market.ok("PATCH", "/feeds/1", {"url": f"{other.url}/file"})["has_key"]
        poll(embedded)

    def keys(server):
        return [headers.get("Authorization") or headers.get("apikey") for _, headers in server.calls]

    assert (keys(services), keys(other)) == (["Bearer t0ken", "Bearer t0ken", TRUSTPILOT_KEY], [None] * 3)


def test_no_secret_reaches_a_read_key_or_a_log_though_the_server_repeats_it(embedded, services, caplog):
    caplog.set_level(logging.INFO)
    caplog.set_level(logging.WARNING, "httpx2")  # the test's own client
    market, signed = embedded.market(), f"{services.url}/s3cret-path/export?signature=s3cret%2Fsignature"
    services.trouble = lambda handler, _: "export" in handler.path and not send(handler, {"error": 1, handler.path: 2})
    market.ok("POST", "/feeds", {"url": signed, "key": "s3cret-token"})
    market.ok("POST", "/feeds", LINKS["trustpilot"] | {"key": "wrong-s3cret"})
    poll(embedded)
    assert market.get("/feeds/1")["url"] == signed
    assert ["(hidden)" in each["detail"] for each in market.get()["failing_feeds"]] == [True, False]
    with embedded.db.write() as session:
        _, key = create_key(session, "", ["read"], NOW)
    embedded.client.headers["Authorization"] = f"Bearer {key}"
    embedded.client.post("/sign-in", data={"key": key})
    paths = [market.path + tail for tail in ("", "/feeds", "/feeds/1", "/feeds/2", "/imports")]
    for path in (*paths, "/metrics", "/", "/markets/m/feeds", "/markets/m/imports"):
        reply = embedded.client.get(path)
        assert (reply.status_code, "s3cret" in reply.text) == (200, False), path
    assert "s3cret" not in caplog.text


def test_feeds_that_hang_hold_up_no_other_work_and_keep_their_lease(product, services, monkeypatch):
    monkeypatch.setattr(poll_step, "LEASE", lease := timedelta(seconds=0.4))
    product.now, services.trouble = datetime.now(UTC), services.hang
    market, step = product.market(), replace(STEPS["poll"], lease=lease)
    for name in "ab":
        market.ok("POST", "/feeds", {"url": f"{services.url}/{name}"})
    with Pool(product.worker, "light", size=1) as pool:
        for feed_id in (1, 2):
            pool.start(step, feed_id)
        wait_for(lambda: len(services.calls) == 2)
        market.post([review()])
        pool.start(STEPS["score"], 1)
        wait_for(market.scores)
        wait_for(
            lambda: (
                not product.ready("poll", after=datetime.now(UTC) - product.now)
                and datetime.now(UTC) > product.now + 5 * lease
            )
        )
        services.closing.set()
