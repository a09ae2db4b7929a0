"""The state of every step's work. Writers say what is wanted, and workers note what became of it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, or_, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import Table, UtcDateTime, owned_by

FAILURES_SHOWN_FROM = 3
SETTLING_TIME = timedelta(seconds=2)  # without a write, before the models start
_FIRST_RETRY, _LONGEST_RETRY = timedelta(seconds=5), timedelta(hours=1)


class Work(Table):
    """One step's work on one subject: a market, or one of its feeds, webhooks or analyses."""

    __tablename__ = "work"

    step: Mapped[str] = mapped_column(primary_key=True)
    subject: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets", index=True)

    wanted: Mapped[int] = mapped_column(default=0)  # rises with each write that calls for the step
    done: Mapped[int] = mapped_column(default=0)  # what `wanted` was when the last whole run began
    wanted_at: Mapped[datetime | None]
    waiting_since: Mapped[datetime | None]  # all that was wanted before this is done
    due_at: Mapped[datetime | None]  # when it falls due by itself, as when a slice ends
    not_before: Mapped[datetime | None]  # a back-off, a lease or a pause

    running: Mapped[bool] = mapped_column(default=False)
    progress: Mapped[float] = mapped_column(default=0)
    doing: Mapped[str | None]  # what the run is at, where that takes long
    failures: Mapped[int] = mapped_column(default=0)  # in a row
    error: Mapped[str | None]
    shortfall: Mapped[str | None]  # what the last run lacked for some or all of its results
    ran_at: Mapped[datetime | None]  # whoever has waited longest goes first
    runs: Mapped[int] = mapped_column(default=0)
    seconds: Mapped[float] = mapped_column(default=0)

    def is_due(self, now: datetime) -> bool:
        return self.wanted != self.done or (self.due_at is not None and self.due_at <= now)

    def note_failure(self, reason: str, now: datetime) -> None:
        self.not_before = now + min(_FIRST_RETRY * (1 << min(self.failures, 20)), _LONGEST_RETRY)
        self.failures, self.error = self.failures + 1, reason


class Counters(NamedTuple):
    wanted: int
    done: int


# Built once, since every write runs them.
_NOW = bindparam("now", type_=UtcDateTime)
_RAISE = update(Work).values(
    wanted=Work.wanted + 1, wanted_at=_NOW, waiting_since=func.coalesce(Work.waiting_since, _NOW)
)
_RAISE_EACH = _RAISE.where(Work.step.in_(bindparam("steps")), Work.subject == bindparam("of")).returning(
    Work.step, Work.wanted, Work.done
)
_RAISE_ALL = _RAISE.where(Work.step == bindparam("name"), Work.market_id == bindparam("market"))


def due(now: datetime, work: type[Work] = Work) -> ColumnElement[bool]:
    """`Work.is_due`, in SQL."""
    return or_(work.wanted != work.done, work.due_at <= now)


def want(session: Session, step: str, market_id: int, now: datetime | None, subject: int | None = None) -> Counters:
    """Call for a step, in the transaction that changes its input. The caller holds the subject's lock.

    Without `now`, the wait is not timed, which only a step that starts at once can do without.
    """
    return want_each(session, [step], market_id, now, subject)[0]


def want_each(
    session: Session, steps: Sequence[str], market_id: int, now: datetime | None, subject: int | None = None
) -> list[Counters]:
    subject = market_id if subject is None else subject
    with _past_the_session(session) as connection:
        raised = connection.execute(_RAISE_EACH, {"steps": steps, "of": subject, "now": now})
        counters = {step: Counters(wanted, done) for step, wanted, done in raised}
    for step in (step for step in steps if step not in counters):
        session.add(Work(step=step, subject=subject, market_id=market_id, wanted=1, wanted_at=now, waiting_since=now))
    return [counters.get(step, Counters(1, 0)) for step in steps]


def want_again(session: Session, step: str, market_id: int, now: datetime) -> None:
    """Call for a step on each of the market's subjects that it has had before."""
    with _past_the_session(session) as connection:
        connection.execute(_RAISE_ALL, {"name": step, "market": market_id, "now": now})


def lock_work(session: Session, step: str, subject: int) -> Work | None:
    return session.get(Work, (step, subject), with_for_update=True)


def work_of(session: Session, market_id: int) -> Sequence[Work]:
    return session.scalars(select(Work).where(Work.market_id == market_id).order_by(Work.step, Work.subject)).all()


def retry_now(session: Session, market_id: int) -> None:
    """End the back-off of the market's steps, since their cause of failure may be gone."""
    backing_off = Work.market_id == market_id, Work.failures > 0, ~Work.running
    session.execute(update(Work).where(*backing_off).values(not_before=None))


def supersede(session: Session, step: str, market_id: int) -> None:
    """Keep the step's runs that are under way from storing anything more. They stay due."""
    running = update(Work).where(Work.market_id == market_id, Work.step == step, Work.running)
    session.execute(running.values(running=False, runs=Work.runs + 1))


def drop_work(session: Session, step: str, subjects: Collection[int]) -> None:
    session.execute(delete(Work).where(Work.step == step, Work.subject.in_(subjects)))


def forgive_interruptions(session: Session, *chosen: ColumnElement[bool]) -> None:
    """A run that a restart cuts short has not failed."""
    session.execute(update(Work).where(Work.running, *chosen).values(running=False))


@contextmanager
def _past_the_session(session: Session) -> Iterator[Connection]:
    """Plain SQL takes far less time. The session's own rows of work are written before it, and read again after."""
    own = [work for work in session if isinstance(work, Work)]
    if own:
        session.flush()
    yield session.connection()
    for work in own:
        if work in session:
            session.refresh(work)
