"""Child processes that are replaced when they die, and that never outlive their parent."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from multiprocessing.process import BaseProcess

from service.base.database import Database
from service.base.heartbeats import BEAT_SECONDS, Role, beat
from service.base.logs import configure_logging
from worker.cores import follow_parent

_POLL_SECONDS = 0.3
_PAUSE_AFTER_ERROR_SECONDS = 2

log = logging.getLogger(__name__)


@contextmanager
def supervised(jobs: Sequence[Callable[[], None]], grace_seconds: float) -> Iterator[None]:
    """Keep each job running for the length of the block. At its end, SIGTERM raises SystemExit in each."""
    stopping = threading.Event()

    def supervise(job: Callable[[], None]) -> None:
        while not stopping.is_set():
            child = _start(job)
            while child.is_alive() and not stopping.wait(_POLL_SECONDS):
                pass
            _stop(child, grace_seconds)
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


@contextmanager
def beside(job: Callable[[], None], grace_seconds: float) -> Iterator[None]:
    """Run the job once, on another core. It is stopped at the block's end, so it must be one that can be resumed."""
    child = _start(job)
    try:
        yield
    finally:
        _stop(child, grace_seconds)


def _start(job: Callable[[], None]) -> BaseProcess:
    # Neither CUDA nor OpenMP survives a fork.
    child = multiprocessing.get_context("spawn").Process(target=_run, args=(job,))
    child.start()
    return child


def _stop(child: BaseProcess, grace_seconds: float) -> None:
    child.terminate()
    child.join(grace_seconds)
    child.kill()  # all work is in transactions, so nothing is left half done
    child.join()


def exit_on_sigterm(error: type[SystemExit] = SystemExit) -> None:
    """Leave by an exception, so that clean-up runs. A second SIGTERM does not cut that short."""

    def leave(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise error(0)

    signal.signal(signal.SIGTERM, leave)


def _run(job: Callable[[], None]) -> None:
    follow_parent()
    exit_on_sigterm()
    configure_logging()
    try:
        with suppress(SystemExit):
            job()
    except Exception:
        log.exception("A worker failed.")
        os._exit(1)
    os._exit(0)  # a thread that is still in torch would abort the usual way out


def give_way() -> None:
    """Let this process, which runs the analyses, yield the cores to the others, though never wholly."""
    os.environ["OMP_NUM_THREADS"] = "1"  # torch is not loaded yet
    os.nice(5)


@contextmanager
def surviving(what: str, fields: object = None) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic in a Rust library is no Exception
        log.exception("%s failed.", what, extra={"fields": fields or {}})
        time.sleep(_PAUSE_AFTER_ERROR_SECONDS)


def repeat(what: str, action: Callable[[], None], pause_seconds: float) -> None:
    while True:
        with surviving(what):
            action()
        time.sleep(pause_seconds)


def keep_beating(db: Database, *roles: Role, check: Callable[[], None] = lambda: None) -> None:
    """Beat for as long as `check` does not raise."""

    def check_and_beat() -> None:
        check()
        beat(db, roles, datetime.now(UTC))

    threading.Thread(target=repeat, args=("A heartbeat", check_and_beat, BEAT_SECONDS), daemon=True).start()
