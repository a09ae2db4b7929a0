"""Define, rename, merge, hide and correct topics. The `fit` step then labels the passages anew."""

from datetime import date, datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from model.text.tokens import spellings
from model.topics.cues import LONGEST_CUE, Cues, words_of
from service.base import limits
from service.base.errors import Conflict, Invalid, NotFound
from service.base.fields import Name
from service.base.work import want
from service.readings.fits import Fit, live_fit
from service.readings.labels import cues_of
from service.readings.texts import Loader
from service.readings.topics import (
    Origin,
    Topic,
    add_topic,
    current_topics,
    get_topic,
    make_names_unique,
    pick_topic,
)
from service.records.corrections import Correction
from service.records.deleting import find_review
from service.records.markets import Market
from service.records.reviews import Review
from service.results.reviews import read_passages

Phrases = Annotated[list[Name], Field(min_length=1, max_length=limits.PHRASES)]


class PhrasesToTry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    phrases: Phrases = Field(description="Words or short phrases. Any inflection matches.")


class NewTopic(PhrasesToTry):
    name: Name


class TopicChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(default=None, description="Null brings back a found topic's automatic name.")
    phrases: Phrases | None = Field(default=None, description="Of a defined topic.")
    shown: bool | None = Field(default=None, description="True brings back a topic that was hidden or merged.")


class Merge(BaseModel):
    model_config = ConfigDict(extra="forbid")

    into: int = Field(description="The topic that takes over this one's passages.")


class NewCorrection(BaseModel):
    model_config = ConfigDict(extra="forbid")

    review: Name = Field(description="Its id.")
    brand: str | None = Field(default=None, description="With `source`, says which review, if several have that id.")
    source: str | None = None
    passage: int = Field(ge=0, description="Its place among the review's `passages`, from 0.")
    belongs: bool


class TopicSettings(BaseModel):
    id: int
    name: str
    origin: Origin
    phrases: list[str] | None
    cues: list[str] = Field(description="A passage that holds one of these is about the topic.")
    shown: bool
    merged_into: int | None
    born_on: date | None = Field(description="The first day of a subject that came up as a new one.")
    retired_on: date | None = Field(description="Its last, once it has faded.")


def describe_settings(topic: Topic, fit: Fit | None) -> TopicSettings:
    own = {
        name: getattr(topic, name)
        for name in ("id", "name", "origin", "phrases", "merged_into", "born_on", "retired_on")
    }
    return TopicSettings(**own, cues=cues_of(topic, fit), shown=topic.is_shown)


def list_settings(session: Session, market: Market) -> list[TopicSettings]:
    fit = live_fit(session, market, "topics")
    return [describe_settings(topic, fit) for topic in current_topics(session, market, "topic")]


def define_topic(session: Session, market: Market, new: NewTopic, now: datetime) -> Topic:
    if sum(topic.origin == "defined" for topic in current_topics(session, market)) >= limits.DEFINED_TOPICS:
        raise Invalid(f"The market already has {limits.DEFINED_TOPICS} defined topics, which is the limit.")
    topic = add_topic(session, market)
    topic.origin, topic.phrases = "defined", new.phrases
    return change_topic(session, market, topic.id, TopicChange(name=new.name, phrases=new.phrases), now)


def change_topic(session: Session, market: Market, topic_id: int, change: TopicChange, now: datetime) -> Topic:
    topic = pick_topic(topics := current_topics(session, market), topic_id)
    if "name" in change.model_fields_set:
        if change.name is None and topic.origin == "defined":
            raise Invalid("is needed for a defined topic", field="name")
        name = (change.name or "").casefold()
        if any(name == other.given_name.casefold() for other in topics if other is not topic and other.given_name):
            raise Conflict(f"Another topic is named {change.name!r}. If they are one, merge them.")
        topic.given_name, topic.is_edited = change.name, True
        make_names_unique(session, market)
    if change.phrases is not None:
        if topic.origin == "found":
            raise Invalid("are only for a defined topic. Define one, and merge this one into it", field="phrases")
        check_phrases(market, change.phrases)
        topic.phrases, topic.wordings = list(dict.fromkeys(change.phrases)), None
        topic.taught = {cue: is_cue for cue, is_cue in topic.taught.items() if cue not in topic.phrases}
    if change.phrases is not None or change.shown is not None:
        _label_again(session, market, [topic], now)
    if change.shown is not None:
        topic.hidden, topic.merged_into = not change.shown, None
    return topic


