"""Markets: sets of competing brands, each with its own settings."""

from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from sqlalchemy import JSON, Text, delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import NEVER_REUSE_IDS, Table
from service.base.errors import NotFound
from service.records.calendar import Calendar, SliceLength
from service.records.scale import Scale

Mode = Literal["supervised", "unsupervised"]
AnalysisName = Literal["tags", "outcomes", "neighbours"]
Sensitivity = Literal["low", "normal", "high"]


class Market(Table):
    """Every write to a market locks this row first, so its counters rise in the order of commits."""

    __tablename__ = "markets"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    slice: Mapped[SliceLength] = mapped_column(Text)
    mode: Mapped[Mode] = mapped_column(Text)
    language: Mapped[str]
    timezone: Mapped[str]
    lowest_rating: Mapped[float]
    highest_rating: Mapped[float]
    topics: Mapped[int | None]
    warm_up: Mapped[int]
    sensitivity: Mapped[Sensitivity] = mapped_column(Text, default="normal")
    least_change: Mapped[float] = mapped_column(default=0.1)
    watched_brands: Mapped[list[str] | None] = mapped_column(JSON)  # null for all

    generation: Mapped[int] = mapped_column(default=0)  # rises when the model must be rebuilt
    revision: Mapped[int] = mapped_column(default=0)  # rises with all that scores depend on
    scored_revision: Mapped[int] = mapped_column(default=0)
    unscored_since: Mapped[datetime | None]  # all earlier writes are in the scores
    scores_good_until: Mapped[datetime | None]  # when a slice with reviews ends
    text_revision: Mapped[int] = mapped_column(default=0)  # rises with all that the model depends on
    fitted_revision: Mapped[int] = mapped_column(default=0)
    text_written_at: Mapped[datetime | None]
    text_waiting_since: Mapped[datetime | None]
    unfitted_since: Mapped[datetime | None]  # all earlier writes have been read
    behind_since: Mapped[datetime | None]  # the model has not once caught up since
    next_close_at: Mapped[datetime | None]  # when a slice with texts ends

    backfilled_at: Mapped[datetime | None]  # the last write to a closed slice, or the end of an import
    importing_until: Mapped[datetime | None]  # an import that has been silent until then is dead
    announce_at: Mapped[datetime | None]  # when to look again at news that is being held

    fitting: Mapped[bool] = mapped_column(default=False)
    progress: Mapped[float] = mapped_column(default=0)
    shortfall: Mapped[str | None]  # why there is no model
    failures: Mapped[int] = mapped_column(default=0)
    last_error: Mapped[str | None]
    retry_at: Mapped[datetime | None]

    # For the metrics.
    reviews_written: Mapped[int] = mapped_column(default=0)
    fit_runs: Mapped[int] = mapped_column(default=0)
    fit_seconds: Mapped[float] = mapped_column(default=0)
    score_runs: Mapped[int] = mapped_column(default=0)
    score_seconds: Mapped[float] = mapped_column(default=0)

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.slice, ZoneInfo(self.timezone))

    @property
    def rating_scale(self) -> Scale:
        return Scale(self.lowest_rating, self.highest_rating)

    @rating_scale.setter
    def rating_scale(self, scale: tuple[float, float]) -> None:
        self.lowest_rating, self.highest_rating = scale

    def scores_are_due(self, now: datetime) -> bool:
        return self.revision != self.scored_revision or (
            self.scores_good_until is not None and self.scores_good_until <= now
        )

    def fit_is_due(self, now: datetime) -> bool:
        return self.text_revision != self.fitted_revision or (
            self.next_close_at is not None and self.next_close_at <= now
        )


def find_market(session: Session, name: str) -> Market | None:
    return session.scalar(select(Market).where(Market.name == name))


def all_markets(session: Session) -> list[Market]:
    return list(session.scalars(select(Market).order_by(Market.name)))


def get_market(session: Session, name: str) -> Market:
    return _found(find_market(session, name), name)


def lock_market(session: Session, name: str) -> Market:
    """Begin every write with this: a market's writes take turns."""
    return _found(session.scalar(select(Market).where(Market.name == name).with_for_update()), name)


def delete_market(session: Session, market: Market) -> None:
    session.execute(delete(Market).where(Market.id == market.id))


def request_rebuild(market: Market, now: datetime) -> None:
    """Have the model fitted afresh. Its present results are served until then."""
    market.generation += 1
    market.failures, market.retry_at = 0, None
    note_text_write(market, now)


def note_text_write(market: Market, now: datetime) -> None:
    market.text_revision += 1
    market.text_written_at = now
    market.text_waiting_since = market.text_waiting_since or now
    market.unfitted_since = market.unfitted_since or now
    market.behind_since = market.behind_since or now


def _found(market: Market | None, name: str) -> Market:
    if market is None:
        raise NotFound(f"There is no market named {name[:80]!r}.")
    return market
