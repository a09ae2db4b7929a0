"""Slices, and which of them are stale. A write marks them in its own transaction, under the market's lock."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import date, datetime
from itertools import chain
from typing import Any

from sqlalchemy import JSON, ColumnElement, Index, and_, bindparam, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base import limits
from service.base.columns import Table, owned_by
from service.base.work import SETTLING_TIME, Work, want, want_again
from service.records.markets import Market, want_models

Stale = Mapping[date, Collection[int] | None]  # the ids of each slice's brands, or None for all

_FEW_BRANDS = 20  # are quicker to look up one by one than a whole slice is to read
_FEW_TEXTS, _SMALL_SHARE = 100, 0.002  # of a market's. Such a write is news, and no part of a load.


class Slice(Table):
    __tablename__ = "slices"
    __table_args__ = (Index(None, "market_id", "revision"), Index(None, "market_id", "text_revision"))

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    start: Mapped[date] = mapped_column(primary_key=True)
    reviews: Mapped[int]  # without copies
    revision: Mapped[int]  # what the score step's `wanted` was at the slice's last change
    value_revision: Mapped[int] = mapped_column(server_default="0")  # likewise, at the last to more than its labels
    changed_brands: Mapped[list[int] | None] = mapped_column(JSON(none_as_null=True))  # since it was scored; null: all
    text_revision: Mapped[int]  # likewise, the read step's at the last change to a review with text
    text_changes: Mapped[int]  # reviews with text ever added, edited or removed


# Built once, since every write runs them.
_THESE = select(Slice).where(Slice.market_id == bindparam("market"), Slice.start.in_(bindparam("starts")))
_HOW_MANY = select(func.count()).where(Slice.market_id == bindparam("market"))


class SliceChanges:
    """What a write does to each slice."""

    def __init__(self) -> None:
        self._reviews, self._texts = Counter[date](), Counter[date]()
        self.brands = defaultdict[date, set[int]](set)

    def note(self, start: date, brand_id: int, *, reviews: int, texts: int) -> None:
        """Note that a slice gains `reviews` (or loses them), and that `texts` of its reviews with text change."""
        self._reviews[start] += reviews
        self._texts[start] += texts
        self.brands[start].add(brand_id)

    def commit_to(self, session: Session, market: Market, now: datetime) -> None:
        if not self.brands:
            return
        if not market.calendar.is_open(min(self.brands), now):
            market.backfilled_at = now
        is_news = self._texts.total() <= min(_FEW_TEXTS, _SMALL_SHARE * market.surveyed)
        settling_from = now - SETTLING_TIME if is_news else now
        text_revision = want_models(session, market, settling_from)[0].wanted if any(self._texts.values()) else 0
        for row in mark_stale(session, market, self.brands, now):
            row.reviews += self._reviews[row.start]
            if texts := self._texts[row.start]:
                row.text_changes, row.text_revision = row.text_changes + texts, text_revision


def mark_stale(session: Session, market: Market, stale: Stale, now: datetime) -> list[Slice]:
    """Have the results that rest on these brands' reviews in these slices worked out again."""
    for row in (rows := mark_relabelled(session, market, stale, now)):
        row.value_revision = row.revision
    return rows


def mark_relabelled(session: Session, market: Market, stale: Stale, now: datetime) -> list[Slice]:
    """The same, where only passages' topics and problems have changed. The reviews' values are not summed again."""
    if not stale:
        return []
    scoring = want(session, "score", market.id, now)
    want_again(session, "analyse", market.id, now)
    rows = list(session.scalars(_THESE, {"market": market.id, "starts": list(stale)}))
    for start in stale.keys() - {row.start for row in rows}:
        rows.append(Slice(market_id=market.id, start=start, reviews=0, revision=0, text_revision=0, text_changes=0))
        session.add(rows[-1])
    for row in rows:
        earlier, brands = row.changed_brands if row.revision > scoring.done else [], stale[row.start]
        row.changed_brands = None if earlier is None or brands is None else sorted({*earlier, *brands})
        row.revision = scoring.wanted
    return rows


def mark_all_stale(session: Session, market: Market, now: datetime) -> None:
    starts = session.scalars(select(Slice.start).where(Slice.market_id == market.id))
    mark_stale(session, market, dict.fromkeys(starts), now)


def stale_since(session: Session, market: Market, revision: int) -> tuple[Stale, set[date]]:
    """Return all that is stale, and those of its slices that have only been relabelled."""
    query = select(Slice.start, Slice.changed_brands, Slice.value_revision > revision)
    rows = session.execute(query.where(Slice.market_id == market.id, Slice.revision > revision)).all()
    return {start: brands for start, brands, _ in rows}, {start for start, _, is_revalued in rows if not is_revalued}


def split_by_scoring(session: Session, market: Market) -> tuple[list[date], list[date]]:
    """Return the slices whose tallies hold, and those whose reviews have changed since."""
    done = session.scalar(select(Work.done).where(Work.step == "score", Work.subject == market.id)) or 0
    rows = session.execute(select(Slice.start, Slice.revision > done).where(Slice.market_id == market.id)).all()
    return [start for start, is_stale in rows if not is_stale], [start for start, is_stale in rows if is_stale]


def count_text_changes(session: Session, market: Market) -> int:
    return int(session.scalar(select(func.sum(Slice.text_changes)).where(Slice.market_id == market.id)) or 0)


def slices_with_reviews(session: Session, market: Market) -> list[date]:
    query = select(Slice.start).where(Slice.market_id == market.id, Slice.reviews > 0)
    return list(session.scalars(query.order_by(Slice.start)))


def reviews_by_slice(session: Session, market: Market) -> dict[date, int]:
    """Count those of each slice that has any, oldest first."""
    query = select(Slice.start, Slice.reviews).where(Slice.market_id == market.id, Slice.reviews > 0)
    return dict(session.execute(query.order_by(Slice.start)).all())


def has_room_for(session: Session, market: Market, slices: int) -> bool:
    """Counting them is far quicker than listing them."""
    held = session.connection().execute(_HOW_MANY, {"market": market.id}).scalar_one()
    return held + slices <= limits.SLICES


def stale_rows(table: Any, market: Market, stale: Stale) -> ColumnElement[bool]:
    """Return the condition that a review, or a sum over reviews, is to be summed again."""
    brands = set(chain.from_iterable(filter(None, stale.values())))
    is_few = None not in stale.values() and len(brands) <= _FEW_BRANDS
    return and_(table.brand_id.in_(brands) if is_few else table.market_id == market.id, table.slice.in_(stale))
