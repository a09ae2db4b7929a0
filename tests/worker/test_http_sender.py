"""The real transport, against servers of the test's own."""

import ssl
import time
from ipaddress import ip_network

import httpx2
import pytest
import trustme

from service.base.addresses import AddressGuard
from tests.receiver import accept, receiver
from worker import http_sender
from worker.http_sender import HttpSender, Outgoing

BROKEN = "The server's answer broke off, or could not be understood."
GUARD = AddressGuard([ip_network("127.0.0.1/32")], resolve=lambda _: ["127.0.0.1"])


def test_a_certificate_is_checked_against_the_name_though_an_address_is_dialled():
    authority, server, client = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("hooks.example").configure_cert(server)
    authority.configure_trust(client)
    trusting = HttpSender(GUARD, lambda: httpx2.AsyncHTTPTransport(verify=client))
    with receiver(accept, server) as (port, calls):
        tries = (trusting, "hooks.example"), (trusting, "other.example"), (HttpSender(GUARD), "hooks.example")
        replies = [sender.send(Outgoing(f"https://{name}:{port}/hook?a=1", {}, b"{}")) for sender, name in tries]
    assert [reply.status_code for reply in replies] == [204, None, None]
    assert all("certificate could not be trusted" in reply.detail for reply in replies[1:])
    assert [(path, headers["Host"]) for path, headers, _ in calls] == [("/hook?a=1", f"hooks.example:{port}")]


def endless(opening, piece, pause):
    def respond(handler):
        handler.wfile.write(opening)
        while True:
            handler.wfile.write(piece)
            time.sleep(pause)

    return respond


@pytest.mark.parametrize(
    ("respond", "status_code", "detail"),
    [
        (endless(b"HTTP/1.1 200 OK\r\nA: ", b"a", 0.05), None, "No answer came in time."),
        (endless(b"HTTP/1.1 200 OK\r\nA: ", b"a" * 10_000, 0), None, BROKEN),
        (endless(b"HTTP/1.1 200 OK\r\n\r\n", b"a" * 10_000, 0), 200, "a" * 300),
        (endless(b"HTTP/1.1 500 No\r\nContent-Encoding: gzip\r\n\r\n", b"a" * 10_000, 0), 500, "a" * 300),
        (lambda handler: handler.wfile.write(b"\xff\0 not HTTP\r\n\r\n"), None, BROKEN),
        (lambda handler: None, None, BROKEN),
    ],
    ids=["drip", "endless header", "endless success", "endless refusal", "garbage", "hang-up"],
)
def test_no_receiver_can_keep_the_sender(monkeypatch, respond, status_code, detail):
    monkeypatch.setattr(http_sender, "SECONDS_ALLOWED", 2)
    with receiver(respond) as (port, _):
        reply = HttpSender(GUARD).send(Outgoing(f"http://hooks.example:{port}/", {}, b"{}"))
    assert (reply.status_code, reply.detail) == (status_code, detail)
