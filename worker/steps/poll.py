"""Make a feed's next call, and store what it brings. A call mostly waits, so it takes no other job's place."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from sqlalchemy.orm import Session

from service.intake.feeds.fetching import FeedError
from service.intake.feeds.files import read_file, thin_out_imports
from service.intake.feeds.links import FILE
from service.intake.feeds.pages import note_failed_call, read_page
from service.intake.feeds.play_reports import is_at_the_reports, read_reports
from service.intake.feeds.polls import next_turn, take_turn
from service.records.feeds import Feed
from service.records.markets import Market
from worker.jobs import Job, Step

LEASE = timedelta(seconds=20)


class _Restarted(Exception):
    """What the call brings is for a feed that has since been undone, or given another brand."""


def _run(job: Job) -> None:
    @contextmanager
    def writing() -> Iterator[tuple[Session, Market, Feed]]:
        with job.writing() as (session, market):  # a feed that is removed takes its work with it, which ends the job
            current = session.get_one(Feed, job.work.subject)
            if current.restarts != feed.restarts:
                job.due_at = current.next_poll_at
                raise _Restarted
            yield session, market, current
            job.due_at = next_turn(session, current, job.clock())

    with job.keeping(LEASE), suppress(_Restarted):
        with job.writing() as (session, market):
            if (feed := session.get_one(Feed, job.work.subject)).paused:
                return
            job.due_at = take_turn(session, market, feed, job.clock())
        if job.due_at:
            return
        try:
            if feed.kind == FILE:
                read_file(job.db, job.worker.fetcher, market, feed, writing, job.clock)
            elif is_at_the_reports(feed):
                read_reports(job.worker.fetcher, feed, writing, job.clock)
            else:
                read_page(job.worker.fetcher, market, feed, writing, job.clock)
        except FeedError as error:
            with writing() as (session, _, current):
                thin_out_imports(session, current)
                note_failed_call(current, error, job.clock())


STEP = Step("poll", "light", _run, subject="feed", lease=LEASE)
