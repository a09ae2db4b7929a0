"""Define, rename, merge and hide topics and problems. The `fit` step then labels the passages anew."""

from datetime import date, datetime
from typing import Annotated

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from model.text.tokens import spellings, tokenize
from model.topics.cues import LONGEST_CUE, words_of
from model.topics.rules import AND, Terms
from service.base import limits
from service.base.errors import Conflict, Invalid
from service.base.fields import Input, Name
from service.base.work import want
from service.readings.fits import live_fit
from service.readings.labels import cues_of
from service.readings.topics import (
    Kind,
    Noun,
    Origin,
    ProblemKind,
    Topic,
    current_topics,
    get_topic,
    make_names_unique,
    pick_topic,
)
from service.records.markets import Market
from service.records.slices import mark_all_stale

Phrases = Annotated[list[Name], Field(min_length=1, max_length=limits.PHRASES)]

_AS_STORED = ("id", "name", "kind", "origin", "phrases", "taught", "merged_into", "born_on", "retired_on", "fixed_on")


class _Change(Input):
    name: Name | None = Field(default=None, description="Null brings back the automatic name.")
    shown: bool | None = Field(default=None, description="True brings back one that was hidden or merged.")
    taught: dict[Name, bool | None] = Field(
        default={}, max_length=limits.PHRASES, description="False drops a cue, true adds one, and null undoes either."
    )


class TopicChange(_Change):
    phrases: Phrases | None = Field(default=None, description="Of a defined topic.")


class ProblemChange(_Change):
    kind: ProblemKind | None = None
    topic: int | None = Field(default=None, description="The one that it falls under. Null for none.")
    fixed_on: Annotated[date, Field(ge=date(1900, 1, 1), lt=date(3000, 1, 1))] | None = Field(
        default=None, description="From that day, it is watched for coming back. Null takes that back."
    )


class Merge(Input):
    into: int = Field(description="The one that takes over this one's passages.")


class TopicSettings(BaseModel):
    id: int
    name: str
    kind: Kind
    origin: Origin
    phrases: list[str] | None
    cues: list[str] = Field(description="A passage that holds one of these is counted.")
    taught: dict[str, bool] = Field(description="The cues that users have added or dropped.")
    shown: bool
    merged_into: int | None
    born_on: date | None = Field(description="The first day of a subject that came up as a new one.")
    retired_on: date | None = Field(description="Its last, once it has faded.")
    fixed_on: date | None


def describe_settings(session: Session, market: Market, *topics: Topic) -> list[TopicSettings]:
    fit, others = live_fit(session, market, "topics"), current_topics(session, market)
    return [
        TopicSettings(
            **{name: getattr(each, name) for name in _AS_STORED}, cues=cues_of(each, fit, others), shown=each.is_shown
        )
        for each in topics
    ]


def list_settings(session: Session, market: Market, noun: Noun = "topic") -> list[TopicSettings]:
    return describe_settings(session, market, *current_topics(session, market, noun))


def change_topic(
    session: Session, market: Market, topic_id: int, change: TopicChange | ProblemChange, now: datetime
) -> Topic:
    noun: Noun = "topic" if isinstance(change, TopicChange) else "problem"
    topic = pick_topic(current_topics(session, market), topic_id, noun)
    if "name" in change.model_fields_set:
        rename(session, market, topic, change.name)
    if isinstance(change, ProblemChange):
        _change_problem(session, market, topic, change, now)
    elif change.phrases is not None:
        if topic.origin == "found":
            raise Invalid("are only for a defined topic. Define one, and merge this one into it", field="phrases")
        topic.phrases, topic.wordings = checked_phrases(market, change.phrases), None
        topic.taught = {cue: is_cue for cue, is_cue in topic.taught.items() if cue not in topic.phrases}
        label_again(session, market, [topic], now)
    if change.taught:
        _check_lengths(market, [cue for cue, is_cue in change.taught.items() if is_cue], "taught")
        taught = topic.taught | (_as_rules if topic.is_problem else _as_cues)(session, market, topic, change)
        topic.taught = {cue: is_cue for cue, is_cue in taught.items() if is_cue is not None}
    if change.taught or change.shown is not None:
        label_again(session, market, [topic], now)
    if change.shown is not None:
        topic.hidden, topic.merged_into = not change.shown, None
    return topic


def rename(session: Session, market: Market, topic: Topic, name: str | None) -> None:
    if name is None and topic.origin == "defined" and not topic.automatic_name:
        raise Invalid(f"is needed for a defined {topic.noun}", field="name")
    others = (each for each in current_topics(session, market, topic.noun) if each is not topic)
    taken = ((each.name if each.is_problem else each.given_name or "").casefold() for each in others)
    if name and name.casefold() in taken:
        raise Conflict(f"Another {topic.noun} is named {name!r}. If they are one, merge them.")
    topic.given_name, topic.is_edited = name, True
    make_names_unique(session, market)


