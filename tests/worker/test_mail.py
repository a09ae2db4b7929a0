"""E-mail, through real SMTP servers on loopback."""

import logging
import socket
import ssl
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import timedelta
from email import message_from_bytes, policy

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from service.base.errors import Invalid
from service.base.settings import Settings
from service.outbound.webhooks.mail import mail_message
from service.outbound.webhooks.messages import Message, Paragraph
from tests.harness import NOW, monthly
from tests.internet import URL
from tests.servers import free_port
from worker import mailer
from worker.mailer import Mailer

AUTHORITY = trustme.CA()
PASSWORD, LOGIN = "s3cret/p@ss", "bot%40example.com:s3cret%2Fp%40ss@"
HOOK = {"format": "email", "url": "mailto:ann@example.com,bo@example.com"}


class Inbox:
    def __init__(self):
        self.mails, self.offered, self.logins, self.refusals, self.verdict = [], [], [], {}, "250 OK"
        self.sign_in_refusal = "535 Not"

    def authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append(given.password.decode())
        if self.logins[-1] == PASSWORD:
            return AuthResult(success=True)
        return AuthResult(success=False, handled=False, message=f"{self.sign_in_refusal} {self.logins[-1]}")

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.offered.append(mail := message_from_bytes(envelope.content, policy=policy.default))
        mail.recipients, mail.was_encrypted = envelope.rcpt_tos, bool(server.transport.get_extra_info("ssl_object"))
        if self.verdict.startswith("250"):
            self.mails.append(mail)
        return self.verdict


