"""Child processes that are replaced when they die, and that never outlive their parent."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from service.base.logs import configure_logging

_POLL_SECONDS = 0.3

log = logging.getLogger(__name__)


@contextmanager
def supervised(jobs: Sequence[Callable[[], None]], grace_seconds: float) -> Iterator[None]:
    """Keep each job running for the length of the block. At its end, SIGTERM raises SystemExit in each."""
    stopping = threading.Event()

    def supervise(job: Callable[[], None]) -> None:
        while not stopping.is_set():
            # Neither CUDA nor OpenMP survives a fork.
            child = multiprocessing.get_context("spawn").Process(target=_run, args=(job,), daemon=True)
            child.start()
            while child.is_alive() and not stopping.wait(_POLL_SECONDS):
                pass
            child.terminate()
            child.join(grace_seconds)
            child.kill()  # all work is in transactions, so nothing is left half done
            child.join()
            if not stopping.wait(1):
                log.error("A worker exited with status %s. Starting another.", child.exitcode)

    supervisors = [threading.Thread(target=supervise, args=(job,), daemon=True) for job in jobs]
    for supervisor in supervisors:
        supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        for supervisor in supervisors:
            supervisor.join()


def exit_on_sigterm(error: type[SystemExit] = SystemExit) -> None:
    """Leave by an exception, so that clean-up runs. A second SIGTERM does not cut that short."""

    def leave(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise error(0)

    signal.signal(signal.SIGTERM, leave)


def _run(job: Callable[[], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent decides
    exit_on_sigterm()
    configure_logging()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        job()
    except Exception:
        log.exception("A worker failed.")
        sys.exit(1)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
