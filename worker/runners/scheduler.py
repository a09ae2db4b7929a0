"""Publish what the database says is due, again and again. Any number of schedulers may run."""

from datetime import UTC, datetime

from service.base.database import Database
from service.base.heartbeats import roles_alive
from worker.runners.broker import ROLE_OF, Broker
from worker.runners.compacting import keep_compacting
from worker.runners.processes import keep_beating, repeat
from worker.steps import STEPS, ready_work

_TICK_SECONDS = 0.2


def tick(db: Database, broker: Broker, now: datetime) -> None:
    with db.read() as session:
        alive = roles_alive(session, now)  # a queue would grow for as long as nobody reads it
        ready = ready_work(session, [queue for queue, role in ROLE_OF.items() if role in alive], now)
    for work in ready:
        broker.publish(STEPS[work.step], work.subject)


def run_scheduler(db: Database, broker: Broker) -> None:
    keep_beating(db, "scheduler", check=broker.ping)
    keep_compacting(db)
    repeat("Scheduling", lambda: tick(db, broker, datetime.now(UTC)), _TICK_SECONDS)
