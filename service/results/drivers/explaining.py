"""Work out a change's drivers: their figures from all the reviews, and their words and quotes from the texts."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from model.arrays import Floats
from model.series.drivers import Split, split_change
from model.text.rising import RisingTerm
from service.readings.fits import NO_TOPIC, live_fit
from service.readings.quotes import Sentence, telling_sentences
from service.readings.samples import BASELINE_REVIEWS, MOST_REVIEWS, Sample, sample_texts
from service.readings.topics import served_topics
from service.records.calendar import Period
from service.results.drivers.schemas import Driver
from service.results.drivers.shares import TopicShares
from service.results.scores.history import History

_WORDS, _QUOTES, _LEAST_Z = 8, 3, 1.5
_LEAST_SHARE_OF_A_WORD = 0.05  # of the reviews behind a driver
_CLEAR = 1.645  # standard errors. The test is one-sided, since a cause must push the change's way.
_NEGLIGIBLE = 1e-6


class _Texts(NamedTuple):
    sample: Sample
    parts: Floats  # [2, D, K + 1] blame and credit
    values: Floats  # [D]


class Explanation:
    def __init__(self, history: History, brand_id: int, baseline: Period, period: Period) -> None:
        self._session, self._market, self._brand_id = history.session, history.market, brand_id
        self._baseline, self._period = baseline, period
        self._topic_ids = [topic.id for topic in served_topics(history.session, history.market)]
        self._fit, self._quoted = live_fit(history.session, history.market, "topics"), set[Sentence]()
        self._shares = TopicShares(history, self._fit, brand_id, self._topic_ids)
        before, after = self._shares.summed(baseline, period)
        self._split = split_change(before, after) if before.reviews.any() and after.reviews.any() else None

    @property
    def change(self) -> float:
        return self._split.change if self._split else 0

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
        before, after = self._texts
        contribution, topic_id = split.discussed[at] + split.liked[at], [*self._topic_ids, NO_TOPIC][at]
        weights = tuple(texts.parts[int(contribution > 0), :, at] for texts in (before, after))
        terms = after.sample.usage.rising_since(before.sample.usage, (weights[0], weights[1]), _LEAST_Z, _WORDS)
        terms = [term for term in terms if term.reviews >= _LEAST_SHARE_OF_A_WORD * weights[1].sum()]
        sentences = self._sentences(topic_id, terms, weights[1], side=float(np.sign(contribution)))
        self._quoted.update(sentences)
        return Driver(
            kind="no_topic" if topic_id == NO_TOPIC else "topic",
            topic=None if topic_id == NO_TOPIC else topic_id,
            contribution=round(contribution, 6),
            is_clear=abs(contribution) > _CLEAR * split.errors[at],
            discussed=round(split.discussed[at], 6),
            liked=round(split.liked[at], 6),
            share_before=round(split.shares_before[at], 4),
            share=round(split.shares[at], 4),
            words=[term.word for term in terms],
            sentences=sentences,
        )

    def _sentences(self, topic_id: int, terms: Sequence[RisingTerm], weights: Floats, side: float) -> list[Sentence]:
        """Complaints show a fall, and praise a rise. Those that hold the rising terms come first."""
        sample, values = self._texts[1].sample, self._texts[1].values
        if topic_id == NO_TOPIC or self._fit is None:
            best = sample.usage.best_sentences(terms, weights * (side * values).clip(min=0), _QUOTES)
            found = [(sample.ids[row], place) for row, place in best]
        else:
            found = telling_sentences(self._session, self._fit, topic_id, self._brand_id, self._period, side)
            rows, scores = {review_id: row for row, review_id in enumerate(sample.ids)}, sample.usage.held(terms)
            found.sort(key=lambda each: -scores.get((rows.get(each[0], -1), each[1]), 0))
        return [sentence for sentence in found if sentence not in self._quoted][:_QUOTES]

    @cached_property
    def _texts(self) -> list[_Texts]:
        periods = (self._baseline, BASELINE_REVIEWS), (self._period, MOST_REVIEWS)
        samples = (sample_texts(self._session, self._market, self._brand_id, *period) for period in periods)
        return [_Texts(sample, *self._shares.of(sample.ids)) for sample in samples]
