"""The Celery runner: a spawned process for each fit that may run at once, one for analyses, and one for light steps."""

import multiprocessing
import os
import time
from collections.abc import Callable, Collection
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import partial

from celery.exceptions import WorkerShutdown
from redis import RedisError

from service.base.database import connect
from service.base.settings import Device, Settings
from worker.broker import Broker, Queue
from worker.courier import SECONDS_ALLOWED
from worker.processes import exit_on_sigterm, supervised
from worker.steps import Step, Steps, give_way, keep_beating

_LIGHT_THREADS = 8
_CORES_PER_FIT = 4


def celery_workers(settings: Settings, queues: Collection[Queue], fits: int | None) -> AbstractContextManager[None]:
    """Without `fits`, run one for each GPU, or on a CPU one for every four cores and at least two."""
    jobs: list[Callable[[], None]] = [partial(_consume, settings, "light")] * ("light" in queues)
    if "fit" in queues:
        with ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn")
        ) as elsewhere:  # so that torch does not stay loaded
            gpus = elsewhere.submit(_count_gpus, settings.device).result()
        cores = os.cpu_count() or 1
        fits = fits or gpus or max(2, cores // _CORES_PER_FIT)
        jobs += [
            partial(_consume_fits, settings, number % max(gpus, 1), max(1, cores // fits)) for number in range(fits)
        ]
        jobs.append(partial(_consume_analyses, settings))
    return supervised(jobs, grace_seconds=SECONDS_ALLOWED + 5)


def _count_gpus(setting: Device) -> int:
    from worker.devices import count_gpus

    return count_gpus(setting)


def _consume_fits(settings: Settings, gpu: int, threads: int) -> None:
    import torch

    torch.set_num_threads(min(threads, torch.get_num_threads()))  # fits that each take every core slow all of them
    _consume(settings, "fit", gpu)


def _consume_analyses(settings: Settings) -> None:
    give_way()
    _consume(settings, "analysis")


def _consume(settings: Settings, queue: Queue, gpu: int = 0) -> None:
    db, broker = connect(settings.database), Broker(settings.broker_url)
    steps, fitted_at = Steps(db, settings, gpu), dict[int, float]()

    @broker.app.task(name="brandtide.step")
    def take(step: Step, row_id: int, published_at: float) -> None:
        # What piled up during a market's fit must not give it turn after turn while others wait.
        if published_at >= fitted_at.get(row_id, 0):
            steps.take(step, row_id)
            if step == "fit":
                fitted_at[row_id] = time.time()
        with suppress(RedisError):  # the marker expires by itself
            broker.finish(step, row_id)

    if queue != "analysis":  # its beat must not pass for that of a fit's process
        keep_beating(db, queue, check=broker.ping)
    # A fit runs in the main thread, so SIGTERM ends it at once. Celery takes any other exception for a failed task.
    exit_on_sigterm(WorkerShutdown)
    pool, concurrency = ("threads", _LIGHT_THREADS) if queue == "light" else ("solo", 1)
    broker.app.WorkController(
        queues=[queue],
        pool_cls=pool,
        concurrency=concurrency,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
