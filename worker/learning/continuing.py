"""Carry topics over to a new fit. Each keeps its id, its name and its cues, unless its reviews have gone."""

from typing import NamedTuple, Self

import numpy as np
from sqlalchemy.orm import Session

from model.text.corpus import Corpus
from model.topics.cues import Cues
from model.topics.keywords import words_at
from service.readings.fits import as_keywords
from service.readings.topics import all_topics, current_topics
from service.records.markets import Market

_FEWEST_PASSAGES = 4


class Inheritance(NamedTuple):
    cues: dict[int, list[str]]  # by topic
    edited: set[int]
    born: list[list[str]]  # the cues of those that stand beside any fit

    @classmethod
    def of(cls, session: Session, market: Market) -> Self:
        found, current = cls({}, set(), []), current_topics(session, market)
        for topic in all_topics(session, market):
            if topic.born_on and topic.cues:
                found.born.append(topic.cues)
            elif topic.is_a_column and (topic.is_edited or topic in current):
                # The first release found topics without cues.
                found.cues[topic.id] = topic.cues or [word for word, _ in words_at(as_keywords(topic.keywords), 0, 1)]
                found.edited.update([topic.id] * topic.is_edited)
        return found

    def kept(self, corpus: Corpus, most: int | None) -> dict[int, list[str]]:
        """Beyond the `most` that the market may have, the smallest go. One that a user has edited never does."""
        uses = Cues(list(self.cues.values()), corpus.languages).find(corpus.tokens).sign().sum(axis=0)
        sizes = np.where([each in self.edited for each in self.cues], np.inf, uses)
        stays = (sizes >= _FEWEST_PASSAGES) & ((-sizes).argsort(kind="stable").argsort() < (most or len(sizes)))
        return {key: cues for (key, cues), kept in zip(self.cues.items(), stays | np.isinf(sizes), strict=True) if kept}
