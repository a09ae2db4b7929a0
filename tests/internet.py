"""A fake resolver and transport, so that no test dials anything but its own servers."""

import socket

import httpx2

from service.base.addresses import AddressGuard
from service.intake.feeds.fetching import Fetcher
from worker.http_sender import HttpSender

PUBLIC = "93.184.216.34"
URL = "https://hooks.example/services/s3cret"


class Internet:
    def __init__(self):
        self.names = {"hooks.example": [PUBLIC], "other.example": ["93.184.216.35"]}
        self.requests = []
        self.answer = lambda request: reply(200)
        self.guard = AddressGuard(resolve=self.resolve)
        self.http_sender = HttpSender(self.guard, lambda: httpx2.MockTransport(self._handle))
        self.fetcher = Fetcher(self.guard, "https://other.example", self.http_sender.transport)

    def resolve(self, host):
        # With this flag the system reads every spelling of a number, and asks no server.
        return self.names.get(host) or [
            found[4][0] for found in socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)
        ]

    def _handle(self, request):
        self.requests.append(request)
        return self.answer(request)


def reply(status, body=b"", **headers):
    async def stream():
        yield body

    return httpx2.Response(
        status, content=stream(), headers={name.replace("_", "-"): value for name, value in headers.items()}
    )
