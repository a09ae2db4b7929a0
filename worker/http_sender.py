"""One HTTP request to a receiver: to an address that the guard has passed, in bounded time, with no redirects."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import anyio
import httpx2

from service.base.addresses import AddressGuard, Unresolved, parse_url
from service.base.errors import Invalid
from service.base.guarded_http import Transport, failure_in_words, send_request

SECONDS_ALLOWED = 15
_REPLY_BYTES = 300


class Outgoing(NamedTuple):
    url: str
    headers: dict[str, str]
    body: bytes


class Reply(NamedTuple):
    status_code: int | None
    detail: str | None = None  # the start of its body, or why none came
    retry_after: str | None = None


TOO_LATE = Reply(None, "No answer came in time.")


@dataclass(frozen=True)
class HttpSender:
    guard: AddressGuard
    transport: Transport = httpx2.AsyncHTTPTransport

    def send(self, outgoing: Outgoing) -> Reply:
        try:
            return anyio.run(self._send, outgoing)
        except (TimeoutError, httpx2.TimeoutException):
            return TOO_LATE
        except (Invalid, Unresolved) as refusal:
            return Reply(None, str(refusal))
        except (httpx2.HTTPError, OSError) as error:
            return Reply(None, failure_in_words(error))

    async def _send(self, outgoing: Outgoing) -> Reply:
        url, headers = parse_url(outgoing.url), {"Content-Type": "application/json"} | outgoing.headers
        with anyio.fail_after(SECONDS_ALLOWED):  # for the whole exchange, which a slow drip cannot stretch
            async with send_request(self.guard, self.transport, "POST", url, headers, outgoing.body) as response:
                return Reply(response.status_code, await _beginning(response), response.headers.get("Retry-After"))


async def _beginning(response: httpx2.Response) -> str | None:
    """Read the first bytes only, and as they came: a compressed body could be of any size."""
    with anyio.move_on_after(1), suppress(httpx2.HTTPError):
        async for chunk in response.aiter_raw():
            return printable(chunk[:_REPLY_BYTES].decode(errors="replace"))
    return None


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text[:_REPLY_BYTES])
