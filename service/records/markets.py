"""Markets: sets of competing brands, each with its own settings."""

from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from sqlalchemy import JSON, Text, bindparam, delete, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from model.text.languages import Language, language
from service.base.columns import NEVER_REUSE_IDS, Table
from service.base.compaction import want_compaction
from service.base.errors import NotFound
from service.base.work import Counters, Work, retry_now, want, want_each
from service.records.calendar import Calendar, SliceLength
from service.records.scale import Scale

Mode = Literal["supervised", "unsupervised"]
AnalysisName = Literal["tags", "outcomes", "neighbours"]
AlertKind = Literal["score", "surge", "topic"]
Pretrained = Literal["auto", "always", "never"]
Sensitivity = Literal["low", "normal", "high"]

MODEL_STEPS = ("read", "fit")


class Market(Table):
    """Every write to a market locks this row first, so its work's counters rise in the order of commits."""

    __tablename__ = "markets"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    slice: Mapped[SliceLength] = mapped_column(Text)
    mode: Mapped[Mode] = mapped_column(Text)
    language: Mapped[str]
    pretrained: Mapped[Pretrained] = mapped_column(Text, default="auto")
    timezone: Mapped[str]
    lowest_rating: Mapped[float]
    highest_rating: Mapped[float]
    topics: Mapped[int | None]
    topic_edits: Mapped[int] = mapped_column(default=0)  # rises with each edit that moves passages between topics
    warm_up: Mapped[int]
    sensitivity: Mapped[Sensitivity] = mapped_column(Text, default="normal")
    least_change: Mapped[float] = mapped_column(default=0.1)
    alert_kinds: Mapped[list[AlertKind] | None] = mapped_column(JSON(none_as_null=True))  # null for all
    watched_brands: Mapped[list[str] | None] = mapped_column(JSON)  # null for all

    generation: Mapped[int] = mapped_column(default=0)  # rises when the models must be rebuilt
    backfilled_at: Mapped[datetime | None]  # the last write to a closed slice, or the end of an import
    found_languages: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    surveyed: Mapped[int] = mapped_column(default=0)  # its changes to texts, when those were last found
    parsed_through: Mapped[int] = mapped_column(default=0)  # the id of the last review that has been parsed
    indexed_through: Mapped[int] = mapped_column(default=0)  # and of the last that searches can find
    reviews_written: Mapped[int] = mapped_column(default=0)  # for the metrics

    @property
    def languages(self) -> list[str]:
        """Return those that its texts are read in, the main one first."""
        return self.found_languages or [self.language]

    @property
    def language_rules(self) -> list[Language]:
        return list(map(language, self.languages))

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.slice, ZoneInfo(self.timezone))

    @property
    def rating_scale(self) -> Scale:
        return Scale(self.lowest_rating, self.highest_rating)

    @rating_scale.setter
    def rating_scale(self, scale: tuple[float, float]) -> None:
        self.lowest_rating, self.highest_rating = scale


_LOCK = select(Market).where(Market.name == bindparam("name")).with_for_update()  # built once: every write runs it


def find_market(session: Session, name: str) -> Market | None:
    return session.scalar(select(Market).where(Market.name == name))


def all_markets(session: Session) -> list[Market]:
    return list(session.scalars(select(Market).order_by(Market.name)))


def get_market(session: Session, name: str) -> Market:
    return _found(find_market(session, name), name)


def lock_market(session: Session, name: str) -> Market:
    """Begin every write with this: a market's writes take turns."""
    return _found(session.scalar(_LOCK, {"name": name}), name)


def delete_market(session: Session, market: Market) -> None:
    session.execute(delete(Market).where(Market.id == market.id))
    want_compaction(session)


def request_rebuild(session: Session, market: Market, now: datetime) -> None:
    """Have the models fitted afresh. Their present results are served until then."""
    market.generation, market.surveyed = market.generation + 1, 0
    retry_now(session, market.id)
    own = Work.step.in_([*MODEL_STEPS, "parse"]), Work.subject == market.id
    session.execute(update(Work).where(*own).values(failures=0, not_before=None))
    want_models(session, market, now)


def want_models(session: Session, market: Market, now: datetime) -> list[Counters]:
    return want_each(session, [*MODEL_STEPS, "parse"], market.id, now)


def parse_again(session: Session, market: Market, now: datetime) -> None:
    """Have every text parsed and indexed anew. What is stored serves until then."""
    market.parsed_through = market.indexed_through = 0
    want_models(session, market, now)


def want_erasure(session: Session, market: Market, now: datetime) -> None:
    """Have the words that only deleted texts held taken out of the lexicon, the models and the results."""
    want(session, "erase", market.id, now)
    retry_now(session, market.id)  # one of those texts may be what a step kept failing on


def _found(market: Market | None, name: str) -> Market:
    if market is None:
        raise NotFound(f"There is no market named {name[:80]!r}.")
    return market
