"""Feeds as users see them, and what their market says of those that have stopped."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.base.addresses import parse_url
from service.base.work import Work
from service.intake.feeds.cursors import Cursor
from service.intake.feeds.links import FILE, title_of
from service.intake.feeds.polls import resting_until
from service.intake.feeds.schemas import FailingFeed, FeedOut, FeedState, GapOut, PollOut
from service.records.brands import Names
from service.records.feeds import Feed, Gap, feeds_of
from service.records.markets import Market

_SETTINGS = ("id", "kind", "countries", "options", "every_minutes", "paused")
_MOST_GAPS = 100
_OVERDUE = timedelta(minutes=15)
_NO_WORKER = "Nothing has polled it. Feeds need `brandtide serve`, or with a broker a worker and a scheduler."


def name_of(feed: Feed) -> str:
    """All of a file's URL but its host may be a secret, so the feed's id tells it from others there."""
    if feed.kind != FILE:
        return f"{title_of(feed.kind)} {feed.target}"
    return f"File {f'{feed.id} ' if feed.id else ''}at {parse_url(feed.target).host}"


def describe_feeds(session: Session, market: Market, now: datetime, *, for_admin: bool) -> list[FeedOut]:
    if not (feeds := feeds_of(session, market)):
        return []
    names, overdue, gaps = Names(session, market).by_id, _overdue(session, market, now), defaultdict(list)
    for gap in session.scalars(select(Gap).where(Gap.feed_id.in_(feed.id for feed in feeds)).order_by(Gap.since)):
        gaps[gap.feed_id].append(gap)

    def describe(feed: Feed) -> FeedOut:
        poll, last_poll = (each and PollOut.model_validate(each) for each in (feed.poll, feed.last_poll))
        late_since = None if feed.paused else overdue.get(feed.id)
        detail = _NO_WORKER if late_since else last_poll.error if last_poll and not feed.paused else None
        is_busy = feed.polling_since or (feed.next_poll_at and feed.next_poll_at <= now)
        rest = None if feed.paused else resting_until(session, feed, now)
        is_failing = detail and (late_since or rest or not is_busy)
        state: FeedState = (
            "paused" if feed.paused else "failing" if is_failing else "polling" if is_busy else "up_to_date"
        )
        # What a poll has yet to reach is a gap too, but no news.
        shown = [gap for gap in gaps[feed.id] if state != "polling" or not _is_being_read(gap, feed)]
        return FeedOut(
            **{name: getattr(feed, name) for name in (*_SETTINGS, "failures", "succeeded_at", "next_poll_at")},
            brand=names[names[feed.name_id].main_id].name if feed.name_id else None,
            name=name_of(feed),
            url=feed.target if for_admin or feed.kind != FILE else None,
            has_key=feed.key is not None,
            state=state,
            detail=detail,
            failing_since=feed.failing_since or late_since,
            resting_until=rest,
            poll=poll,
            last_poll=last_poll,
            gaps=[GapOut.model_validate(gap, from_attributes=True) for gap in shown[-_MOST_GAPS:]],
        )

    return list(map(describe, feeds))


def describe_feed(session: Session, market: Market, feed: Feed, now: datetime, *, for_admin: bool) -> FeedOut:
    return next(each for each in describe_feeds(session, market, now, for_admin=for_admin) if each.id == feed.id)


def failing_feeds(session: Session, market: Market, now: datetime) -> list[FailingFeed]:
    """One failed poll is no news: a feed is listed from the third, or at once if it needs mending."""
    stopped = {feed.id for feed in feeds_of(session, market) if feed.has_stopped} | set(_overdue(session, market, now))
    feeds = describe_feeds(session, market, now, for_admin=False) if stopped else []
    return [
        FailingFeed(id=feed.id, name=feed.name, brand=feed.brand, since=feed.failing_since, detail=feed.detail)
        for feed in feeds
        if feed.id in stopped and feed.failing_since and feed.detail
    ]


def stops_in_words(failing: Sequence[FailingFeed]) -> str:
    """Feeds mostly stop together, and for one reason."""
    by_reason = defaultdict(list)
    for feed in failing:
        by_reason[feed.detail].append(f"{feed.brand} ({feed.name})" if feed.brand else feed.name.lower())
    return " ".join(
        f"The feed for {names[0]} has stopped: {reason}"
        if len(names) == 1
        else f"{len(names)} feeds have stopped: {reason}"
        for reason, names in by_reason.items()
    )


def poll_in_words(poll: PollOut) -> str:
    counts = {"new": poll.created, "updated": poll.updated, "deleted": poll.deleted, "rejected": poll.rejected}
    words = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    because = f" ({poll.rejected_because.rstrip('.')})" if poll.rejected_because else ""
    empty = f" None has come from {', '.join(poll.empty_countries)} yet." * bool(poll.empty_countries)
    return f"{words or ('failed' if poll.error else 'nothing new')}{because}.{empty}"


def is_fetching_history(session: Session, market: Market) -> bool:
    return any(not (feed.paused or feed.last_poll) for feed in feeds_of(session, market))


def _overdue(session: Session, market: Market, now: datetime) -> dict[int, datetime]:
    works = session.scalars(select(Work).where(Work.market_id == market.id, Work.step == "poll"))
    dues = {work.subject: max(filter(None, (_due_since(work), work.not_before)), default=now) for work in works}
    return {feed_id: since for feed_id, since in dues.items() if now - since > _OVERDUE}


def _due_since(work: Work) -> datetime | None:
    return min(filter(None, (work.waiting_since, work.due_at)), default=None)


def _is_being_read(gap: Gap, feed: Feed) -> bool:
    cursors = (Cursor.model_validate(each) for each in feed.cursors.values())
    return any(cursor.sweep and cursor.seen and cursor.seen <= gap.since for cursor in cursors)
