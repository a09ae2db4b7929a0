"""Topics as users know them. Their ids, names and edits stay while fits come and go."""

from collections.abc import Iterable
from datetime import date
from itertools import chain, count
from typing import Literal

from sqlalchemy import JSON, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from model.text.privacy import masked
from service.base.columns import Table, owned_by
from service.base.errors import NotFound
from service.readings.fits import Fit, StoredKeywords, live_fit
from service.records.calendar import Period
from service.records.markets import Market

Origin = Literal["found", "defined"]


class Topic(Table):
    __tablename__ = "topics"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    automatic_name: Mapped[str] = mapped_column(default="")
    given_name: Mapped[str | None]
    keywords: Mapped[StoredKeywords] = mapped_column(JSON, deferred=True, default=[])  # the latest
    cues: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))  # of a found one, as last served
    phrases: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))  # of a defined one; [] once deleted
    wordings: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))  # of those, by the encoder
    taught: Mapped[dict[str, bool]] = mapped_column(JSON, default={})  # whether each of these is a cue, by corrections
    born_on: Mapped[date | None]  # of one that came up between two fits. It has the passages from then on.
    earlier_share: Mapped[float] = mapped_column(default=0.0)  # of the reviews before that day, which held a cue
    last_heard_on: Mapped[date | None]
    retired_on: Mapped[date | None]  # and none after this day
    is_edited: Mapped[bool] = mapped_column(default=False)  # then every later fit keeps it as it is
    hidden: Mapped[bool] = mapped_column(default=False)
    merged_into: Mapped[int | None]
    last_edit: Mapped[int] = mapped_column(default=0)  # the market's `topic_edits`, when its passages last had to move

    @property
    def name(self) -> str:
        return self.given_name or masked(self.automatic_name) or f"Topic {self.id}"

    @property
    def origin(self) -> Origin:
        return "found" if self.phrases is None else "defined"

    @property
    def is_a_column(self) -> bool:
        """Say whether a fit found it, so that the topic model has its words."""
        return self.phrases is None and self.born_on is None

    @property
    def life(self) -> Period:
        return Period(self.born_on or date.min, self.retired_on or date.max)

    @property
    def is_shown(self) -> bool:
        return not self.hidden and self.merged_into is None


def all_topics(session: Session, market: Market) -> list[Topic]:
    """Return those of past fits too."""
    return list(session.scalars(select(Topic).where(Topic.market_id == market.id).order_by(Topic.id)))


def topics_of(session: Session, market: Market, fit: Fit | None) -> list[Topic]:
    """Return the fit's, the born and the defined ones, though they be hidden or merged."""
    found = (fit and fit.topic_ids) or ()
    return [topic for topic in all_topics(session, market) if topic.phrases or topic.born_on or topic.id in found]


def current_topics(session: Session, market: Market) -> list[Topic]:
    return topics_of(session, market, live_fit(session, market, "topics"))


def served_topics(session: Session, market: Market) -> list[Topic]:
    return [topic for topic in current_topics(session, market) if topic.is_shown]


def get_topic(session: Session, market: Market, topic_id: int) -> Topic:
    return pick_topic(served_topics(session, market), topic_id)


def pick_topic(topics: Iterable[Topic], topic_id: int) -> Topic:
    if (topic := next((topic for topic in topics if topic.id == topic_id), None)) is None:
        raise NotFound(f"This market has no topic {topic_id}.")
    return topic


def add_topic(session: Session, market: Market) -> Topic:
    """The caller holds the market's lock."""
    last = session.scalar(select(func.max(Topic.id)).where(Topic.market_id == market.id)) or 0
    session.add(topic := Topic(market_id=market.id, id=last + 1))
    session.flush()
    return topic


def make_names_unique(session: Session, market: Market) -> None:
    """An automatic name gives way: it takes on another of its topic's cues, or else a number."""
    topics = current_topics(session, market)
    taken = {topic.given_name.casefold() for topic in topics if topic.given_name}
    for topic in (topic for topic in topics if not topic.given_name):
        name = topic.name
        longer = (f"{name} ({cue})" for cue in topic.cues or () if cue not in name.casefold())
        for candidate in chain([name], longer, (f"{name} {number}" for number in count(2))):
            if candidate.casefold() not in taken:
                break
        topic.automatic_name = topic.automatic_name if candidate == name else candidate
        taken.add(candidate.casefold())
