"""Topics as users know them. Their ids and names stay while fits come and go."""

from collections.abc import Sequence
from itertools import count

from sqlalchemy import JSON, case, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from model.topics.keywords import Keywords, automatic_name, match_topics
from service.base.columns import Table, owned_by
from service.base.errors import NotFound
from service.readings.fits import Fit, FitKeywords, Mention, StoredKeywords, as_keywords, live_fit
from service.records.markets import Market


class Topic(Table):
    __tablename__ = "topics"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    automatic_name: Mapped[str]
    given_name: Mapped[str | None]
    keywords: Mapped[StoredKeywords] = mapped_column(JSON, deferred=True)  # the latest, to know it by in another fit

    @property
    def name(self) -> str:
        return self.given_name or self.automatic_name or f"Topic {self.id}"


def served_topics(session: Session, market: Market) -> list[Topic]:
    """Return those of the live topic model, in the order of its columns."""
    fit = live_fit(session, market, "topics")
    ids = (fit and fit.topic_ids) or []
    topics = session.scalars(select(Topic).where(Topic.market_id == market.id, Topic.id.in_(ids)))
    return sorted(topics, key=lambda topic: ids.index(topic.id))


def get_topic(session: Session, market: Market, topic_id: int) -> Topic:
    topic = next((topic for topic in served_topics(session, market) if topic.id == topic_id), None)
    if topic is None:
        raise NotFound(f"This market has no topic {topic_id}.")
    return topic


def continued_ids(session: Session, market: Market, keywords: Sequence[Keywords]) -> list[int]:
    """Return an id for each of a new fit's topics: that of the topic which it continues, or else an unused one."""
    known = session.scalars(select(Topic).where(Topic.market_id == market.id)).all()
    # A named topic may return after an absence, and so may any while the market has no model.
    candidates = {*(served_topics(session, market) or known), *(topic for topic in known if topic.given_name)}
    matches = match_topics(keywords, {topic.id: as_keywords(topic.keywords) for topic in known if topic in candidates})
    unused = count(max((topic.id for topic in known), default=0) + 1)
    return [next(unused) if match is None else match for match in matches]


def renumber(session: Session, fit: Fit, ids: list[int]) -> None:
    """Give a draft's topics other ids."""
    # By way of negative ones, since two topics may swap.
    if moved := {old: -new for old, new in zip(fit.topic_ids or (), ids, strict=True) if old != new}:
        for table in (Mention, FitKeywords):
            own = update(table).where(table.fit_id == fit.id).execution_options(synchronize_session=False)
            session.execute(own.where(table.topic_id.in_(moved)).values(topic_id=case(moved, value=table.topic_id)))
            session.execute(own.where(table.topic_id.in_(moved.values())).values(topic_id=-table.topic_id))
    fit.topic_ids = ids


def describe_topics(session: Session, fit: Fit, keywords: Sequence[Keywords], *, rename: bool) -> None:
    """Note the latest keywords of a live fit's topics. Their automatic names change only with a new fit."""
    known = {topic.id: topic for topic in session.scalars(select(Topic).where(Topic.market_id == fit.market_id))}
    for topic_id, words in zip(fit.topic_ids or (), keywords, strict=True):
        session.add(topic := known.get(topic_id) or Topic(market_id=fit.market_id, id=topic_id))
        topic.keywords = list(words)
        if rename:
            topic.automatic_name = automatic_name(words)
