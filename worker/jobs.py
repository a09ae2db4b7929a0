"""What a step declares, and what every run of one goes through: its lock, its back-off, and its record."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal, Self

from sqlalchemy import ColumnElement, and_, or_, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from service.base.addresses import AddressGuard
from service.base.database import Database
from service.base.settings import Device, Settings
from service.base.work import SETTLING_TIME, Work, due, lock_work
from service.intake.feeds.fetching import Fetcher
from service.records.markets import Market
from worker.http_sender import HttpSender
from worker.mailer import Mailer

Queue = Literal["light", "fit", "analysis"]

LONGEST_WAIT = timedelta(seconds=20)
_LONGEST_STAGGER = timedelta(seconds=30)
_DIED = "The worker died during it, most often for lack of memory."


class Superseded(Exception):
    """The subject is gone or is to be rebuilt, or another worker has taken over. The work in hand is of no use."""


class TurnOver(Exception):
    """The job has stored what it has done so far, and makes way for another market's. It stays due."""


class DeviceSpoiled(Exception):
    """The GPU failed in a way that leaves it useless to this process."""


def due_and_settled(now: datetime) -> ColumnElement[bool]:
    """Let a burst of writes settle, but never starve under a steady stream."""
    has_waited = Work.wanted_at <= now - SETTLING_TIME, Work.waiting_since <= now - LONGEST_WAIT
    return and_(due(now), or_(Work.waiting_since.is_(None), *has_waited))


@dataclass(frozen=True)
class Step:
    name: str
    queue: Queue
    run: Callable[["Job"], None]
    is_due: Callable[[datetime], ColumnElement[bool]] = due  # a condition on its rows of Work
    subject: str = "market"  # what it works on
    # A lock dies with its holder, but takes up a connection. A step that mostly waits for others has a lease instead.
    lease: timedelta | None = None
    is_long: bool = False  # a light step that may take minutes. It holds up no other, and an exit cuts it short.

    def ready(self, now: datetime) -> ColumnElement[bool]:
        return and_(Work.step == self.name, self.is_due(now), or_(Work.not_before.is_(None), Work.not_before <= now))

    def lock_name(self, subject: int) -> str:
        """On one queue, a subject has one job at a time."""
        return f"{self.name if self.lease or self.is_long else self.queue}-{subject}"


@dataclass(frozen=True)
class Worker:
    """What a process runs its jobs with."""

    db: Database
    http_sender: HttpSender
    device: Device = "auto"
    gpu: int = 0
    models: Path | None = None  # the pretrained ones' folder, unless they are turned off
    others_are_waiting: Callable[["Job"], bool] = lambda _: False
    on_progress: Callable[[float, str | None], None] = lambda done, doing: None
    mailer: Mailer = field(default_factory=Mailer)
    dashboard_url: str | None = None
    fetcher: Fetcher = field(default_factory=lambda: Fetcher(AddressGuard()))

    @classmethod
    def of(cls, db: Database, settings: Settings) -> Self:
        return cls(
            db,
            HttpSender(AddressGuard(settings.webhook_allow)),
            settings.device,
            models=settings.models if settings.pretrained else None,
            mailer=Mailer.of(settings),
            dashboard_url=settings.url,
            fetcher=Fetcher(AddressGuard(settings.webhook_allow), settings.feed_mirror),
        )

    def run(self, step: Step, subject: int, now: datetime) -> bool:
        """Run the step if it is ready, and say whether it was. Raises Busy if another worker is at this subject."""
        with nullcontext() if step.lease else self.db.lock(step.lock_name(subject), wait=False):
            return self._attempt(step, subject, now, step.ready(now))

    def finish(self, step: Step, subject: int, now: datetime) -> None:
        """Do what is left to do, without a pause or a back-off. If another worker is at it, wait for that first."""
        with self.db.lock(step.lock_name(subject), wait=True):
            self._attempt(step, subject, now, and_(Work.step == step.name, due(now)))

    def _attempt(self, step: Step, subject: int, now: datetime, wanted: ColumnElement[bool]) -> bool:
        with self.db.write() as session:
            if (work := session.scalar(select(Work).where(Work.subject == subject, wanted).with_for_update())) is None:
                return False
            if work.running:  # its lock or lease is ours now, so whoever set this is gone
                # Jobs that share a process die together. If they also came back together, none would ever end.
                work.note_failure(_DIED, now + _LONGEST_STAGGER * random.random())
            work.running, work.runs, work.ran_at = True, work.runs + 1, now
            work.not_before = now + step.lease if step.lease else work.not_before
            job = Job(self, step, work, session.get_one(Market, work.market_id), now)
        outcome: BaseException | None = None
        try:
            step.run(job)
        except (Superseded, TurnOver) as ending:
            outcome = ending
        except BaseException as error:  # a panic in a Rust library is no Exception
            outcome = error
            raise
        finally:
            with self.db.write() as session:
                job.record(session, outcome)
        return True


