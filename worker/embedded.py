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

from service.database import Busy, connect
from service.settings import Settings
from worker.due import markets_to_fit, markets_to_score
from worker.scoring import update_scores

_POLL_SECONDS = 0.3
_PAUSE_AFTER_ERROR_SECONDS = 3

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
    scoring = lambda: markets_to_score(db), lambda market_id: update_scores(db, market_id)
    threading.Thread(target=_loop, args=scoring, daemon=True).start()

    from worker.devices import pick_device  # torch loads in the child alone
    from worker.fitting import advance_market

    _loop(
        lambda: markets_to_fit(db, datetime.now(UTC)),
        lambda market_id: advance_market(db, market_id, pick_device(settings.device), datetime.now(UTC)),
    )


def _loop(due: Callable[[], list[int]], step: Callable[[int], None]) -> None:
    while True:
        with _surviving("Looking for work"):
            for market_id in due():
                with _surviving(f"A step of market {market_id}"), suppress(Busy):
                    step(market_id)
        time.sleep(_POLL_SECONDS)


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
