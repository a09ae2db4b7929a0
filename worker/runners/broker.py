"""Celery on Redis, only ever used to wake a worker. A message holds an id, and may be lost or doubled."""

import ssl
import time
from contextlib import suppress

from celery import Celery
from redis import Redis, RedisError

from service.base.errors import Invalid
from service.base.heartbeats import Role
from worker.jobs import Queue, Step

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

    def publish(self, step: Step, subject: int) -> None:
        """Do nothing if the same message went out a moment ago, and no worker has finished with it."""
        if self._redis.set(_marker(step, subject), 1, nx=True, ex=REPUBLISH_SECONDS):
            self.app.send_task("brandtide.step", args=(step.name, subject, time.time()), queue=step.queue)

    def finish(self, step: Step, subject: int) -> None:
        with suppress(RedisError):  # the marker expires by itself
            self._redis.delete(_marker(step, subject))


def _marker(step: Step, subject: int) -> str:
    return f"brandtide:published:{step.name}:{subject}"
