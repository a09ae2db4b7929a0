"""Make a feed's next call, and store what it brings. A call mostly waits, so it takes no other job's place."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy.orm import Session

from service.intake.feeds.files import read_file
from service.intake.feeds.links import FILE
from service.intake.feeds.pages import read_page
from service.intake.feeds.polls import next_turn, take_turn
from service.records.feeds import Feed
from service.records.markets import Market
from worker.jobs import Job, Step

LEASE = timedelta(seconds=20)


def _run(job: Job) -> None:
    @contextmanager
    def writing() -> Iterator[tuple[Session, Market, Feed]]:
        with job.writing() as (session, market):  # a feed that is removed takes its work with it, which ends the job
            yield session, market, (feed := session.get_one(Feed, job.work.subject))
            job.due_at = next_turn(session, feed, job.clock())

    with job.keeping(LEASE):
        with job.writing() as (session, market):
            if (feed := session.get_one(Feed, job.work.subject)).paused:
                return
            job.due_at = take_turn(session, market, feed, job.clock())
        if job.due_at:
            return
        if feed.kind == FILE:
            read_file(job.db, job.worker.fetcher, market, feed, writing, job.clock)
        else:
            read_page(job.worker.fetcher, market, feed, writing, job.clock)


STEP = Step("poll", "light", _run, subject="feed", lease=LEASE)
