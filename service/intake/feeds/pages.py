"""Read one page of a service's list, and store it in one transaction with the cursor and the gaps."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, date, datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from service.base import limits
from service.intake.feeds.cursors import Cursor, Sweep
from service.intake.feeds.fetching import FeedError, Fetcher, Throttled
from service.intake.feeds.polls import DELETIONS, Poll, after_a_call, note_failure
from service.intake.feeds.recognising import recognise
from service.intake.feeds.service import Call, Reviews
from service.intake.feeds.services import SERVICES
from service.intake.feeds.storing import store_reviews
from service.records.brands import Brand
from service.records.deleting import delete_listed
from service.records.feeds import Feed, Gap
from service.records.history import note_history
from service.records.markets import Market

_FAILURES_AT_ONE_PAGE = 5  # or a page that never loads would keep all newer reviews out
_FIRST_DELETIONS, _DELETIONS_OVERLAP = timedelta(days=28), timedelta(days=2)

Writing = Callable[[], AbstractContextManager[tuple[Session, Market, Feed]]]
Clock = Callable[[], datetime]


def call_for(fetcher: Fetcher, feed: Feed, country: str, token: str | None, now: datetime) -> Call:
    service, memo = SERVICES[feed.kind], dict(feed.memo)
    return Call(fetcher, feed.kind, service, feed.target, feed.key or "", country, token, memo, now)


def read_page(fetcher: Fetcher, market: Market, feed: Feed, writing: Writing, clock: Clock) -> None:
    """`feed` is as it was when its turn began. No transaction stays open while the service takes its time."""
    name = Poll.model_validate(feed.poll).lists[0]
    cursor = Cursor(**feed.cursors.get(name, {}))
    if name == DELETIONS:
        _read_deletions(fetcher, feed, writing, clock)
    else:
        _read_reviews(call_for(fetcher, feed, name, cursor.token, clock()), cursor, market, writing, clock)


def note_failed_call(feed: Feed, error: FeedError, now: datetime) -> None:
    with after_a_call(feed, now) as poll:
        name = poll.lists[0] if poll.lists else ""
        note_failure(feed, poll, error, now)
        cursor = Cursor(**feed.cursors.get(name, {}))
        if cursor.sweep and feed.failures >= _FAILURES_AT_ONE_PAGE and not isinstance(error, Throttled):
            cursor.cut_short(now)
            _keep(feed, name, cursor)


def _read_reviews(call: Call, cursor: Cursor, market: Market, writing: Writing, clock: Clock) -> None:
    page, scale = call.reviews(market.rating_scale), market.rating_scale
    times = _covered(call, page)
    if not (times or page.is_withheld) and cursor.seen and not cursor.sweep:
        raise FeedError(f"{call.service.title} gave no reviews, though it had some before.")
    with writing() as (session, market, feed), after_a_call(feed, now := clock()) as poll:
        if market.rating_scale != scale:  # the page is asked for again
            return
        if page.times:
            # A country's very first review may come long after the feed began, and is no history.
            is_recent = feed.succeeded_at and min(page.times) > feed.succeeded_at - call.service.overlap
            store_page(session, market, feed, poll, page, now, is_history=cursor.is_in_history(now) and not is_recent)
        if times:
            _move_gaps(session, feed, call.source, cursor, times)
        sweep = cursor.sweep
        if page.is_withheld:
            cursor.skip(page.next, now)
        elif times or sweep:
            cursor.advance(times, [each["id"] for each in page.fields], page.next, call.service.overlap, now)
        _keep(feed, call.country, cursor)
        feed.memo = call.memo
        if cursor.sweep:
            return
        if sweep and sweep.has_hole and (sweep.oldest or cursor.seen):
            note_failure(
                feed, poll, FeedError(f"{call.service.title} withheld some reviews. They are asked for again."), now
            )
        else:
            poll.lists = poll.lists[1:]


def _covered(call: Call, page: Reviews) -> list[datetime]:
    """A list with a window speaks for all of it, also before its first review and after its last."""
    if not (window := call.service.window):
        return page.times
    top, bottom = [call.now] * (call.token is None), [min([call.now - window, *page.times])] * (page.next is None)
    return [*top, *page.times, *bottom]


def store_page(
    session: Session, market: Market, feed: Feed, poll: Poll, page: Reviews, now: datetime, *, is_history: bool
) -> None:
    reviews = recognise(session, market, feed, page, now) if SERVICES[feed.kind].is_a_store else page.fields
    name, receipt = session.get_one(Brand, feed.name_id), store_reviews(session, market, feed, reviews, now)
    reasons = [*(each.reason for each in receipt.rejected), *["It is not laid out as expected."] * page.unreadable]
    poll.count(receipt.created, receipt.updated, receipt.unchanged, len(reasons), min(reasons, default=None))
    if is_history and receipt.created:
        note_history(session, name, market.calendar.day_at(min(max(page.times), now)))


def _move_gaps(session: Session, feed: Feed, source: str, cursor: Cursor, times: Sequence[datetime]) -> None:
    """All that lies between the cursor and a sweep's first page is a gap. Each further page closes a part of it."""
    own, sweep, oldest = {"feed_id": feed.id, "source": source}, cursor.sweep or Sweep(), times[-1]
    top = times[0] if sweep.has_skipped else sweep.oldest
    if cursor.seen and not sweep.oldest:
        session.execute(delete(Gap).filter_by(**own).where(Gap.since >= cursor.seen))
        if oldest > cursor.seen:
            session.add(Gap(**own, name_id=feed.name_id, since=cursor.seen, until=oldest))
    for gap in session.scalars(select(Gap).filter_by(**own).where(Gap.until > oldest)).all():
        if top and top < gap.until:
            session.add(Gap(**own, name_id=gap.name_id, since=max(top, gap.since), until=gap.until))
        gap.until = oldest
        if gap.until <= gap.since:
            session.delete(gap)


def _keep(feed: Feed, name: str, cursor: Cursor) -> None:
    feed.cursors = feed.cursors | {name: cursor.model_dump(mode="json")}


def _read_deletions(fetcher: Fetcher, feed: Feed, writing: Writing, clock: Clock) -> None:
    """A page's token belongs to its poll, so after a failure the list is read again from `since`."""
    began = Poll.model_validate(feed.poll)
    today, tokens = began.began_at.astimezone(UTC).date(), began.deletion_tokens
    since = date.fromisoformat(feed.memo.get("deletions_since", str(today - _FIRST_DELETIONS)))
    call = call_for(fetcher, feed, "", tokens[-1] if tokens else None, clock())
    page = call.deletions(since, today + timedelta(days=1))
    with writing() as (session, market, feed), after_a_call(feed, clock()) as poll:
        poll.deleted += delete_listed(session, market, call.source, page.entries, clock())
        if page.next is None:
            feed.memo, poll.lists = feed.memo | {"deletions_since": str(today - _DELETIONS_OVERLAP)}, poll.lists[1:]
        elif page.next in tokens or len(tokens) >= limits.FEED_PAGES:
            note_failure(feed, poll, FeedError("It does not end."), clock())
        else:
            poll.deletion_tokens = [*tokens, page.next]