def _change_problem(session: Session, market: Market, problem: Topic, change: ProblemChange, now: datetime) -> None:
    given, problem.kind, problem.is_edited = change.model_fields_set, change.kind or problem.kind, True
    if "topic" in given:
        problem.parent_id = None if change.topic is None else get_topic(session, market, change.topic).id
    if "fixed_on" in given:
        problem.fixed_on = change.fixed_on
    if given & {"topic", "fixed_on"}:  # its alerts depend on both
        mark_all_stale(session, market, now)


def delete_topic(session: Session, market: Market, topic_id: int, now: datetime, noun: Noun = "topic") -> None:
    """Delete a defined one, or hide a found one. The row stays, so that its id is not used again."""
    topic = pick_topic(topics := current_topics(session, market), topic_id, noun)
    label_again(session, market, [topic], now)
    topic.hidden, topic.merged_into = True, None
    if topic.origin == "defined":
        topic.phrases, topic.rules, topic.wordings, topic.keywords, topic.taught = [], None, None, [], {}
        topic.given_name, topic.automatic_name, topic.named_by = None, "", None
        for other in topics:
            other.merged_into = None if other.merged_into == topic.id else other.merged_into


def merge_topics(
    session: Session, market: Market, topic_id: int, into: int, now: datetime, noun: Noun = "topic"
) -> Topic:
    topics, target = current_topics(session, market), get_topic(session, market, into, noun)
    if (topic := pick_topic((each for each in topics if each.is_shown), topic_id, noun)) is target:
        raise Invalid(f"must be another {noun}", field="into")
    for other in topics:
        if topic.id in (other.id, other.merged_into):
            other.merged_into = target.id
    label_again(session, market, [topic, target], now)
    return target


def checked_phrases(market: Market, phrases: list[str]) -> list[str]:
    if with_comma := next((phrase for phrase in phrases if "," in phrase), None):
        raise Invalid(f"must hold no comma, as {with_comma!r} does. Give each phrase by itself", field="phrases")
    _check_lengths(market, phrases, "phrases")
    if all(phrase.startswith("-") for phrase in phrases):
        raise Invalid("must hold one to look for, besides those to leave out", field="phrases")
    return list(dict.fromkeys(phrases))


def _check_lengths(market: Market, cues: list[str], field: str) -> None:
    for cue in cues:
        if len(words_of(cue, market.language_rules[0])) > LONGEST_CUE or not any(
            map(str.isalnum, "".join(spellings(cue)))
        ):
            raise Invalid(f"must have 1 to {LONGEST_CUE} words each, unlike {cue!r}", field=field)


def _as_cues(session: Session, market: Market, topic: Topic, change: _Change) -> dict[str, bool | None]:
    own = cues_of(topic, live_fit(session, market, "topics"), current_topics(session, market))
    spelled = {cue.casefold(): cue for cue in (*own, *topic.taught)}
    return {spelled.get(cue.casefold(), cue): is_cue for cue, is_cue in change.taught.items()}


def _as_rules(session: Session, market: Market, problem: Topic, change: _Change) -> dict[str, bool | None]:
    own = {*problem.taught, *cues_of(problem, None, current_topics(session, market))}
    taught = {cue if cue in own else _as_rule(market, cue): is_cue for cue, is_cue in change.taught.items()}
    if unknown := next((cue for cue, is_cue in taught.items() if not is_cue and cue not in own), None):
        raise Invalid(f"must name cues that the problem has, unlike {unknown!r}", field="taught")
    return taught


def _as_rule(market: Market, cue: str) -> str:
    """Spell it as the finder does: "app crashes" is "app + crash"."""
    terms = Terms(tokenize([[cue]], market.language_rules[:1]))
    if len(rule := sorted(map(terms.name, terms.stated))) not in (1, 2):
        raise Invalid(f"must have one or two telling words each, unlike {cue!r}", field="taught")
    return AND.join(rule)


def label_again(session: Session, market: Market, topics: list[Topic], now: datetime) -> None:
    """Call it before a merge is undone, since topics that are merged share their passages."""
    market.topic_edits += 1
    heads = {topic.merged_into or topic.id for topic in topics}
    for topic in current_topics(session, market):
        if (topic.merged_into or topic.id) in heads:
            topic.is_edited, topic.last_edit = True, market.topic_edits
    want(session, "fit", market.id, now)
