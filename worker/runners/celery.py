"""The Celery runner: a spawned process for each fit that may run at once, one for analyses, and one for light steps."""

import multiprocessing
import time
from collections.abc import Callable, Collection
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from celery.exceptions import WorkerShutdown

from service.base.database import connect
from service.base.settings import Device, Settings
from worker.cores import usable_cores
from worker.http_sender import SECONDS_ALLOWED
from worker.jobs import Queue, Worker
from worker.runners.broker import Broker
from worker.runners.pool import Pool
from worker.runners.processes import exit_on_sigterm, give_way, keep_beating, supervised
from worker.steps import STEPS

_AT_ONCE: dict[Queue, int] = {"light": 8, "fit": 1, "analysis": 2}  # in each process
_CORES_PER_FIT = 4


def celery_workers(settings: Settings, queues: Collection[Queue], fits: int | None) -> AbstractContextManager[None]:
    """Without `fits`, run one for each GPU, or on a CPU one for every four cores and at least two."""
    jobs: list[Callable[[], None]] = [partial(_consume, settings, "light")] * ("light" in queues)
    if "fit" in queues:
        gpus = 0 if settings.device == "cpu" else _count_gpus_elsewhere(settings.device)
        cores = usable_cores()
        fits = fits or gpus or max(2, cores // _CORES_PER_FIT)
        jobs += [
            partial(_consume_fits, settings, number % max(gpus, 1), max(1, cores // fits)) for number in range(fits)
        ]
        jobs.append(partial(_consume_analyses, settings))
    return supervised(jobs, grace_seconds=SECONDS_ALLOWED + 5)


def _count_gpus_elsewhere(setting: Device) -> int:
    """Ask in another process, so that torch does not stay loaded in this one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as elsewhere:
        return elsewhere.submit(_count_gpus, setting).result()


def _count_gpus(setting: Device) -> int:
    from worker.devices import count_gpus

    return count_gpus(setting)


def _consume_fits(settings: Settings, gpu: int, threads: int) -> None:
    from worker.devices import limit_threads

    limit_threads(threads)
    _consume(settings, "fit", gpu)


def _consume_analyses(settings: Settings) -> None:
    give_way()
    _consume(settings, "analysis")


def _consume(settings: Settings, queue: Queue, gpu: int = 0) -> None:
    db, broker = connect(settings.database), Broker(settings.broker_url)
    ended_at: dict[tuple[str, int], float] = {}

    def finish(name: str, subject: int) -> None:
        ended_at[name, subject] = time.time()
        broker.finish(STEPS[name], subject)

    @broker.app.task(name="brandtide.step")
    def take(name: str, subject: int, published_at: float) -> None:
        # What piled up during a market's job must not give it turn after turn while others wait.
        is_fresh = published_at >= ended_at.get((name, subject), 0)
        if is_fresh and pool.start(STEPS[name], subject, then=partial(finish, name, subject)):
            pool.wait_for_room()  # so that the next message goes to a process that is free
        else:
            broker.finish(STEPS[name], subject)

    if queue != "analysis":  # its beat must not pass for that of a fit's process
        keep_beating(db, queue, check=broker.ping)
    exit_on_sigterm(WorkerShutdown)  # Celery takes any other exception for a failed task
    with Pool(replace(Worker.of(db, settings), gpu=gpu), queue, _AT_ONCE[queue]) as pool:
        broker.app.WorkController(
            queues=[queue],
            pool_cls="solo",
            concurrency=1,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
