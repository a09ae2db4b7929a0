"""A poll from its beginning to its end, and when the next call may be made. A poll makes one call at a turn."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from service.base.guarded_http import paused_until
from service.base.work import work_of
from service.intake.feeds.cursors import Cursor
from service.intake.feeds.fetching import FeedError, Throttled
from service.intake.feeds.schemas import PollOut
from service.intake.feeds.services import SERVICES
from service.records.brands import Brand
from service.records.feeds import Feed
from service.records.history import has_only_history
from service.records.markets import MODEL_STEPS, Market

DELETIONS = "deletions"  # a list beside those of reviews, which are named by their countries
REPORTS = "reports"  # and another: of Google Play's files, each of which then has a turn

_FIRST_RETRY, _LONGEST_RETRY = timedelta(seconds=5), timedelta(hours=1)
_LEAST_THROTTLE = timedelta(minutes=1)
_LOOK_AGAIN, _LONGEST_WAIT_FOR_MODELS = timedelta(seconds=2), timedelta(minutes=15)


class Poll(PollOut):
    lists: list[str]  # that are still to be read
    deletion_tokens: list[str] = Field(default=[])
    needs_mending: bool = False

    def count(self, created: int, updated: int, unchanged: int, rejected: int, because: str | None) -> None:
        self.created, self.updated = self.created + created, self.updated + updated
        self.unchanged, self.rejected = self.unchanged + unchanged, self.rejected + rejected
        self.rejected_because = self.rejected_because or because


def take_turn(session: Session, market: Market, feed: Feed, now: datetime) -> datetime | None:
    """Book the feed's next call, or return when to ask again."""
    if feed.poll is None:
        if feed.next_poll_at and feed.next_poll_at > now:
            return feed.next_poll_at
        if _waits_for_models(session, market, feed, now):
            return now + _LOOK_AGAIN
        feed.poll = Poll(began_at=now, lists=_lists(feed)).model_dump(mode="json")
        feed.polling_since, feed.next_poll_at = now, None
    if (quiet_until := _quiet_until(session, feed)) and quiet_until > now:
        return next_turn(session, feed, now)
    feed.quiet_until = now + _pause(feed)
    return None


def next_turn(session: Session, feed: Feed, now: datetime) -> datetime | None:
    """A service's feeds take turns, so one long history holds up none of the others."""
    if feed.poll is None:
        return feed.next_poll_at
    waiting = select(Feed.quiet_until).where(*_sharing_a_limit(feed), Feed.polling_since.is_not(None))
    ahead = sum((called or now - _LONGEST_RETRY) < (feed.quiet_until or now) for called in session.scalars(waiting))
    return max(now, _quiet_until(session, feed) or now) + _pause(feed) * ahead * bool(feed.quiet_until)


def resting_until(session: Session, feed: Feed, now: datetime) -> datetime | None:
    """Return the end of a rest that the feed's service has asked for."""
    until = _quiet_until(session, feed)
    return until if until and until > now + _LOOK_AGAIN + _pause(feed) else None


@contextmanager
def after_a_call(feed: Feed, now: datetime, calls: int = 1) -> Iterator[Poll]:
    """Yield the poll under way, to be changed. It ends once it has no lists left."""
    poll = Poll.model_validate(feed.poll) if feed.poll else Poll(began_at=now, lists=[])  # it may just have been paused
    poll.calls += calls
    yield poll
    if feed.poll and poll.lists:
        feed.poll = poll.model_dump(mode="json")
    elif feed.poll:
        _end(feed, poll, now)


def note_failure(feed: Feed, poll: Poll, error: FeedError, now: datetime) -> None:
    """The list is left for the next poll. The other countries' go on, unless the service asks for a rest."""
    name = poll.lists[0] if poll.lists else ""
    place = "The list of deletions: " if name == DELETIONS else f"{name}: " if len(feed.countries) > 1 else ""
    if poll.error is None:
        poll.error, poll.needs_mending = f"{place}{error}", error.needs_mending
    poll.lists = [each for each in poll.lists if each != name]
    if isinstance(error, Throttled):
        feed.quiet_until = paused_until(error.retry_after, now) or now + max(_back_off(feed), _LEAST_THROTTLE)
        poll.lists, feed.memo = [], feed.memo | {"throttled_at": name}


def _end(feed: Feed, poll: Poll, now: datetime) -> None:
    wait = timedelta(minutes=feed.every_minutes)
    if feed.kind in SERVICES and not poll.error:
        empty = [name for name in feed.countries or [""] if not Cursor(**feed.cursors.get(name, {})).seen]
        if len(empty) < len(feed.countries):  # a small country may well have none
            poll.empty_countries = empty
        elif empty:
            poll.error = SERVICES[feed.kind].gave_nothing(feed.countries)
    if poll.error:
        wait = min(wait, _LONGEST_RETRY if poll.needs_mending else _back_off(feed))
        feed.failures, feed.failing_since = feed.failures + 1, feed.failing_since or now
    else:
        feed.failures, feed.failing_since, feed.succeeded_at = 0, None, now
    poll.ended_at, feed.needs_mending = now, poll.needs_mending
    feed.last_poll = poll.model_dump(mode="json", include=set(PollOut.model_fields))
    feed.poll = feed.polling_since = None
    feed.next_poll_at = max(feed.next_poll_at or now + wait, feed.quiet_until or now)


def _lists(feed: Feed) -> list[str]:
    """A sweep that was cut off is finished first, and then its list is read again from the top."""
    names, service = feed.countries or [""], SERVICES.get(feed.kind)
    first = names.index(name) if (name := feed.memo.get("throttled_at")) in names else 0
    names = names[first:] + names[:first]  # or a service that always throttles would never be asked for the last ones
    resumed = [name for name in names if Cursor(**feed.cursors.get(name, {})).sweep]
    reports = [REPORTS] * ("bucket" in feed.options)  # first, since they know when an edited review was first posted
    return [*reports, *names, *resumed, *[DELETIONS] * bool(service and service.deletions)]


def _waits_for_models(session: Session, market: Market, feed: Feed, now: datetime) -> bool:
    """All that history shows must be found before a new review comes, or it would pass for news."""
    if not (feed.succeeded_at and feed.next_poll_at) or now - feed.next_poll_at > _LONGEST_WAIT_FOR_MODELS:
        return False
    steps = (work for work in work_of(session, market.id) if work.step in (*MODEL_STEPS, "score"))
    if not any(work.wanted != work.done and not work.failures for work in steps):
        return False
    brands = session.scalars(select(Brand).where(Brand.id.in_(feed.name_ids))).all()
    return any(has_only_history(session, brand.main_id) for brand in brands)


def _back_off(feed: Feed) -> timedelta:
    return min(_FIRST_RETRY * (1 << 2 * min(feed.failures, 10)) * random.uniform(1, 1.2), _LONGEST_RETRY)


def _pause(feed: Feed) -> timedelta:
    return SERVICES[feed.kind].pause if feed.kind in SERVICES else timedelta(0)


def _quiet_until(session: Session, feed: Feed) -> datetime | None:
    return max(filter(None, session.scalars(select(Feed.quiet_until).where(*_sharing_a_limit(feed)))), default=None)


def _sharing_a_limit(feed: Feed) -> list[ColumnElement[bool]]:
    """A service counts the calls of a key, or else of this machine, whatever their markets."""
    return [Feed.kind == feed.kind, Feed.key == feed.key] if feed.kind in SERVICES else [Feed.id == feed.id]