def trusting():
    AUTHORITY.configure_trust(context := ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    return context


def send_through(product, url, **changes):
    """Return a market with an e-mail webhook."""
    state, settings = product.client.app.state, Settings.from_environment({"BRANDTIDE_SMTP_URL": url})
    state.guard = replace(state.guard, allows_mail=True)
    product.worker = replace(product.worker, mailer=replace(Mailer.of(settings), **changes))
    (market := product.market()).ok("POST", "/webhooks", HOOK)
    return market


def tried(market):
    market.ok("POST", "/webhooks/1/test")
    market.product.deliver()
    return market.items("/webhooks/1/deliveries")[0]


@pytest.fixture
def serve():
    def start(tls=None, name="127.0.0.1"):
        """Return the inbox, and the host and port. `tls` is "starttls" or "implicit"."""
        AUTHORITY.issue_cert(name).configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
        options = {{"starttls": "tls_context", "implicit": "ssl_context"}[tls]: context} if tls else {}
        options |= {"authenticator": (inbox := Inbox()).authenticate, "auth_require_tls": False}
        server = Controller(inbox, "127.0.0.1", free_port(), server_hostname="mail.example", **options)
        server.start()
        running.callback(server.stop)
        return inbox, f"127.0.0.1:{server.port}"

    with ExitStack() as running:
        yield start


@pytest.mark.parametrize(("scheme", "tls"), [("smtp", "starttls"), ("smtps", "implicit")])
def test_an_alert_and_a_digest_arrive_over_tls(embedded, serve, scheme, tls):
    inbox, address = serve(tls)
    market = send_through(embedded, f"{scheme}://{LOGIN}{address}", tls=trusting).load(monthly([10] * 5 + [40]))
    embedded.wait(minutes=1)
    queued = market.ok("POST", "/webhooks/1/digest")
    embedded.deliver()
    alert, digest = inbox.mails
    assert (alert["Subject"], alert["From"]) == ("Acme fell by 1.2 stars", "brandtide <bot@example.com>")
    assert (alert.recipients, alert.was_encrypted) == (["ann@example.com", "bo@example.com"], True)
    assert (digest["Message-ID"], inbox.logins) == (f"<{queued['id']}@example.com>", [PASSWORD] * 2)
    assert digest["Subject"].startswith("m: Acme in ")
    assert "<h3>Where it stands</h3>" in digest.get_body("html").get_content()
    assert "Where it stands" in digest.get_body("plain").get_content()


@pytest.mark.parametrize(("scheme", "tls"), [("smtp", "starttls"), ("smtps", "implicit")])
@pytest.mark.parametrize(("name", "changes"), [("127.0.0.1", {}), ("other.example", {"tls": trusting})])
def test_nothing_goes_to_a_certificate_that_is_unknown_or_anothers(embedded, serve, scheme, tls, name, changes):
    inbox, address = serve(tls, name)
    delivery = tried(send_through(embedded, f"{scheme}://{LOGIN}{address}", **changes))
    assert (delivery["status"], inbox.logins, inbox.offered) == ("pending", [], [])
    assert "CERTIFICATE_VERIFY_FAILED" in delivery["attempts"][0]["detail"]


@pytest.mark.parametrize(("is_remote", "option", "sent"), [(False, "", 1), (True, "", 0), (True, "?tls=off", 1)])
def test_plain_text_goes_only_to_loopback_or_on_request(embedded, serve, monkeypatch, is_remote, option, sent):
    if is_remote:
        monkeypatch.setattr(mailer, "_is_loopback", lambda _: False)
    inbox, address = serve()
    [attempt] = tried(send_through(embedded, f"smtp://{LOGIN}{address}{option}"))["attempts"]
    assert (len(inbox.mails), len(inbox.logins), "no STARTTLS" in (attempt["detail"] or "")) == (sent, sent, not sent)


def test_4xx_is_tried_again_under_one_id_and_5xx_is_not(embedded, serve):
    inbox, address = serve()
    market, inbox.verdict = send_through(embedded, f"smtp://{address}"), "451 Later"
    assert tried(market)["status"] == "pending"
    inbox.verdict = "250 OK"
    embedded.deliver(timedelta(seconds=10))
    assert [mail["Message-ID"] for mail in inbox.offered] == [inbox.mails[0]["Message-ID"]] * 2
    assert market.get()["failing_webhooks"] == []

    inbox.verdict = "554 No thanks"
    delivery = tried(market)
    assert (delivery["status"], delivery["attempts"][0]["detail"]) == ("failed", "No thanks")
    assert [each["detail"] for each in market.get()["failing_webhooks"]] == ["The mail server answered 554."]


def test_one_recipients_trouble_neither_doubles_nor_stops_the_others_mail(embedded, serve):
    inbox, address = serve()
    market, inbox.refusals = send_through(embedded, f"smtp://{address}"), {"bo@example.com": "450 Busy"}
    assert (tried(market)["status"], inbox.offered) == ("pending", [])
    inbox.refusals["bo@example.com"] = "550 Unknown"
    embedded.deliver(timedelta(seconds=10))
    [delivery] = market.items("/webhooks/1/deliveries")
    assert (delivery["status"], [mail.recipients for mail in inbox.mails]) == ("delivered", [["ann@example.com"]])
    assert delivery["attempts"][-1]["detail"] == "It was sent to all but bo@example.com."
    assert "refused some of the addresses" in market.get()["detail"]
    inbox.refusals["ann@example.com"] = "550 Unknown"
    assert tried(market)["status"] == "failed"


@pytest.mark.parametrize(("login", "code"), [("bot:s3cret-typo@", 535), (LOGIN, 554)])
def test_the_password_is_never_shown_though_the_server_repeats_it(embedded, serve, caplog, login, code):
    caplog.set_level(logging.DEBUG)
    inbox, address = serve()
    market, inbox.verdict = send_through(embedded, f"smtp://{login}{address}"), f"554 Not for {PASSWORD}"
    delivery = tried(market)
    assert (delivery["status"], delivery["attempts"][0]["status_code"]) == ("failed", code)
    ours = [record.getMessage() for record in caplog.records if record.name != "mail.log"]
    assert "s3cret" not in str([delivery, market.get(), market.items("/webhooks"), embedded.worker, ours])


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        ("550 5.7.30 Basic authentication is not supported for Client Submission.", "no password will work"),
        ("534-5.7.9 Application-specific password required.\r\n534 5.7.9 Learn more", "make an app password"),
        ("535 5.7.139 Authentication unsuccessful, SmtpClientAuthentication is disabled", "allow Authenticated SMTP"),
        ("535 5.7.8 Username and Password not accepted.", "password in BRANDTIDE_SMTP_URL was not accepted"),
    ],
)
def test_a_refused_sign_in_names_its_cause_and_remedy(embedded, serve, refusal, advice):
    inbox, address = serve()
    market, inbox.sign_in_refusal = send_through(embedded, f"smtp://bot:s3cret@{address}"), refusal
    [attempt] = tried(market)["attempts"]
    assert advice in attempt["detail"] == market.get()["failing_webhooks"][0]["detail"]


