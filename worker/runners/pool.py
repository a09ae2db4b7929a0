"""One process's jobs, each in a thread of its own, so that no market waits for another's to end."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Self

from service.base.database import Busy
from service.base.work import Work, forgive_interruptions
from worker.jobs import DeviceSpoiled, Job, Queue, Step, Worker
from worker.runners.processes import surviving
from worker.steps import ready_work

_SWITCH_SECONDS = 0.0005  # a short job gives up the interpreter at each query, and must get it back soon

log = logging.getLogger(__name__)


class Pool:
    def __init__(self, worker: Worker, queue: Queue, size: int) -> None:
        """Up to `size` jobs run at once. Those with a lease only wait for others, and are not counted."""
        self._worker = replace(worker, others_are_waiting=self._others_are_waiting)
        self._queue = queue
        self._room = threading.Semaphore(size)
        self._jobs: dict[str, tuple[Step, int, threading.Thread]] = {}
        sys.setswitchinterval(_SWITCH_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Let short jobs end. The others are cut short, which is no failure, and are resumed later."""
        for step, subject, thread in list(self._jobs.values()):
            if step.queue == "light" and not step.is_long:
                thread.join()
            else:
                with self._worker.db.write() as session:
                    forgive_interruptions(session, Work.step == step.name, Work.subject == subject)

    def start(self, step: Step, subject: int, then: Callable[[], None] = lambda: None) -> bool:
        """Wait for room and start the job, unless this process is at its subject. `then` is called at its end."""
        if (name := step.lock_name(subject)) in self._jobs:
            return False
        if not step.lease:
            self._room.acquire()
        thread = threading.Thread(target=self._run, args=(step, subject, then), daemon=True)
        self._jobs[name] = step, subject, thread
        thread.start()
        return True

    def wait_for_room(self) -> None:
        with self._room:
            pass

    def _run(self, step: Step, subject: int, then: Callable[[], None]) -> None:
        fields, now = {"step": step.name, f"{step.subject}_id": subject}, datetime.now(UTC)
        try:
            with surviving("A step", fields), suppress(Busy):
                try:
                    ran = self._worker.run(step, subject, now)
                except DeviceSpoiled:
                    os.kill(os.getpid(), signal.SIGTERM)  # the supervisor starts another process
                    raise
                if ran:
                    seconds = round((datetime.now(UTC) - now).total_seconds(), 3)
                    log.info("A step is done.", extra={"fields": fields | {"seconds": seconds}})
        finally:
            del self._jobs[step.lock_name(subject)]
            then()
            if not step.lease:
                self._room.release()

    def _others_are_waiting(self, job: Job) -> bool:
        with job.db.read() as session:
            ready = ready_work(session, [self._queue], datetime.now(UTC))
        busy = {work.subject for work in ready if work.running} | {job.work.subject}
        return any(work.subject not in busy for work in ready)
