"""Celery on Redis, only ever used to wake a worker. A message holds an id, and may be lost or doubled."""

import ssl
import time
from typing import Literal

from celery import Celery
from redis import Redis

from service.base.errors import Invalid
from service.base.heartbeats import Role
from worker.steps import Step

Queue = Literal["fit", "light", "analysis"]

QUEUE_OF: dict[Step, Queue] = {"fit": "fit", "score": "light", "deliver": "light", "analyse": "analysis"}
ROLE_OF: dict[Queue, Role] = {"fit": "fit", "light": "light", "analysis": "fit"}  # of the worker that reads it
REPUBLISH_SECONDS = 10
_TIMEOUTS = {"socket_timeout": 10, "socket_connect_timeout": 5}


class Broker:
    def __init__(self, url: str | None) -> None:
        if url is None:
            raise Invalid("BRANDTIDE_BROKER_URL is not set. Without Redis, `brandtide serve` does all the work itself.")
        self.app = Celery("brandtide", broker=url, set_as_current=False)
        self.app.conf.update(
            # With a late ack, Redis would hand a long fit to a second worker. What is lost is due again anyway.
            task_acks_late=False,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_disable_prefetch=True,
            # No limit on unacknowledged messages: kombu would count one whose ack failed against it for ever.
            worker_prefetch_multiplier=0,
            worker_enable_remote_control=False,
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_use_ssl=url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},  # not the default
            broker_transport_options=_TIMEOUTS | {"socket_keepalive": True},
        )
        self._redis = Redis.from_url(url, **_TIMEOUTS)

    def ping(self) -> None:
        """A process that cannot reach Redis is as good as dead."""
        self._redis.ping()

    def publish(self, step: Step, row_id: int) -> None:
        """Do nothing if the same message went out a moment ago, and no worker has finished with it."""
        if self._redis.set(_marker(step, row_id), 1, nx=True, ex=REPUBLISH_SECONDS):
            self.app.send_task("brandtide.step", args=(step, row_id, time.time()), queue=QUEUE_OF[step])

    def finish(self, step: Step, row_id: int) -> None:
        self._redis.delete(_marker(step, row_id))


def _marker(step: Step, row_id: int) -> str:
    return f"brandtide:published:{step}:{row_id}"
