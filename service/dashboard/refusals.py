"""A refused form is answered with the page that it is on, so no view needs code of its own for that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from starlette.datastructures import Headers
from starlette.types import Message

from service.dashboard.rendering import render

_ABOUT_THE_INPUT = (400, 404, 409, 422)
_DOWNLOAD = re.compile(r"/markets/[^/]+/.*\.\w+")
_OF_THE_REQUEST = ("type", "asgi", "http_version", "scheme", "server", "client", "root_path")


@dataclass(frozen=True)
class Refused:
    detail: str
    form: dict[str, object]  # which one it was and what it held, for forms.js to put back


def error_page(request: Request, status: int, detail: str) -> HTMLResponse:
    return render("error", status, detail=detail, visit=getattr(request.state, "visit", None))


async def refuse(request: Request, status: int, detail: str) -> Response:
    """Show the reason on the nearest page that opens, and otherwise on one of its own."""
    # A script that sends a form shows the answer itself.
    if status in _ABOUT_THE_INPUT and "x-csrf-token" not in request.headers and not refused_of(request):
        path, is_post = request.url.path, request.method == "POST"
        typed = await request.form() if is_post and hasattr(request.state, "form_is_ours") else request.query_params
        fields = [
            (name, value)
            for name, value in typed.multi_items()
            if name not in ("csrf", "nonce", "key") and isinstance(value, str)
        ]
        refused = Refused(detail, {"method": request.method.lower(), "path": path, "fields": fields})
        for address in dict.fromkeys(_pages_with_the_form(request)):
            if page := await _open(request, address, refused):
                return HTMLResponse(page, status)
    return error_page(request, status, detail)


def refused_of(request: Request) -> Refused | None:
    """Return the refusal that this page is being opened to show."""
    return getattr(request.state, "refused", None)


def _pages_with_the_form(request: Request) -> Iterator[str]:
    path, came_from = request.scope["raw_path"].decode("latin-1"), urlsplit(request.headers.get("referer", ""))
    if _DOWNLOAD.fullmatch(path):
        return
    if came_from.path == path or (request.method == "POST" and came_from.path.startswith("/")):
        yield f"{came_from.path}?{came_from.query}".removesuffix("?")
    if request.method == "POST" or request.url.query:
        yield path
    while request.method == "POST" and path:
        yield (path := path.rpartition("/")[0]) or "/"


async def _open(request: Request, address: str, refused: Refused) -> bytes | None:
    """Ask the app for a page, as this visitor."""
    path, _, query = address.partition("?")
    scope = {name: request.scope[name] for name in _OF_THE_REQUEST if name in request.scope} | {
        "method": "GET",
        "path": unquote(path),
        "raw_path": path.encode("latin-1"),
        "query_string": query.encode("latin-1"),
        "headers": [pair for pair in request.scope["headers"] if pair[0] in (b"host", b"cookie")],
        "state": {"refused": refused},
    }
    messages: list[Message] = []

    async def receive() -> Message:
        return {"type": "http.disconnect"}

    async def send(message: Message) -> None:
        messages.append(message)

    await request.app(scope, receive, send)
    if not messages or messages[0]["status"] != 200:
        return None
    page = b"".join(message["body"] for message in messages[1:])
    is_html = Headers(raw=messages[0]["headers"]).get("content-type", "").startswith("text/html")
    return page if is_html and b'id="refused"' in page else None
