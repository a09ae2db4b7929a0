"""Fetch one address, in bounded time and bytes. No message here repeats a URL, a key or what the server said."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from io import BytesIO
from typing import IO, Any
from urllib.parse import urlencode

import anyio
import httpx2

from service.base import limits
from service.base.addresses import AddressGuard, Unresolved, parse_url
from service.base.errors import Invalid
from service.base.guarded_http import Transport, failure_in_words, send_request

_REDIRECTS = 5
_UNPACKED_AT_ONCE = 2**20
_ADVICE = {
    401: "Check the feed's key or address.",
    403: "Check the feed's key or address.",
    404: "Nothing is there.",
    410: "Nothing is there.",
}


class FeedError(Invalid):
    """Why a poll failed, in words that any key may read."""

    def __init__(self, message: str, *, needs_mending: bool = False) -> None:
        super().__init__(message)
        self.needs_mending = needs_mending


class _Declined(FeedError):
    def __init__(self, status: int) -> None:
        super().__init__(
            f"The server answered {status}. {_ADVICE.get(status, '')}".strip(), needs_mending=status in _ADVICE
        )
        self.answered = status


class Throttled(FeedError):
    def __init__(self, status: int, retry_after: str | None) -> None:
        super().__init__(f"The server answered {status}, and asks for fewer calls.")
        self.retry_after = retry_after


@contextmanager
def advising(advice: Mapping[int, str], about: str = "") -> Iterator[None]:
    """Say what these statuses mean at one service, and what a failure is `about`."""
    lead = f"{about}: " * bool(about)
    try:
        yield
    except Throttled:
        raise
    except FeedError as error:
        if isinstance(error, _Declined) and (status := error.answered) in advice:
            raise FeedError(f"{lead}The server answered {status}. {advice[status]}", needs_mending=True) from None
        raise FeedError(f"{lead}{error}", needs_mending=error.needs_mending) from None


@dataclass(frozen=True)
class Fetcher:
    guard: AddressGuard
    mirror: str | None = None  # an address that stands in for all the services
    transport: Transport = httpx2.AsyncHTTPTransport

    def json(
        self,
        url: httpx2.URL,
        headers: Mapping[str, str],
        throttles_with: int = HTTPStatus.TOO_MANY_REQUESTS,
        form: Mapping[str, str] | None = None,
    ) -> Any:
        body = BytesIO()
        self.fetch(url, headers, body, limits.FEED_PAGE_BYTES, limits.FEED_PAGE_SECONDS, throttles_with, form)
        try:
            return json.loads(body.getvalue())
        except (ValueError, RecursionError):
            raise FeedError("The answer is not JSON.") from None

    def fetch(
        self,
        url: httpx2.URL,
        headers: Mapping[str, str],
        into: IO[bytes],
        most_bytes: int,
        seconds: float,
        throttles_with: int = HTTPStatus.TOO_MANY_REQUESTS,
        form: Mapping[str, str] | None = None,
    ) -> httpx2.Response:
        """Write the body `into` a file.

        `headers` go to the URL's own origin alone, and a `form` is posted to the URL alone, since they may hold a key.
        """
        method, body = ("POST", urlencode(form).encode()) if form else ("GET", None)
        headers = {**headers, "Content-Type": "application/x-www-form-urlencoded"} if form else headers

        async def follow() -> httpx2.Response:
            at = url
            with anyio.fail_after(seconds):  # for all of it, which a slow drip cannot stretch
                for _ in range(_REDIRECTS + 1):
                    sent = {"Accept-Encoding": "gzip", **(headers if origin(at) == origin(url) else {})}
                    async with send_request(self.guard, self.transport, method, at, sent, body) as response:
                        if form or not response.has_redirect_location:
                            _check_status(response, throttles_with, is_conditional="If-None-Match" in sent)
                            await _copy_body(response, into, most_bytes)
                            return response
                        at = _redirected(at, response.headers["Location"])
            raise FeedError(f"The address redirects more than {_REDIRECTS} times.", needs_mending=True)

        try:
            return anyio.run(follow)
        except FeedError:
            raise
        except TimeoutError:
            raise FeedError(f"No whole answer came within {seconds:g} s.") from None
        except Invalid as refusal:
            raise FeedError(f"The address {refusal.reason}", needs_mending=True) from None
        except Unresolved as error:
            raise FeedError(str(error)) from None
        except (httpx2.HTTPError, OSError, zlib.error) as error:
            raise FeedError(failure_in_words(error)) from None


def origin(url: httpx2.URL) -> object:
    return url.scheme, url.raw_host, url.port


def _redirected(url: httpx2.URL, location: str) -> httpx2.URL:
    try:
        target = parse_url(str(url.join(location)))
    except (httpx2.InvalidURL, ValueError, Invalid):
        raise FeedError("The address redirects to one that cannot be fetched.", needs_mending=True) from None
    if (url.scheme, target.scheme) == ("https", "http"):
        raise FeedError("The address redirects from https to http.", needs_mending=True)
    return target


def _check_status(response: httpx2.Response, throttles_with: int, *, is_conditional: bool) -> None:
    status, retry_after = response.status_code, response.headers.get("Retry-After")
    if status == HTTPStatus.OK or (is_conditional and status == HTTPStatus.NOT_MODIFIED):
        return
    if retry_after or status in (HTTPStatus.TOO_MANY_REQUESTS, throttles_with):
        raise Throttled(status, retry_after)
    raise _Declined(status)


async def _copy_body(response: httpx2.Response, into: IO[bytes], most_bytes: int) -> None:
    """Unpack it here, a piece at a time: a small compressed body can stand for any number of bytes."""
    encoding = response.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise FeedError("The answer is compressed in a way that was not asked for.", needs_mending=True)
    unpacker, received = zlib.decompressobj(wbits=31), 0

    def check(size: int) -> None:
        if size > most_bytes:
            raise FeedError(f"The answer is over the limit of {most_bytes // 2**20} MiB.", needs_mending=True)

    async for chunk in response.aiter_raw():
        check(received := received + len(chunk))
        if encoding == "identity":
            into.write(chunk)
        while encoding == "gzip" and chunk:
            unpacker = zlib.decompressobj(wbits=31) if unpacker.eof else unpacker  # a body may have several members
            into.write(unpacker.decompress(chunk, _UNPACKED_AT_ONCE))
            check(into.tell())
            chunk = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
    if encoding == "gzip" and received and not unpacker.eof:
        raise FeedError("The answer broke off.")