@pytest.mark.parametrize("url", ["http://u:s3cret@h", "smtp://u:s3cret/x@h", "smtps://u:s3cret@h?tls=off", "s3cret"])
def test_a_faulty_setting_is_refused_without_being_quoted(url):
    with pytest.raises(Invalid, match="BRANDTIDE_SMTP_URL: must look like") as refusal:
        Settings.from_environment({"BRANDTIDE_SMTP_URL": url})
    assert "s3cret" not in str(refusal.value)


def test_a_server_that_drips_is_hung_up_on(embedded, monkeypatch):
    def drip():
        with server.accept()[0] as connection, suppress(OSError):
            for _ in range(600):
                connection.sendall(b"220-wait\r\n")
                time.sleep(0.05)

    monkeypatch.setattr(mailer, "SECONDS_ALLOWED", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as server:
        (dripping := threading.Thread(target=drip)).start()
        delivery = tried(send_through(embedded, f"smtp://127.0.0.1:{server.getsockname()[1]}"))
        dripping.join(10)
    assert (delivery["attempts"][0]["detail"], dripping.is_alive()) == ("No answer came in time.", False)


@pytest.mark.parametrize(
    "text",
    [
        "A\r\nBcc: eve@example.com\r\n.\r\n<b>B</b>",
        "=?utf-8?q?A=0D=0ABcc:_eve@example.com?=",
        "커피 😀\N{LINE SEPARATOR}& <i> " * 9,
    ],
)
def test_users_text_stays_text(text):
    sent = mail_message(Message(text, [Paragraph(text, is_heading=True), Paragraph(text)]), ["ann@example.com"], NOW)
    mail, shown = message_from_bytes(sent, policy=policy.default), " ".join(text.split())
    assert mail.keys() == ["Subject", "To", "Date", "Auto-Submitted", "MIME-Version", "Content-Type"]
    assert (mail["Subject"], mail.get_body("plain").get_content().count(shown)) == (shown, 3)
    assert mail.get_body("html").get_content().count("<") == 11
    assert (sent.isascii(), sent.count(b"\n")) == (True, sent.count(b"\r\n"))


def test_a_webhook_needs_a_mail_server_plain_addresses_and_the_matching_format(embedded):
    refused = embedded.market("without").call("POST", "/webhooks", HOOK)
    assert (refused.status_code, "BRANDTIDE_SMTP_URL" in refused.text) == (422, True)
    market = send_through(embedded, "smtp://127.0.0.1")
    tails = ["", "ann", "a@b.example?bcc=c@d.example", "a@b.example%0D%0ABcc:c@d.example", "é@b.example"]
    tails.append(",".join(f"{n}@example.com" for n in range(21)))
    for change in ({"format": "slack"}, {"url": URL}, *({"url": f"mailto:{tail}"} for tail in tails)):
        assert market.call("POST", "/webhooks", HOOK | change).status_code == 422, change
        assert market.call("PATCH", "/webhooks/1", change).status_code == 422, change
    assert market.ok("PATCH", "/webhooks/1", {"url": URL, "format": "json"})["format"] == "json"
