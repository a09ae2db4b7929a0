"""Run the API, and without a broker its embedded worker, until interrupted."""

import gc
import socket
from contextlib import AbstractContextManager, nullcontext

import uvicorn

from service.app import create_app
from service.base.addresses import AddressGuard
from service.base.database import Database
from service.base.errors import Invalid
from service.base.logs import configure_logging
from service.base.settings import Settings
from service.base.work import forgive_interruptions
from worker.runners.embedded import embedded_worker
from worker.runners.processes import exit_on_sigterm


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Invalid(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from None
    # asyncio sets this only on sockets that it made. Without it, each reply on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def serve(db: Database, settings: Settings, listener: socket.socket) -> None:
    configure_logging()
    exit_on_sigterm()  # uvicorn raises the signal again once it has stopped
    guard = AddressGuard(settings.webhook_allow, allows_mail=bool(settings.smtp_url))
    app = create_app(db, settings.api_key, guard, feed_mirror=settings.feed_mirror, url=settings.url)
    # The access log is off because search queries hold review text.
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=20)
    gc.freeze()  # else each full collection walks all that was imported, and holds a request up for 0.1 s
    with nullcontext() if settings.broker_url else _own_worker(db, settings):
        uvicorn.Server(config).run([listener])


def _own_worker(db: Database, settings: Settings) -> AbstractContextManager[None]:
    if settings.device == "cuda":  # fail now, rather than at the first fit
        from worker.devices import count_gpus

        count_gpus(settings.device)
    with db.write() as session:
        forgive_interruptions(session)
    return embedded_worker(settings)
