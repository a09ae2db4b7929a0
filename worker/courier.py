"""One HTTP request to a receiver: to an address that the guard has passed, in bounded time, with no redirects."""

from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import NamedTuple

import anyio
import httpx2

from service.base.addresses import Address, AddressGuard, Unresolved, parse_url
from service.base.errors import Invalid

SECONDS_ALLOWED = 15
_SECONDS_TO_CONNECT = 5
_REPLY_BYTES = 300


class Parcel(NamedTuple):
    url: str
    headers: dict[str, str]
    body: bytes


class Reply(NamedTuple):
    status_code: int | None
    detail: str | None = None  # the start of its body, or why none came
    retry_after: str | None = None


TOO_LATE = Reply(None, "No answer came in time.")


@dataclass(frozen=True)
class Courier:
    guard: AddressGuard
    # A bare transport, unlike a client, logs no URL and heeds no proxy that would dial for us.
    transport: Callable[[], httpx2.AsyncBaseTransport] = httpx2.AsyncHTTPTransport

    def send(self, parcel: Parcel) -> Reply:
        try:
            return anyio.run(self._send, parcel)
        except (TimeoutError, httpx2.TimeoutException):
            return TOO_LATE
        except (Invalid, Unresolved) as refusal:
            return Reply(None, str(refusal))
        except (httpx2.HTTPError, OSError) as error:
            return Reply(None, printable(f"{type(error).__name__}: {error}"))

    async def _send(self, parcel: Parcel) -> Reply:
        url = parse_url(parcel.url)
        with anyio.fail_after(SECONDS_ALLOWED):  # for the whole exchange, which a slow drip cannot stretch
            *first, last = await anyio.to_thread.run_sync(self.guard.addresses, url, abandon_on_cancel=True)
            for address in first:
                with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                    return await self._post(parcel, url, address)
            return await self._post(parcel, url, last)

    async def _post(self, parcel: Parcel, url: httpx2.URL, address: Address) -> Reply:
        headers = {
            "Host": url.netloc.decode(),
            "Content-Type": "application/json",
            "User-Agent": f"brandtide/{version('brandtide')}",
        }
        request = httpx2.Request(
            "POST",
            url.copy_with(host=str(address)),
            headers=headers | parcel.headers,
            content=parcel.body,
            extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _SECONDS_TO_CONNECT}},
        )
        async with self.transport() as transport, aclosing(await transport.handle_async_request(request)) as response:
            return Reply(response.status_code, await _beginning(response), response.headers.get("Retry-After"))


async def _beginning(response: httpx2.Response) -> str | None:
    """Read the first bytes only, and as they came: a compressed body could be of any size."""
    with anyio.move_on_after(1), suppress(httpx2.HTTPError):
        async for chunk in response.aiter_raw():
            return printable(chunk[:_REPLY_BYTES].decode(errors="replace"))
    return None


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text[:_REPLY_BYTES])
