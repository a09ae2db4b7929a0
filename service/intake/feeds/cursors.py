"""How far a list of reviews has been read. Decisions only: nothing here does I/O.

A sweep reads a list from its newest page down, until it is well past `seen`. Only then does `seen` move up. The cursor
is stored with each page's reviews, so a sweep goes on where it was cut off. A page that is withheld leaves a hole.
Then `seen` moves up only as far as the lowest hole, so the next sweep has less to read.
"""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from statistics import median_high

from pydantic import BaseModel

from service.base import limits

_PAGES_READ_AGAIN = 10  # at most
_READ_AGAIN_EVERY = timedelta(days=1)
_TRIES_AT_AN_EMPTY_PAGE = 3
_PAGES_REMEMBERED = 20
_HISTORY_AWAITED = timedelta(days=1)  # or a page that never comes would keep all alerts back
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


class Sweep(BaseModel):
    newest: datetime | None = None  # below the lowest hole
    oldest: datetime | None = None
    has_hole: bool = False
    has_skipped: bool = False  # the page before this one
    token: str | None = None
    pages: int = 0
    pages_known: int = 0  # that reached back to what was seen before
    digests: list[str] = []
    empty_tries: int = 0


class Cursor(BaseModel):
    seen: datetime | None = None  # all up to this time was read, or is in a gap. None until the history is in.
    sweep: Sweep | None = None
    back_to: datetime | None = None  # what the last sweep was cut short of, and the next tries once more
    read_again_at: datetime = _LONG_AGO  # when to look for edits far down the list
    history_ends: datetime | None = None  # while the history has holes

    @property
    def token(self) -> str | None:
        return self.sweep.token if self.sweep else None

    @property
    def goal(self) -> datetime | None:
        return self.back_to or self.seen

    def is_in_history(self, now: datetime) -> bool:
        return now < self.history_ends if self.history_ends else not self.seen

    def skip(self, token: str | None, now: datetime) -> None:
        """Take in a withheld page. It is asked for again, and then stepped past, to the page of `token`."""
        sweep = self.sweep = self.sweep or Sweep()
        sweep.empty_tries += 1
        if not self._has_arrived(sweep):
            if sweep.empty_tries < _TRIES_AT_AN_EMPTY_PAGE:
                return
            sweep.newest, sweep.has_hole = None, True
        sweep.token, sweep.has_skipped = token, True
        if token is None:
            self._end(sweep, now)

    def advance(
        self, times: Sequence[datetime], ids: Sequence[object], token: str | None, overlap: timedelta, now: datetime
    ) -> None:
        """Take in a page, which may be empty only within a sweep. `sweep` is None afterwards if that has ended."""
        sweep = self.sweep = self.sweep or Sweep()
        digest = hashlib.blake2b(repr(ids).encode(), digest_size=6).hexdigest()
        if not times or digest in sweep.digests:  # the list's end, or only a bad moment
            sweep.empty_tries += 1
            if sweep.empty_tries >= _TRIES_AT_AN_EMPTY_PAGE or self._has_arrived(sweep):
                self.cut_short(now, seems_the_end=not times or token in (None, sweep.token))
            return
        # A later page may hold newer reviews, if the list has moved meanwhile. All above those is still unread.
        sweep.newest = sweep.newest or min(times[0] if sweep.has_hole else max(times), now)
        sweep.oldest = min(sweep.oldest or times[-1], times[-1])
        sweep.token, sweep.empty_tries, sweep.has_skipped = token, 0, False
        sweep.pages, sweep.digests = sweep.pages + 1, [*sweep.digests, digest][-_PAGES_REMEMBERED:]
        middle = median_high(times)  # which a few reviews out of order do not move
        sweep.pages_known += bool(self.goal and middle <= self.goal)
        is_past = self.goal and middle <= self.goal - overlap and now < self.read_again_at
        if is_past or sweep.pages_known == _PAGES_READ_AGAIN or token is None or sweep.pages == limits.FEED_PAGES:
            self._end(sweep, now)

    def cut_short(self, now: datetime, *, seems_the_end: bool = False) -> None:
        """End the sweep where it is."""
        if sweep := self.sweep:
            goal = self.seen or (None if seems_the_end else _LONG_AGO)
            unread_from = None if self._has_arrived(sweep) or self.back_to else goal
            self._end(sweep, now)
            self.back_to = unread_from

    def _has_arrived(self, sweep: Sweep) -> bool:
        return bool(self.goal and sweep.oldest and sweep.oldest <= self.goal)

    def _end(self, sweep: Sweep, now: datetime) -> None:
        if self.seen and now >= self.read_again_at:
            self.read_again_at = now + _READ_AGAIN_EVERY
        if not sweep.has_hole:
            self.back_to = self.history_ends = None
        elif sweep.oldest and not self.seen:
            self.history_ends = self.history_ends or now + _HISTORY_AWAITED
        self.seen, self.sweep = max(filter(None, (sweep.newest, self.seen)), default=None), None
