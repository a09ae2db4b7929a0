"""Refuse, before any work is done, a body that is too large or a URL that no database can hold."""

import re

import anyio
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api.errors import error_response
from service.base import limits

_LINGER_SECONDS = 5
_LARGE_BODIES = {"reviews": limits.BATCH_BODY_BYTES, "imports": limits.FILE_BYTES}
_OF_A_MARKET = re.compile(r"(?:/v1)?/markets/[^/]+/(reviews|imports)")


class RequestGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif "\0" in scope["path"] or b"%00" in scope["query_string"]:
            await error_response(400, "The URL holds a NUL character.")(scope, receive, send)
        else:
            body = _Body(scope, receive, send)
            await self._app(scope, body.receive, body.send)


class _Body:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._receive, self._send = receive, send
        match = _OF_A_MARKET.fullmatch(scope["path"]) if scope["method"] == "POST" else None
        self._limit = _LARGE_BODIES[match[1]] if match else limits.OTHER_BODY_BYTES
        self._declared = int(Headers(scope=scope).get("content-length", 0))
        self._received = 0

    async def receive(self) -> Message:
        if self._declared <= self._limit:
            message = await self._receive()
            self._received += len(message.get("body", b""))
            if self._received <= self._limit:
                return message
        raise HTTPException(413, f"The body is over this call's limit of {self._limit:,} bytes.")

    async def send(self, message: Message) -> None:
        ends_reply = message["type"] == "http.response.body" and not message.get("more_body")
        if ends_reply and self._received < self._declared:
            # Closing on a client that is still sending would reset the connection before it reads why.
            await self._send({**message, "more_body": True})
            with anyio.move_on_after(_LINGER_SECONDS):
                while (await self._receive()).get("more_body"):
                    pass
            message = {"type": "http.response.body"}
        await self._send(message)
