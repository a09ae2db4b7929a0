"""Users' own topics, from phrases, and their own problems, from a sentence or a passage."""

from collections import Counter
from datetime import datetime
from textwrap import shorten

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from service.admin.corrections import NewCorrection, WhichPassage, correct, find_passage
from service.admin.topic_editing import Phrases, checked_phrases, label_again, rename
from service.base import limits
from service.base.errors import Invalid
from service.base.fields import Input, Name
from service.readings.labels import label_of, rules_like, try_label
from service.readings.topics import ProblemKind, Topic, add_topic, current_topics, get_topic
from service.records.markets import Market
from service.results.reviews import read_passages

_VOTERS = 200  # passages, which say what topic a new problem falls under


class PhrasesToTry(Input):
    phrases: Phrases = Field(description="Words or short phrases, in any inflection. `-word` leaves a passage out.")


class ProblemToTry(Input):
    sentence: Name | None = Field(default=None, description="What is wrong or wanted, as a customer might say it.")
    like: WhichPassage | None = Field(default=None, description="A passage to take in the place of a sentence.")
    kind: ProblemKind = "complaint"


class _New(BaseModel):
    rejected: list[WhichPassage] = Field(
        default=[], max_length=limits.PHRASES, description="Passages of the preview that do not belong."
    )


class NewTopic(PhrasesToTry, _New):
    name: Name


class NewProblem(ProblemToTry, _New):
    name: Name | None = Field(default=None, description="By default the sentence or the passage.")
    topic: int | None = Field(default=None, description="By default the one that most of its passages have.")


def draft_of(session: Session, market: Market, wanted: PhrasesToTry | ProblemToTry) -> Topic:
    """Return it unstored, for a preview or for `define`."""
    draft = Topic(id=0, kind="topic", origin="defined", taught={}, automatic_name="")
    if isinstance(wanted, PhrasesToTry):
        draft.phrases = checked_phrases(market, wanted.phrases)
        return draft
    if (wanted.sentence is None) == (wanted.like is None):
        raise Invalid("is needed, or else a passage as `like`, but not both", field="sentence")
    text = wanted.sentence or ""
    if wanted.like:
        passage = find_passage(session, market, wanted.like)
        text, draft.named_by = passage.read.text, int(passage.texts.ids[0])
    draft.kind, draft.rules = wanted.kind, rules_like(session, market, text)
    if not draft.rules:
        raise Invalid("must name something that the reviews can be searched for", field="sentence")
    draft.automatic_name = shorten(text, limits.NAME_CHARACTERS, placeholder="\N{HORIZONTAL ELLIPSIS}").rstrip(".")
    return draft


def define(session: Session, market: Market, draft: Topic, new: NewTopic | NewProblem, now: datetime) -> Topic:
    """A draft takes a while to make, so the caller makes it before it locks the market."""
    if sum(each.origin == "defined" for each in current_topics(session, market, draft.noun)) >= limits.DEFINED_TOPICS:
        raise Invalid(f"The market already has {limits.DEFINED_TOPICS} defined {draft.noun}s, which is the limit.")
    topic, verdicts = add_topic(session, market), [(each, False) for each in new.rejected]
    for name in ("kind", "origin", "phrases", "rules", "automatic_name", "named_by"):
        setattr(topic, name, getattr(draft, name))
    rename(session, market, topic, new.name or (new.sentence if isinstance(new, NewProblem) else None))
    if isinstance(new, NewProblem):
        topic.parent_id = (
            get_topic(session, market, new.topic).id if new.topic else _usual_topic(session, market, draft)
        )
        verdicts += [(new.like, True)] if new.like else []
    for which, belongs in verdicts:
        correct(session, market, topic.id, NewCorrection(**dict(which), belongs=belongs), now, topic.noun)
    label_again(session, market, [topic], now)
    return topic


def _usual_topic(session: Session, market: Market, problem: Topic) -> int | None:
    places = try_label(session, market, label_of(problem, None))[2][:_VOTERS]
    read = read_passages(session, market, [review for review, _ in places])
    votes = Counter(at for review, place in places if place in read[review] for at in read[review][place].topics)
    return next((at for at, count in votes.most_common(1) if 2 * count >= len(places)), None)
