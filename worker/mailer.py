"""One e-mail, handed to the operator's mail server: over verified TLS, and in bounded time."""

import smtplib
import socket
import ssl
import threading
import time
from base64 import b64encode
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self

import anyio

from service.base.mail import Relay, is_address, parse_relay, recipients_of
from service.base.settings import Settings
from service.outbound.webhooks.responses import MAIL_TAKEN_FOR_SOME, sign_in_refusal
from worker.http_sender import SECONDS_ALLOWED, TOO_LATE, Outgoing, Reply, printable

_SECONDS_TO_PART = 1


@dataclass(frozen=True)
class Mailer:
    relay: Relay | None = None
    sender: str = "brandtide@localhost"
    tls: Callable[[], ssl.SSLContext] = ssl.create_default_context  # smtplib's own verifies nothing

    @classmethod
    def of(cls, settings: Settings) -> Self:
        if settings.smtp_url is None:
            return cls()
        relay = parse_relay(settings.smtp_url)
        return cls(relay, settings.smtp_from or (relay.user if is_address(relay.user) else cls.sender))

    def send(self, outgoing: Outgoing) -> Reply:
        if self.relay is None:
            return Reply(None, "BRANDTIDE_SMTP_URL is not set for the worker that sends.")
        deadline = time.monotonic() + SECONDS_ALLOWED
        try:
            reply = anyio.run(self._send, self.relay, outgoing, deadline)
        except smtplib.SMTPAuthenticationError as refusal:
            return Reply(refusal.smtp_code, sign_in_refusal(refusal.smtp_code, _reply_in(refusal).detail or ""))
        except OSError as error:  # smtplib's and ssl's too
            if isinstance(error, TimeoutError) or time.monotonic() >= deadline:
                return TOO_LATE
            reply = _reply_in(error)
        return reply._replace(detail=reply.detail and printable(_without_password(reply.detail, self.relay)))

    async def _send(self, relay: Relay, outgoing: Outgoing, deadline: float) -> Reply:
        with anyio.fail_after(SECONDS_ALLOWED + _SECONDS_TO_PART):  # no timeout bounds the look-up of a name
            return await anyio.to_thread.run_sync(self._converse, relay, outgoing, deadline, abandon_on_cancel=True)

    def _converse(self, relay: Relay, outgoing: Outgoing, deadline: float) -> Reply:
        message_id = f"<{outgoing.headers['webhook-id']}@{self.sender.partition('@')[2]}>"
        head = f"From: brandtide <{self.sender}>\r\nMessage-ID: {message_id}\r\n"
        with ExitStack() as cleanup:
            smtp = cleanup.enter_context(closing(_Connection(relay, self.tls(), deadline, cleanup)))
            smtp.secure()
            if relay.user:
                smtp.login(relay.user, relay.password)
            reply = _hand_over(smtp, self.sender, recipients_of(outgoing.url), head.encode() + outgoing.body)
            with suppress(OSError):  # the outcome stands, however the server parts
                smtp.quit()
            return reply


class _Connection(smtplib.SMTP):
    """It is cut at the deadline: smtplib's timeout is for each read, so a slow drip could stretch it."""

    def __init__(self, relay: Relay, tls: ssl.SSLContext, deadline: float, cleanup: ExitStack) -> None:
        self._relay, self._tls, self._deadline, self._cleanup = relay, tls, deadline, cleanup
        super().__init__(relay.host, relay.port)

    def secure(self) -> None:
        self.ehlo_or_helo_if_needed()
        if self._relay.tls != "starttls":
            return
        if self.has_extn("starttls"):
            self.starttls(context=self._tls)
            self.ehlo_or_helo_if_needed()
        elif not (self.sock and _is_loopback(self.sock)):
            raise smtplib.SMTPNotSupportedError("The mail server offers no STARTTLS, so nothing was sent.")

    def _get_socket(self, host: str, port: int, timeout: object) -> socket.socket:
        sock = socket.create_connection((host, port), SECONDS_ALLOWED / 3)
        sock.settimeout(SECONDS_ALLOWED)
        handle = self._cleanup.enter_context(sock.dup())  # TLS takes the original over
        timer = threading.Timer(self._deadline - time.monotonic(), _cut, [handle])
        timer.daemon = True
        timer.start()
        self._cleanup.callback(timer.cancel)
        return self._tls.wrap_socket(sock, server_hostname=host) if self._relay.tls == "implicit" else sock


def _hand_over(smtp: smtplib.SMTP, sender: str, recipients: list[str], message: bytes) -> Reply:
    """If one recipient has to wait, all do, so that a retry reaches nobody twice."""
    if (reply := _reply(*smtp.mail(sender))).status_code != 250:
        return reply
    refused = {}
    for address in recipients:
        code, text = smtp.rcpt(address)
        if code >= 500:
            refused[address] = _reply(code, text)
        elif code not in (250, 251):
            return _reply(code, text)
    if len(refused) == len(recipients):
        return refused[recipients[0]]
    reply = _reply(*smtp.data(message))
    return Reply(250, f"{MAIL_TAKEN_FOR_SOME} {', '.join(refused)}.") if refused and reply.status_code == 250 else reply


def _reply(code: int, text: bytes | str) -> Reply:
    return Reply(code if code > 0 else None, text if isinstance(text, str) else text.decode(errors="replace"))


def _reply_in(error: OSError) -> Reply:
    if isinstance(error, smtplib.SMTPResponseException) and error.smtp_code >= 400:
        return _reply(error.smtp_code, error.smtp_error)
    return Reply(None, error.strerror or str(error))


def _without_password(text: str, relay: Relay) -> str:
    if relay.password:
        as_sent = (b64encode(each.encode()).decode() for each in (f"\0{relay.user}\0{relay.password}", relay.password))
        for form in (*as_sent, relay.password):
            text = text.replace(form, "***")
    return text


def _is_loopback(sock: socket.socket) -> bool:
    return ip_address(sock.getpeername()[0]).is_loopback


def _cut(sock: socket.socket) -> None:
    with suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)
