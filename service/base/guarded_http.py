"""One HTTP request, to an address that the guard has passed."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from importlib.metadata import version

import anyio
import httpx2

from service.base.addresses import Address, AddressGuard

_SECONDS_TO_CONNECT = 5
_LONGEST_PAUSE = timedelta(hours=24)

# A bare transport, unlike a client, logs no URL, follows no redirect and heeds no proxy that would connect for us.
Transport = Callable[[], httpx2.AsyncBaseTransport]


@asynccontextmanager
async def send_request(
    guard: AddressGuard,
    transport: Transport,
    method: str,
    url: httpx2.URL,
    headers: Mapping[str, str],
    body: bytes | None = None,
) -> AsyncIterator[httpx2.Response]:
    """Yield the response, with its body unread. The caller bounds the time."""
    own = {"Host": url.netloc.decode(), "User-Agent": f"brandtide/{version('brandtide')}"}
    extensions = {"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _SECONDS_TO_CONNECT}}

    async def ask(address: Address) -> httpx2.Response:
        direct = url.copy_with(host=str(address))
        request = httpx2.Request(method, direct, headers={**own, **headers}, content=body, extensions=extensions)
        return await opened.handle_async_request(request)

    async def ask_each() -> httpx2.Response:
        *first, last = await anyio.to_thread.run_sync(guard.addresses, url, abandon_on_cancel=True)
        for address in first:
            with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                return await ask(address)
        return await ask(last)

    async with transport() as opened, aclosing(await ask_each()) as response:
        yield response


def failure_in_words(error: Exception) -> str:
    """Say what went wrong with a call, without the error's own text, which may repeat a secret."""
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "The server's certificate could not be trusted."
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        return "No connection could be made to the server."
    return "The server's answer broke off, or could not be understood."


def paused_until(retry_after: str | None, now: datetime) -> datetime | None:
    """Read a Retry-After header, which holds seconds or a date."""
    with suppress(ValueError, OverflowError):
        if retry_after and retry_after.isdecimal():
            return now + timedelta(seconds=min(int(retry_after), _LONGEST_PAUSE.total_seconds()))
        moment = parsedate_to_datetime(retry_after or "")
        return max(now, min(moment.replace(tzinfo=moment.tzinfo or UTC), now + _LONGEST_PAUSE))
    return None
