"""The embedded runner: a child process of `serve` that loops over the steps."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from service.database import Busy, Database, connect
from service.settings import Settings
from service.webhooks.addresses import AddressGuard
from worker.courier import Courier
from worker.delivering import deliver
from worker.due import markets_to_fit, markets_to_score, webhooks_to_call
from worker.scoring import update_scores

_POLL_SECONDS = 0.3
_PAUSE_AFTER_ERROR_SECONDS = 3

_Step = Callable[[Database, int, datetime], None]

log = logging.getLogger(__name__)


@contextmanager
def embedded_worker(settings: Settings) -> Iterator[None]:
    """Keep a worker running for the length of the block, and replace it if it dies."""
    stopping = threading.Event()

    def supervise() -> None:
        while not stopping.is_set():
            # Neither CUDA nor OpenMP survives a fork.
            child = multiprocessing.get_context("spawn").Process(target=_work, args=(settings,), daemon=True)
            child.start()
            while child.is_alive() and not stopping.wait(_POLL_SECONDS):
                pass
            child.kill()  # all work is in transactions, so there is nothing to wind down
            child.join()
            if not stopping.wait(1):
                log.error("The worker exited with status %s. Starting another.", child.exitcode)

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()


def _work(settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent decides
    logging.basicConfig(format="%(levelname)s: %(message)s")
    db = connect(settings.database)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    courier = Courier(AddressGuard(settings.webhook_allow))
    for due, step in (
        (markets_to_score, update_scores),
        (webhooks_to_call, _in_threads(lambda db, webhook_id, now: deliver(db, webhook_id, courier, now))),
    ):
        threading.Thread(target=_loop, args=(db, due, step), daemon=True).start()

    from worker.devices import pick_device  # torch loads in the child alone
    from worker.fitting import advance_market

    _loop(
        db, markets_to_fit, lambda db, market_id, now: advance_market(db, market_id, pick_device(settings.device), now)
    )


def _loop(db: Database, due: Callable[[Database, datetime], list[int]], step: _Step) -> None:
    while True:
        with _surviving("Looking for work"):
            for row_id in due(db, datetime.now(UTC)):
                _take(step, db, row_id)
        time.sleep(_POLL_SECONDS)


def _take(step: _Step, db: Database, row_id: int) -> None:
    with _surviving("A step"), suppress(Busy):
        step(db, row_id, datetime.now(UTC))


def _in_threads(step: _Step) -> _Step:
    """Give each id a thread of its own, so that a slow one holds up no other."""
    threads: dict[int, threading.Thread] = {}

    def start(db: Database, row_id: int, _: datetime) -> None:
        if row_id not in threads or not threads[row_id].is_alive():
            threads[row_id] = threading.Thread(target=_take, args=(step, db, row_id), daemon=True)
            threads[row_id].start()

    return start


@contextmanager
def _surviving(what: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("%s failed.", what)
        time.sleep(_PAUSE_AFTER_ERROR_SECONDS)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
