"""Topics and problems as users know them. Their ids, names and edits stay while fits come and go."""

from collections.abc import Iterable
from datetime import date
from itertools import chain, count
from typing import Literal

from sqlalchemy import JSON, Text, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from model.text.privacy import masked
from service.base.columns import Table, owned_by
from service.base.database import remembered
from service.base.errors import NotFound
from service.readings.fits import Fit, StoredKeywords, live_fit
from service.records.calendar import Period
from service.records.markets import Market

Origin = Literal["found", "defined"]
ProblemKind = Literal["complaint", "request"]
Kind = Literal["topic", ProblemKind]
Noun = Literal["topic", "problem"]

SHARE_OF_A_NEW_ONE = 0.005  # of the earlier reviews: a subject that fewer held was unheard of


class Topic(Table):
    """What passages are labelled with. A topic says what they speak of, and a problem what is wrong or wanted."""

    __tablename__ = "topics"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[Kind] = mapped_column(Text, default="topic")
    origin: Mapped[Origin] = mapped_column(Text, default="found")
    parent_id: Mapped[int | None]  # a problem's topic
    fixed_on: Mapped[date | None]  # of a problem, as a user says
    rules: Mapped[list[list[str]] | None] = mapped_column(JSON(none_as_null=True))  # a problem needs all terms of one
    is_broad: Mapped[bool] = mapped_column(default=False)  # a problem that is a subject with several faults
    automatic_name: Mapped[str] = mapped_column(default="")
    named_by: Mapped[int | None]  # the review whose passage that is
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
        return self.given_name or masked(self.automatic_name) or f"{self.noun.capitalize()} {self.id}"

    @property
    def is_problem(self) -> bool:
        return self.kind != "topic"

    @property
    def noun(self) -> Noun:
        return "problem" if self.is_problem else "topic"

    @property
    def subject(self) -> str | None:
        """Return the word of which a broad problem counts every complaint, unless a user has dropped that cue."""
        word = self.rules[0][0] if self.is_broad and self.rules else None
        return word if word and self.taught.get(word, True) else None

    @property
    def is_a_column(self) -> bool:
        """Say whether a fit found it, so that the topic model has its words."""
        return self.phrases is None and self.born_on is None and not self.is_problem

    @property
    def life(self) -> Period:
        return Period(self.born_on or date.min, self.retired_on or date.max)

    @property
    def is_shown(self) -> bool:
        return not self.hidden and self.merged_into is None


def all_topics(session: Session, market: Market) -> list[Topic]:
    """Return those of past fits too."""
    query = select(Topic).where(Topic.market_id == market.id).order_by(Topic.id)
    return list(remembered(session, (Topic, market.id), lambda: session.scalars(query).all()))


def topics_of(session: Session, market: Market, fit: Fit | None) -> list[Topic]:
    """Return the fit's topics, the born and the defined ones, and the problems, though they be hidden or merged."""
    found, topics = (fit and fit.topic_ids) or (), all_topics(session, market)
    return [each for each in topics if each.phrases or each.rules or each.born_on or each.id in found]


def current_topics(session: Session, market: Market, noun: Noun | None = None) -> list[Topic]:
    topics = topics_of(session, market, live_fit(session, market, "topics"))
    return [topic for topic in topics if noun in (None, topic.noun)]


def served_topics(session: Session, market: Market, noun: Noun | None = "topic") -> list[Topic]:
    return [topic for topic in current_topics(session, market, noun) if topic.is_shown]


def served_problems(session: Session, market: Market) -> list[Topic]:
    return served_topics(session, market, "problem")


def get_topic(session: Session, market: Market, topic_id: int, noun: Noun = "topic") -> Topic:
    """The id of one that was merged leads to its successor."""
    topics = current_topics(session, market, noun)
    head = pick_topic(topics, topic_id, noun).merged_into or topic_id
    return pick_topic((topic for topic in topics if topic.is_shown), head, noun)


def pick_topic(topics: Iterable[Topic], topic_id: int, noun: Noun = "topic") -> Topic:
    if (topic := next((each for each in topics if (each.id, each.noun) == (topic_id, noun)), None)) is None:
        raise NotFound(f"This market has no {noun} {topic_id}.")
    return topic


def parent_ids(session: Session, market: Market) -> dict[int, int | None]:
    """Return the topic that each problem is shown under. Its own may have been merged, hidden or lost in a refit."""
    topics = current_topics(session, market)
    shown = {topic.id for topic in topics if topic.is_shown}
    heads: dict[int | None, int] = {each.id: head for each in topics if (head := each.merged_into or each.id) in shown}
    return {each.id: heads.get(each.parent_id) for each in topics if each.is_problem}


def add_topic(session: Session, market: Market) -> Topic:
    """The caller holds the market's lock."""
    last = session.scalar(select(func.max(Topic.id)).where(Topic.market_id == market.id)) or 0
    session.add(topic := Topic(market_id=market.id, id=last + 1))
    session.flush()
    return topic


def make_names_unique(session: Session, market: Market) -> None:
    """An automatic name gives way: it takes on another of its topic's cues, or else a number."""
    topics = current_topics(session, market)
    taken = {(topic.noun, topic.given_name.casefold()) for topic in topics if topic.given_name}
    for topic in (topic for topic in topics if not topic.given_name):
        name = topic.name
        longer = (f"{name} ({cue})" for cue in topic.cues or () if cue not in name.casefold())
        for candidate in chain([name], longer, (f"{name} {number}" for number in count(2))):
            if (topic.noun, candidate.casefold()) not in taken:
                break
        topic.automatic_name = topic.automatic_name if candidate == name else candidate
        taken.add((topic.noun, candidate.casefold()))
