"""Publish what the database says is due, again and again. Any number of schedulers may run."""

from datetime import UTC, datetime

from service.base.database import Database
from service.base.heartbeats import roles_alive
from worker.broker import QUEUE_OF, ROLE_OF, Broker
from worker.steps import DUE, keep_beating, repeat

_TICK_SECONDS = 0.5


def tick(db: Database, broker: Broker, now: datetime) -> None:
    with db.read() as session:
        alive = roles_alive(session, now)
    for step, due in DUE.items():
        if ROLE_OF[QUEUE_OF[step]] in alive:  # or its queue would grow for as long as nobody reads it
            for row_id in due(db, now):
                broker.publish(step, row_id)


def run_scheduler(db: Database, broker: Broker) -> None:
    keep_beating(db, "scheduler", check=broker.ping)
    repeat("Scheduling", lambda: tick(db, broker, datetime.now(UTC)), _TICK_SECONDS)
