"""Feeds, which fetch a market's reviews by themselves, and the gaps that they have left."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import CLUSTERED, NEVER_REUSE_IDS, Table, owned_by
from service.base.work import FAILURES_SHOWN_FROM, drop_work
from service.records.brands import Brand, is_a_name_of, loose_key, names_of
from service.records.markets import Market


class Feed(Table):
    """Whoever changes one holds its market's lock."""

    __tablename__ = "feeds"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets", index=True)
    # The name that its reviews come under, so it follows them through a merge and back. Null if a file names them.
    name_id: Mapped[int | None] = owned_by("brands", index=True)
    kind: Mapped[str]
    target: Mapped[str]  # an id at the service, or a file's URL, which may be a secret
    key: Mapped[str | None]
    countries: Mapped[list[str]] = mapped_column(JSON)
    options: Mapped[dict[str, Any]] = mapped_column(JSON)  # the importer's, or a service's own
    every_minutes: Mapped[int]
    paused: Mapped[bool]

    cursors: Mapped[dict[str, Any]] = mapped_column(JSON)  # how far each of its lists has been read
    memo: Mapped[dict[str, Any]] = mapped_column(JSON)  # what else its kind keeps between polls
    poll: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # the one under way
    last_poll: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    next_poll_at: Mapped[datetime | None]  # null during a poll, unless another has been asked for
    polling_since: Mapped[datetime | None]
    quiet_until: Mapped[datetime | None]  # its service gets no call before this, from any feed
    succeeded_at: Mapped[datetime | None]
    failing_since: Mapped[datetime | None]
    failures: Mapped[int] = mapped_column(default=0)  # polls in a row
    needs_mending: Mapped[bool] = mapped_column(default=False)  # waiting will hardly end its failure

    @property
    def has_stopped(self) -> bool:
        return not self.paused and (self.needs_mending or self.failures >= FAILURES_SHOWN_FROM)

    @property
    def name_ids(self) -> list[int]:
        """Of the names that its reviews come under: its own, or those that its file has held."""
        return [self.name_id] if self.name_id else self.memo.get("names", [])

    @property
    def restarts(self) -> int:
        """A call that began before a restart must store nothing."""
        return int(self.memo.get("restarts", 0))

    def restart(self, now: datetime) -> None:
        """Have its next poll fetch everything again, as history."""
        self.cursors, self.poll, self.polling_since = {}, None, None
        self.memo = self.memo | {"settings": None, "names": [], "reports": None, "restarts": self.restarts + 1}
        self.next_poll_at = None if self.paused else self.next_poll_at or now

    def leave_out(self, names: Iterable[str]) -> None:
        """Its file will go on holding the rows of a deleted brand. The names themselves must not be kept."""
        self.memo = self.memo | {"left_out": sorted({*self.memo.get("left_out", ()), *map(_digest, names)})}

    def leaves_out(self, name: str) -> bool:
        return _digest(name) in self.memo.get("left_out", ())


class FeedEntry(Table):
    """Which stored review a store's entry is, since that may have come by another way, under another id."""

    __tablename__ = "feed_entries"
    __table_args__ = CLUSTERED

    feed_id: Mapped[int] = owned_by("feeds", primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)  # at the store
    source: Mapped[str]
    external_id: Mapped[str]
    edited_at: Mapped[datetime]  # of the latest version that the feed has seen


class Gap(Table):
    """A time whose reviews a feed could not get. It outlives the feed, as the reviews around it do."""

    __tablename__ = "gaps"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name_id: Mapped[int] = owned_by("brands", index=True)
    feed_id: Mapped[int] = mapped_column(index=True)
    source: Mapped[str]
    since: Mapped[datetime]
    until: Mapped[datetime]


def feeds_of(session: Session, market: Market) -> Sequence[Feed]:
    return session.scalars(select(Feed).where(Feed.market_id == market.id).order_by(Feed.id)).all()


def feeds_of_brand(session: Session, brand_id: int) -> Sequence[Feed]:
    return session.scalars(select(Feed).join(Brand).where(is_a_name_of(brand_id))).all()


def feeds_bringing(session: Session, market: Market, brand_id: int) -> list[Feed]:
    """Return the brand's own feeds, and those of files that hold it among others."""
    names = {name.id for name in names_of(session, brand_id)}
    return [feed for feed in feeds_of(session, market) if not names.isdisjoint(feed.name_ids)]


def gaps_of_brand(session: Session, brand_id: int) -> Sequence[Gap]:
    return session.scalars(select(Gap).join(Brand).where(is_a_name_of(brand_id))).all()


def delete_feeds(session: Session, feeds: Sequence[Feed]) -> None:
    drop_work(session, "poll", [feed.id for feed in feeds])
    for feed in feeds:
        session.delete(feed)
    session.flush()


def _digest(name: str) -> str:
    return hashlib.blake2b(loose_key(name).encode(), digest_size=12).hexdigest()
