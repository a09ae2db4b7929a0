"""Publish what the database says is due, again and again. Any number of schedulers may run."""

import time
from datetime import UTC, datetime
from math import inf

from service.database import Database
from service.operations.heartbeats import BEAT_SECONDS, beat, roles_alive
from worker.broker import QUEUE_OF, Broker
from worker.steps import DUE, repeat

_TICK_SECONDS = 0.5


def tick(db: Database, broker: Broker, now: datetime) -> None:
    with db.read() as session:
        alive = roles_alive(session, now)
    for step, due in DUE.items():
        if QUEUE_OF[step] in alive:  # or its queue would grow for as long as nobody reads it
            for row_id in due(db, now):
                broker.publish(step, row_id)


def run_scheduler(db: Database, broker: Broker) -> None:
    last_beat = -inf

    def tick_and_beat() -> None:
        nonlocal last_beat
        tick(db, broker, datetime.now(UTC))
        if time.monotonic() - last_beat >= BEAT_SECONDS:
            broker.ping()  # without Redis, a scheduler is as good as dead
            beat(db, ("scheduler",), datetime.now(UTC))
            last_beat = time.monotonic()

    repeat("Scheduling", tick_and_beat, _TICK_SECONDS)
