"""Set one passage right. Anything wider is only offered, with its count."""

from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import delete
from sqlalchemy.orm import Session

from model.topics.cues import Cues
from model.topics.rules import AND, Rules
from service.admin.topic_editing import label_again
from service.base.errors import NotFound
from service.base.fields import Input, Name
from service.readings.fits import live_fit
from service.readings.labels import cues_of, labels_of, try_label
from service.readings.texts import Loader, Texts
from service.readings.topics import Noun, Topic, current_topics, get_topic
from service.records.corrections import Correction
from service.records.deleting import find_review
from service.records.markets import Market
from service.results.reviews import PassageOut, read_passages


class WhichPassage(Input):
    review: Name = Field(description="Its id.")
    brand: str | None = Field(default=None, description="With `source`, says which review, if several have that id.")
    source: str | None = None
    passage: int = Field(ge=0, description="Its place among the review's `passages`, from 0.")


class NewCorrection(WhichPassage):
    belongs: bool | None = Field(description="Null undoes an earlier correction.")


class WiderChange(BaseModel):
    taught: dict[str, bool] = Field(description="The cues that misled it. To drop them, send this in a PATCH.")
    reviews_now: int
    reviews_after: int
    is_estimate: bool = Field(description="The counts come from a sample.")


class Passage(NamedTuple):
    texts: Texts  # its review alone
    place: int
    read: PassageOut


def find_passage(session: Session, market: Market, which: WhichPassage) -> Passage:
    """Of a review that came under several of its brand's names, only one is read."""
    rows = find_review(session, market, which.review, which.brand, which.source)
    if (review_id := next((row["id"] for row in rows if not row["is_copy"]), None)) is None:
        raise NotFound(f"The review {which.review!r} is a copy, so it has no passages.")
    read = list(read_passages(session, market, [review_id])[review_id].items())
    if not (texts := Loader(session, market).load(session, [review_id])) or which.passage >= len(read):
        raise NotFound(f"This review has {len(read)} passages that have been read. The first is number 0.")
    return Passage(texts, *read[which.passage])


def correct(
    session: Session, market: Market, topic_id: int, new: NewCorrection, now: datetime, noun: Noun = "topic"
) -> Topic:
    topic, (texts, place, _) = get_topic(session, market, topic_id, noun), find_passage(session, market, new)
    key = {"review_id": int(texts.ids[0]), "passage_digest": int(texts.passage_digests[place])}
    merged = [each.id for each in current_topics(session, market) if topic.id in (each.id, each.merged_into)]
    session.execute(delete(Correction).filter_by(**key).where(Correction.topic_id.in_(merged)))
    if new.belongs is not None:
        session.add(Correction(**key, topic_id=topic.id, market_id=market.id, belongs=new.belongs))
    label_again(session, market, [topic], now)
    return topic


def wider_change(session: Session, market: Market, topic: Topic, new: NewCorrection) -> WiderChange | None:
    """Offer to drop the cues that a rejected passage holds, unless they are what the topic is."""
    if new.belongs is not False:
        return None
    fit, (texts, place, _) = live_fit(session, market, "topics"), find_passage(session, market, new)
    cues = cues_of(topic, fit, topics := current_topics(session, market))
    if topic.is_problem:
        held = Rules([[cue.split(AND)] for cue in cues]).find(texts.tokens)[[place]].indices.tolist()
    else:
        held = Cues([[cue] for cue in cues], market.language_rules).find(texts.tokens)[[place]].indices.tolist()
    if not (taught := {cues[at]: False for at in sorted(held) if cues[at] not in (topic.phrases or cues[:1])}):
        return None
    draft = Topic(**{name: getattr(topic, name) for name in Topic.__table__.columns.keys()})  # noqa: SIM118
    draft.taught = topic.taught | taught
    trials = (try_label(session, market, *labels_of(each, fit, topics)) for each in (topic, draft))
    (now, is_estimate, _), (after, *_) = trials
    return WiderChange(taught=taught, reviews_now=now, reviews_after=after, is_estimate=is_estimate)