@dataclass
class Job:
    """One run of a step. `work` and `market` are as they were when it began, and the step may set the rest."""

    worker: Worker
    step: Step
    work: Work
    market: Market
    now: datetime
    due_at: datetime | None = None
    not_before: datetime | None = None
    shortfall: str | None = None
    _began: float = field(default_factory=time.monotonic)

    @property
    def db(self) -> Database:
        return self.worker.db

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @contextmanager
    def reading(self) -> Iterator[tuple[Session, Market]]:
        with self.db.read() as session:
            yield session, self._unchanged(session.get(Market, self.market.id))

    @contextmanager
    def writing(self, progress: float = 0, doing: str | None = None) -> Iterator[tuple[Session, Market]]:
        """Write under the market's lock, if what the job has built on is still current."""
        with self.db.write() as session:
            market = self._unchanged(session.get(Market, self.market.id, with_for_update=True))
            if (work := self._own_work(session)) is None:
                raise Superseded
            work.progress, work.doing = progress, doing
            yield session, market

    def clock(self) -> datetime:
        """Return `now`, moved on by the time that the job has run."""
        return self.now + timedelta(seconds=self.seconds)

    @contextmanager
    def keeping(self, lease: timedelta) -> Iterator[None]:
        """Renew the lease during a run that may outlast it. So it can be short, and soon ends if the worker dies."""
        ended = threading.Event()

        def renew() -> None:
            while not ended.wait(lease.total_seconds() / 4):
                with suppress(OperationalError), self.db.write() as session:
                    if work := self._own_work(session):
                        work.not_before = self.clock() + lease

        (keeper := threading.Thread(target=renew, daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            keeper.join()

    def record(self, session: Session, outcome: BaseException | None) -> None:
        if (work := self._own_work(session)) is None:
            return
        work.running, work.doing, work.seconds = False, None, work.seconds + self.seconds
        if outcome is None:
            work.done, work.waiting_since = self.work.wanted, None if work.wanted == self.work.wanted else self.now
            work.due_at, work.not_before, work.shortfall = self.due_at, self.not_before, self.shortfall
            work.progress, work.failures, work.error = 0, 0, None
        elif isinstance(outcome, TurnOver):
            work.not_before, work.failures, work.error = None, 0, None
        elif not isinstance(outcome, Superseded | KeyboardInterrupt | SystemExit):
            reason = f"{type(outcome).__name__}: {outcome}".splitlines()[0][:300]
            work.note_failure(reason, self.now + timedelta(seconds=int(self.seconds)))

    def _unchanged(self, market: Market | None) -> Market:
        if market is None or market.generation != self.market.generation:
            raise Superseded
        return market

    def _own_work(self, session: Session) -> Work | None:
        """Another run may have begun if our lock went with a dropped connection, or our lease ran out."""
        work = lock_work(session, self.step.name, self.work.subject)
        return work if work and work.runs == self.work.runs else None
