"""Topic ids, which stay while fits come and go."""

from collections.abc import Sequence
from itertools import count

from sqlalchemy import JSON, exists, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from model.topics.keywords import Keywords, automatic_name, match_topics
from service.base.columns import Table, owned_by
from service.base.errors import NotFound
from service.readings.fits import Fit, StoredKeywords, as_keywords
from service.records.markets import Market


class Topic(Table):
    """A topic as users know it. It outlives fits, so that its id and name survive a rebuild."""

    __tablename__ = "topics"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    position: Mapped[int | None]  # in the live fit; null if that has nothing like it
    automatic_name: Mapped[str]
    given_name: Mapped[str | None]
    wording: Mapped[StoredKeywords] = mapped_column(JSON, deferred=True)  # the latest, to know it by in another fit

    @property
    def name(self) -> str:
        return self.given_name or self.automatic_name


def served_topics(session: Session, market: Market) -> Sequence[Topic]:
    has_live_fit = exists().where(Fit.market_id == market.id, Fit.live)
    query = select(Topic).where(Topic.market_id == market.id, Topic.position.is_not(None), has_live_fit)
    return session.scalars(query.order_by(Topic.position)).all()


def get_topic(session: Session, market: Market, topic_id: int) -> Topic:
    topic = next((topic for topic in served_topics(session, market) if topic.id == topic_id), None)
    if topic is None:
        raise NotFound(f"This market has no topic {topic_id}.")
    return topic


def adopt_topics(session: Session, market: Market, wordings: Sequence[Keywords]) -> None:
    """Give a new fit's topics the ids of those that they continue. A named topic may return after an absence."""
    known = {topic.id: topic for topic in session.scalars(select(Topic).where(Topic.market_id == market.id))}
    candidates = [topic for topic in known.values() if topic.position is not None or topic.given_name]
    matches = match_topics(wordings, {topic.id: as_keywords(topic.wording) for topic in candidates})
    for topic in candidates:
        topic.position = None
    unused_ids = count(max(known, default=0) + 1)
    for position, (wording, match) in enumerate(zip(wordings, matches, strict=True)):
        topic = Topic(market_id=market.id, id=next(unused_ids)) if match is None else known[match]
        topic.position, topic.wording, topic.automatic_name = position, list(wording), automatic_name(wording)
        session.add(topic)


def follow_topics(session: Session, market: Market, wordings: Sequence[Keywords]) -> None:
    """Note the live fit's latest words. Names stay as they are."""
    for topic, wording in zip(served_topics(session, market), wordings, strict=True):
        topic.wording = list(wording)
