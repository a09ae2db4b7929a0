"""The cores that this process may use, and sharing work among them."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any, TypeVar

from service.base.garbage_collection import collect_seldom

_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # of cgroups 2, and of cgroups 1
_MOST_PROCESSES = 8  # one process stores what they make, and keeps up with no more

_Label = TypeVar("_Label")
_Result = TypeVar("_Result")


@cache
def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """In a container, `os.cpu_count` gives those of the whole host."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no quota is written as "max", or as -1
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in files).split())
            if quota > 0:
                return min(cores, ceil(quota / period))
    return cores


def on_every_core(
    work: Callable[..., _Result], tasks: Iterable[tuple[_Label, tuple[Any, ...]]], *, is_worth_it: bool
) -> Iterator[tuple[_Label, _Result]]:
    """Call `work` with each task's arguments, and yield the results in order. Only a few are held at a time."""
    processes = min(usable_cores(), _MOST_PROCESSES)
    if processes == 1 or not is_worth_it:
        yield from ((label, work(*arguments)) for label, arguments in tasks)
        return
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), follow_parent) as pool:
        running = deque[tuple[_Label, Future[_Result]]]()
        for label, arguments in tasks:
            running.append((label, pool.submit(work, *arguments)))
            if len(running) > processes:
                label, future = running.popleft()
                yield label, future.result()
        yield from ((label, future.result()) for label, future in running)


@contextmanager
def ahead(items: Iterable[_Result], *, is_worth_it: bool) -> Iterator[Iterator[_Result]]:
    """Have a thread make each item while the caller works on the one before. No item may be None.

    NumPy, torch and the database let go of the interpreter for over half of a model's time.
    """
    source = iter(items)

    def made(coming: Future[_Result | None]) -> Iterator[_Result]:
        while (item := coming.result()) is not None:
            coming = pool.submit(next, source, None)
            yield item

    with ThreadPoolExecutor(1) as pool:
        yield made(pool.submit(next, source, None)) if is_worth_it and usable_cores() > 1 else source


def follow_parent() -> None:
    """Set up a child process. It leaves Ctrl-C to its parent, and never outlives it."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_seldom()
    threading.Thread(target=exit_with_parent, daemon=True).start()
