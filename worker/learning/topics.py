"""The topic model's round. It follows the reader, whose polarities stand in for missing ratings."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sqlalchemy import exists
from sqlalchemy.orm import Session

from model.arrays import Floats
from model.checkpoint import Checkpoint
from model.minimums import TooLittleText
from model.text.batch import Batch
from model.topics.dbtm import TopicModel
from model.topics.keywords import Keywords
from service.base.bulk import Row
from service.readings.fits import NO_TOPIC, Fit, FitKeywords, Mention, live_fit, read_by
from service.readings.texts import Text
from service.readings.topics import continued_ids, describe_topics, renumber
from service.records.markets import Market
from worker.learning.planning import SliceState, count_rated_texts, plan_warm_up
from worker.learning.rounds import Round


class TopicRound(Round[TopicModel]):
    kind, tables = "topics", (Mention, FitKeywords)

    _keywords: list[Keywords] | None = None  # as learned in this round

    def plan(self, session: Session, market: Market, latest: Fit | None) -> Fit | list[Fit]:
        if (reader := live_fit(session, market, "reader")) is None:
            raise TooLittleText("")  # the reader says what is missing
        if reader.generation != market.generation:
            return []
        self._reader, self.text_revision = reader, reader.text_revision
        self.reachable.append(exists().where(read_by(reader)))
        if latest and (latest.generation, latest.epoch) == (reader.generation, reader.epoch):
            return latest
        return self.drafts(session, market, reader.epoch)

    def drafts(self, session: Session, market: Market, epoch: int) -> list[Fit]:
        reader, totals = self._reader, count_rated_texts(session, market, self.open_slice)
        plan = plan_warm_up([pool for pool in totals if pool.through <= reader.learned_through], reader.warm_up_reviews)
        if plan is None:  # reviews have been deleted since, and the reader is due
            return []
        alike = {
            "language": reader.language,
            "provisional": reader.provisional,
            "last_rated_slice": reader.last_rated_slice,
        }
        return [self.draft(pool, epoch=epoch, **alike) for pool in plan.pools]

    def may_learn(self, state: SliceState) -> bool:
        return state.start <= self._reader.learned_through

    def load(self, checkpoint: Checkpoint) -> TopicModel:
        return TopicModel.load(checkpoint, self.device)

    def warm_up(self, texts: Sequence[Text]) -> Iterable[Row]:
        batch = self.prepared(texts)
        self.model = TopicModel.fit(batch, self.values(texts), self.job.market.topics, self.device)
        with self.job.reading() as (session, market):  # a guess, which `finish` seldom has to correct
            self.fit.topic_ids = continued_ids(session, market, self.model.keywords())
        return self._mentions(texts, batch)

    def learn(self, texts: Sequence[Text], days: int) -> Iterable[Row]:
        batch = self.prepared(texts)
        self.model = self.model.update(batch, self.values(texts), _polarity(texts), days)
        return self._mentions(texts, batch)

    def read(self, texts: Sequence[Text]) -> Iterable[Row]:
        return self._mentions(texts, self.prepared(texts))

    def learned(self, slices: Sequence[SliceState], *, had_texts: bool) -> Iterable[Row]:
        if not had_texts:
            return []
        self._keywords = self.model.keywords()
        topics = zip(self.fit.topic_ids or (), self._keywords, strict=True)
        return [{"slice": slices[-1].start, "topic_id": topic_id, "keywords": words} for topic_id, words in topics]

    def finish(self, session: Session, market: Market) -> None:
        if not self.fit.live:
            keywords = self._keywords or self.model.keywords()
            renumber(session, self.fit, continued_ids(session, market, keywords))
            describe_topics(session, self.fit, keywords, rename=True)
        elif self._keywords:
            describe_topics(session, self.fit, self._keywords, rename=False)

    def _mentions(self, texts: Sequence[Text], batch: Batch) -> list[Row]:
        """A text without topics gets a row too, so that it is not read again."""
        found, ids = self.model.mentions(batch, self.values(texts), _polarity(texts)), self.fit.topic_ids or []
        rows: list[tuple[Any, ...]] = list(zip(*found._replace(topic=[ids[at] for at in found.topic]), strict=True))
        rows += [(review, NO_TOPIC, 1.0, 0, 0.0) for review in sorted(set(range(len(texts))) - set(found.review))]
        return [
            {"review_id": texts[at].id, "slice": texts[at].slice, "topic_id": topic_id}
            | {"share": share, "sentence": sentence, "quote_score": quote_score}
            for at, topic_id, share, sentence, quote_score in rows
        ]


def _polarity(texts: Sequence[Text]) -> Floats:
    return np.array([each.polarity for each in texts], dtype=np.float64)
