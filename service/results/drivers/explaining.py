"""Work out a change's drivers: their figures from all the reviews, and their words and quotes from the texts."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement

from model.arrays import Floats
from model.series.drivers import Split, split_change
from model.significance import share_z
from model.text.rising import RisingTerm
from service.readings.fits import NO_TOPIC, live_fit
from service.readings.quotes import Sentence, agreeing, telling_sentences
from service.readings.samples import Sample, sample_texts
from service.readings.topics import Noun, served_topics
from service.records.calendar import Period
from service.records.reviews import Review
from service.results.drivers.concentration import Concentrations
from service.results.drivers.schemas import Concentration, Driver
from service.results.drivers.shares import TopicShares
from service.results.scores.history import History
from service.results.scores.topic_tallies import ALL_READ, count_mentions

_WORDS, _QUOTES, _CANDIDATES, _LEAST_Z = 8, 3, 30, 1.5
_TEXTS = 1_000  # of each period
_LEAST_SHARE_OF_A_WORD = 0.05  # of the reviews behind a driver
# In standard errors. The test is one-sided, since a cause must push the change's way. Problems are many.
_CLEAR = {"topic": 1.645, "problem": 2.0}
_Z_OF_A_COUNT = 2.5
_LEAST_PART = 0.04  # of a change. Among a hundred problems, a few tiny parts always pass for clear.
_NEGLIGIBLE = 1e-6


class _Texts(NamedTuple):
    sample: Sample
    parts: Floats  # [2, D, K + 1] blame and credit
    values: Floats  # [D]


class Explanation:
    def __init__(
        self,
        history: History,
        brand_id: int,
        baseline: Period,
        period: Period,
        *only: ColumnElement[bool],
        words: bool = True,
        by: Noun = "topic",
    ) -> None:
        """Without `words`, no terms are sought, and only a clear driver is quoted."""
        self._session, self._market, self._brand_id = history.session, history.market, brand_id
        self._baseline, self._period, self._only, self._words = baseline, period, only, words
        self._by, self._topic_ids = by, [topic.id for topic in served_topics(history.session, history.market, by)]
        self._fit, self._quoted = live_fit(history.session, history.market, "topics"), set[Sentence]()
        self._sentences: dict[int, dict[int, list[Sentence]]] = {}  # by side and topic
        self._shares = TopicShares(history, self._fit, brand_id, self._topic_ids, *only)
        days = [(each.first, self._market.calendar.last_day(each.last)) for each in (baseline, period)]
        self._concentrations = Concentrations(self._session, self._market, brand_id, days, ~Review.is_copy, *only)
        before, after = self._shares.summed(baseline, period)
        self._split = split_change(before, after) if before.reviews.any() and after.reviews.any() else None

    @property
    def change(self) -> float:
        return self._split.change if self._split else 0

    def concentration(self, towards: float) -> Concentration | None:
        return self._concentrations.of_a_move(towards) if self._split else None

    def drivers(self, towards: float) -> Iterator[Driver]:
        """Yield those that push furthest `towards` first."""
        if (split := self._split) is None:
            return
        present = np.flatnonzero(split.shares + split.shares_before + np.abs(split.liked) > _NEGLIGIBLE).tolist()
        pushes: dict[int | None, float] = {at: split.discussed[at] + split.liked[at] for at in present}
        if abs(split.mix) > _NEGLIGIBLE:
            pushes[None] = split.mix
        for at in sorted(pushes, key=lambda at: -towards * pushes[at]):
            yield Driver(kind="mix", contribution=round(split.mix, 6)) if at is None else self._driver(split, at)

    def _driver(self, split: Split, at: int) -> Driver:
        contribution, topic_id = split.discussed[at] + split.liked[at], [*self._topic_ids, NO_TOPIC][at]
        side, is_clear = 1 if contribution > 0 else -1, abs(contribution) > _CLEAR[self._by] * split.errors[at]
        is_clear |= self._by == "problem" and topic_id != NO_TOPIC and -side * self._rise(topic_id) >= _Z_OF_A_COUNT
        is_clear &= self._by != "problem" or abs(contribution) >= _LEAST_PART * abs(split.change)
        # Reading the texts is most of the work, and words would only explain noise where a part is not clear.
        if is_clear and self._words:
            terms, sentences = self._in_words(at, topic_id, side)
        else:
            terms, sentences = [], self._telling(topic_id, side) if is_clear or self._words else []
        sentences = agreeing(self._session, self._market, self._fit, sentences, side) if sentences else []
        sentences = [sentence for sentence in sentences if sentence not in self._quoted][:_QUOTES]
        self._quoted.update(sentences)
        subject: dict[str, Any] = {"kind": self._by, self._by: topic_id} if topic_id else {"kind": f"no_{self._by}"}
        return Driver(
            **subject,
            contribution=round(contribution, 6),
            is_clear=is_clear,
            discussed=round(split.discussed[at], 6),
            liked=round(split.liked[at], 6),
            share_before=round(split.shares_before[at], 4),
            share=round(split.shares[at], 4),
            words=[term.word for term in terms],
            sentences=sentences,
            concentration=self._concentrations.of_a_topic(topic_id, side)
            if is_clear and topic_id != NO_TOPIC
            else None,
        )

    def _rise(self, problem_id: int) -> float:
        """Return z for the change in its rate. That can be clear where a few reviews leave its worth in doubt."""
        before, after = self._counts
        return float(share_z(before[problem_id], before[ALL_READ], after[problem_id], after[ALL_READ]))

    @cached_property
    def _counts(self) -> list[Counter[int]]:
        return [
            count_mentions(self._session, self._market, self._topic_ids, [self._brand_id], each, self._only)
            for each in (self._baseline, self._period)
        ]

    def _in_words(self, at: int, topic_id: int, side: int) -> tuple[list[RisingTerm], list[Sentence]]:
        """Return the terms that rose, and passages to quote. Those that hold the terms come first."""
        before, after = self._texts
        earlier, weights = (texts.parts[int(side > 0), :, at] for texts in (before, after))
        ids, usage = after.sample.ids, after.sample.usage
        terms = usage.rising_since(before.sample.usage, (earlier, weights), _LEAST_Z, _WORDS)
        terms = [term for term in terms if term.reviews >= _LEAST_SHARE_OF_A_WORD * weights.sum()]
        if topic_id == NO_TOPIC:
            best = usage.best_passages(terms, weights * (side * after.values).clip(min=0), _CANDIDATES)
            return terms, [(ids[row], place) for row, place in best]
        scores = {(ids[row], place): score for (row, place), score in usage.held(terms).items()}
        return terms, sorted(self._telling(topic_id, side), key=lambda each: -scores.get(each, 0))

    def _telling(self, topic_id: int, side: int) -> list[Sentence]:
        """Complaints show a fall, and praise a rise."""
        if self._fit is None:
            return []
        if side not in self._sentences:
            self._sentences[side] = telling_sentences(
                self._session, self._fit, self._brand_id, self._period, side, *self._only
            )
        return self._sentences[side][topic_id]

    @cached_property
    def _texts(self) -> list[_Texts]:
        periods = self._baseline, self._period
        samples = (
            sample_texts(self._session, self._market, self._brand_id, each, _TEXTS, *self._only) for each in periods
        )
        return [_Texts(sample, *self._shares.of(sample.ids)) for sample in samples]