def delete_topic(session: Session, market: Market, topic_id: int, now: datetime) -> None:
    """Delete a defined topic, or hide a found one. The row stays, so that its id is not used again."""
    topic = pick_topic(topics := current_topics(session, market), topic_id)
    _label_again(session, market, [topic], now)
    topic.hidden, topic.merged_into = True, None
    if topic.origin == "defined":
        topic.phrases, topic.given_name, topic.keywords, topic.taught, topic.wordings = [], None, [], {}, None
        for other in topics:
            other.merged_into = None if other.merged_into == topic.id else other.merged_into


def merge_topics(session: Session, market: Market, topic_id: int, into: int, now: datetime) -> Topic:
    topic, target = (get_topic(session, market, each) for each in (topic_id, into))
    if topic is target:
        raise Invalid("must be another topic", field="into")
    for other in current_topics(session, market):
        if topic.id in (other.id, other.merged_into):
            other.merged_into = target.id
    _label_again(session, market, [topic, target], now)
    return target


def correct(session: Session, market: Market, topic_id: int, new: NewCorrection, now: datetime) -> Topic:
    """Set that passage right, and let the topic's cues learn from it."""
    topic, review = get_topic(session, market, topic_id), _find_review(session, market, new)
    fit, read = live_fit(session, market, "topics"), list(read_passages(session, market, [review.id])[review.id])
    texts = Loader(session, market).load(session, [review.id])
    if fit is None or not texts or new.passage >= len(read):
        raise NotFound(f"This review has {len(read)} passages that have been read. The first is number 0.")
    place, cues = read[new.passage], cues_of(topic, fit)
    keys = {"review_id": review.id, "topic_id": topic.id, "market_id": market.id}
    session.merge(Correction(**keys, passage_digest=int(texts.passage_digests[place]), belongs=new.belongs))

    def held(terms: list[str]) -> list[str]:
        found = Cues([[term] for term in terms], market.language_rules).find(texts.unmasked)[[place]]
        return [terms[at] for at in sorted(set(found.indices.tolist()))]

    if not new.belongs:  # the cues that misled it go, unless they are what the topic is
        own = topic.phrases or cues[:1]
        topic.taught = topic.taught | {cue: False for cue in held(cues) if cue not in own}
    elif not held(cues):  # the passage's rarest noun is the one most likely to be its subject
        nouns = {noun for others in (fit.related or {}).values() for noun, _ in others}
        topic.taught = topic.taught | dict.fromkeys(
            held([term for term in fit.related or () if term in nouns])[-1:], True
        )
    _label_again(session, market, [topic], now)
    return topic


def check_phrases(market: Market, phrases: list[str]) -> None:
    rules = market.language_rules[0]
    for phrase in phrases:
        if "," in phrase:
            raise Invalid(f"must hold no comma, as {phrase!r} does. Give each phrase by itself", field="phrases")
        if len(words_of(phrase, rules)) > LONGEST_CUE or not any(map(str.isalnum, "".join(spellings(phrase)))):
            raise Invalid(f"must have 1 to {LONGEST_CUE} words each, unlike {phrase!r}", field="phrases")


def _find_review(session: Session, market: Market, new: NewCorrection) -> Review:
    """Of a review that came under several of its brand's names, only one is read."""
    for row in find_review(session, market, new.review, new.brand, new.source):
        if not row["is_copy"]:
            return session.get_one(Review, row["id"])
    raise NotFound(f"The review {new.review!r} is a copy, so it has no passages.")


def _label_again(session: Session, market: Market, topics: list[Topic], now: datetime) -> None:
    """Call it before a merge is undone, since topics that are merged share their passages."""
    market.topic_edits += 1
    heads = {topic.merged_into or topic.id for topic in topics}
    for topic in current_topics(session, market):
        if (topic.merged_into or topic.id) in heads:
            topic.is_edited, topic.last_edit = True, market.topic_edits
    want(session, "fit", market.id, now)
