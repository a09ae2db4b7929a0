"""The steps. Each module here declares one, as `STEP`, and loads torch only once it runs."""

from collections.abc import Collection, Sequence
from datetime import datetime
from importlib import import_module
from pkgutil import iter_modules

from sqlalchemy import false, or_, select
from sqlalchemy.orm import Session

from service.base.work import Work
from worker.jobs import Queue, Step

STEPS: dict[str, Step] = {
    module.name: import_module(f"{__name__}.{module.name}").STEP for module in iter_modules(__path__)
}


def ready_work(session: Session, queues: Collection[Queue], now: datetime) -> Sequence[Work]:
    """Return what these queues may start now. That which ran longest ago comes first."""
    ready = or_(false(), *(step.ready(now) for step in STEPS.values() if step.queue in queues))
    return session.scalars(select(Work).where(ready).order_by(Work.ran_at.nulls_first(), Work.subject)).all()
