"""Run the API and its embedded worker until interrupted."""

import logging
import signal
import socket
import sys

import uvicorn

from service.app import create_app
from service.database import Database
from service.errors import Invalid
from service.settings import Settings
from service.webhooks.addresses import AddressGuard
from worker.attempts import forgive_interruptions
from worker.embedded import embedded_worker


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Invalid(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from None


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def serve(db: Database, settings: Settings, listener: socket.socket) -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s")
    if settings.device == "cuda":  # fail now, rather than at the first fit
        from worker.devices import pick_device

        pick_device(settings.device)
    forgive_interruptions(db)
    # uvicorn raises a signal again once it has stopped. Leave by an exception, so that clean-up runs.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # The access log is off because search queries hold review text.
    app = create_app(db, settings.api_key, AddressGuard(settings.webhook_allow))
    config = uvicorn.Config(app, log_level="warning", access_log=False)
    with embedded_worker(settings):
        uvicorn.Server(config).run([listener])
