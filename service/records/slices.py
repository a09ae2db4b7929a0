"""Mark slices stale, in the transaction that changes them. The caller holds the market's lock."""

from collections import Counter
from collections.abc import Collection
from datetime import date, datetime

from sqlalchemy import select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import Table, owned_by
from service.records.markets import Market, note_text_write


class Slice(Table):
    __tablename__ = "slices"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    start: Mapped[date] = mapped_column(primary_key=True)
    reviews: Mapped[int]
    revision: Mapped[int]  # the market's, when this slice last changed
    text_changes: Mapped[int]  # reviews with text ever added, edited or removed


class SliceChanges:
    """What a write does to each slice."""

    def __init__(self) -> None:
        self._reviews: Counter[date] = Counter()
        self._texts: Counter[date] = Counter()

    @property
    def slices(self) -> Collection[date]:
        return self._reviews.keys()

    def note(self, start: date, *, reviews: int, texts: int) -> None:
        """Note that a slice gains `reviews` (or loses them), and that `texts` of its reviews with text change."""
        self._reviews[start] += reviews
        self._texts[start] += texts

    def commit_to(self, session: Session, market: Market, now: datetime) -> None:
        if not self.slices:
            return
        market.revision += 1
        market.unscored_since = market.unscored_since or now
        if not market.calendar.is_open(min(self.slices), now):
            market.backfilled_at = now
        if self._texts.total():
            note_text_write(market, now)
        query = select(Slice).where(Slice.market_id == market.id, Slice.start.in_(self.slices))
        stored = {row.start: row for row in session.scalars(query)}
        for start in self.slices:
            row = stored.get(start) or Slice(market_id=market.id, start=start, reviews=0, text_changes=0)
            row.reviews += self._reviews[start]
            row.text_changes += self._texts[start]
            row.revision = market.revision
            session.add(row)


def mark_stale(session: Session, market: Market, starts: Collection[date]) -> None:
    """Have these slices' scores recomputed, though none of their reviews changed."""
    if starts:
        market.revision += 1
        chosen = Slice.market_id == market.id, Slice.start.in_(starts)
        session.execute(update(Slice).where(*chosen).values(revision=market.revision))


def mark_all_stale(session: Session, market: Market) -> None:
    mark_stale(session, market, session.scalars(select(Slice.start).where(Slice.market_id == market.id)).all())


def slices_with_reviews(session: Session, market: Market) -> list[date]:
    query = select(Slice.start).where(Slice.market_id == market.id, Slice.reviews > 0)
    return list(session.scalars(query.order_by(Slice.start)))
