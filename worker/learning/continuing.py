"""Carry topics over to a new fit. An edited one stays as it is, and the others pass on their ids."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from sqlalchemy.orm import Session

from model.topics.keywords import words_at
from model.topics.subjects import Subjects
from service.readings.fits import as_keywords
from service.readings.topics import add_topic, all_topics, current_topics
from service.records.markets import Market

_WORDS = 6
_UNRELATED = 6  # places in two lists of cues, together


class Inheritance(NamedTuple):
    kept: dict[int, list[str]]  # the cues of the edited topics
    earlier: dict[int, list[str]]  # the words of those that an earlier release found, without cues
    others: dict[int, list[str]]  # the cues of the rest, the served ones first
    born: list[list[str]]  # the cues of those that stand beside any fit

    @classmethod
    def of(cls, session: Session, market: Market) -> Self:
        found, current = cls({}, {}, {}, []), current_topics(session, market)
        for topic in sorted(all_topics(session, market), key=lambda each: (not each.is_edited, each not in current)):
            if topic.born_on:
                found.born.append(topic.cues or [])
            elif topic.cues is not None:
                (found.kept if topic.is_edited else found.others)[topic.id] = topic.cues
            elif topic.phrases is None and topic.keywords and (topic.is_edited or topic in current):
                found.earlier[topic.id] = [word for word, _ in words_at(as_keywords(topic.keywords), 0, _WORDS)]
        return found

    def columns(self, session: Session, market: Market, subjects: Subjects) -> dict[int, list[str]]:
        """Return each topic's cues by its id, the subjects' first. A subject that continues none gets a new id."""
        ids = {at: topic_id for topic_id, at in zip(self.earlier, subjects.continued, strict=True) if at is not None}
        pairs = ((at, cues, topic_id) for at, cues in enumerate(subjects.cues) for topic_id in self.others)
        kin = [(_distance(cues, self.others[topic_id]), at, topic_id) for at, cues, topic_id in pairs]
        for distance, at, topic_id in sorted(kin, key=lambda each: each[0]):
            if distance < _UNRELATED and at not in ids and topic_id not in ids.values():
                ids[at] = topic_id
        columns = {ids.get(at) or add_topic(session, market).id: cues for at, cues in enumerate(subjects.cues)}
        named = {topic.id for topic in all_topics(session, market) if topic.is_edited} - columns.keys()
        return columns | self.kept | {at: words[:1] for at, words in self.earlier.items() if at in named}


def _distance(ours: Sequence[str], theirs: Sequence[str]) -> int:
    """Two topics are one if their leading cues meet."""
    return min((at + theirs.index(cue) for at, cue in enumerate(ours) if cue in theirs), default=_UNRELATED)
