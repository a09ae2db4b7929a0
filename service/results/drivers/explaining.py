"""Work out a change's drivers: their figures from all the reviews, and their words and quotes from the texts."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from model.arrays import Floats
from model.series.drivers import Split, split_change
from service.readings.fits import NO_TOPIC
from service.readings.samples import BASELINE_REVIEWS, MOST_REVIEWS, Sample, sample_texts
from service.readings.topics import served_topics
from service.records.calendar import Period
from service.results.drivers.schemas import Driver
from service.results.drivers.shares import TopicShares
from service.results.scores.history import History

_WORDS, _QUOTES, _LEAST_Z = 8, 3, 1.5
_NEGLIGIBLE = 1e-6


class _Texts(NamedTuple):
    sample: Sample
    shares: Floats  # [D, K + 1]
    values: Floats  # [D]


class Explanation:
    def __init__(self, history: History, brand_id: int, baseline: Period, period: Period) -> None:
        self._session, self._market, self._brand_id = history.session, history.market, brand_id
        self._baseline, self._period = baseline, period
        self._topic_ids = [topic.id for topic in served_topics(history.session, history.market)]
        self._shares = TopicShares(history, brand_id, self._topic_ids)
        before, after = self._shares.summed(baseline, period)
        self._split = split_change(before, after) if before.reviews.any() and after.reviews.any() else None

    @property
    def change(self) -> float:
        return self._split.change if self._split else 0

    def drivers(self, towards: float) -> Iterator[Driver]:
        """Yield those that push furthest `towards` first."""
        if (split := self._split) is None:
            return
        present = np.flatnonzero(split.shares + split.shares_before > _NEGLIGIBLE).tolist()
        pushes: dict[int | None, float] = {at: split.discussed[at] + split.liked[at] for at in present}
        if abs(split.mix) > _NEGLIGIBLE:
            pushes[None] = split.mix
        for at in sorted(pushes, key=lambda at: -towards * pushes[at]):
            yield Driver(kind="mix", contribution=round(split.mix, 6)) if at is None else self._driver(split, at)

    def _driver(self, split: Split, at: int) -> Driver:
        before, after = self._texts
        contribution = split.discussed[at] + split.liked[at]
        usage, side = after.sample.usage, float(np.sign(contribution))
        terms = usage.rising_since(before.sample.usage, (before.shares[:, at], after.shares[:, at]), _LEAST_Z, _WORDS)
        fitting = after.shares[:, at] * (side * after.values + 0.25).clip(min=0)  # complaints show a fall
        sentences = [(after.sample.ids[row], place) for row, place in usage.best_sentences(terms, fitting, _QUOTES)]
        topic_id = [*self._topic_ids, NO_TOPIC][at]
        return Driver(
            kind="no_topic" if topic_id == NO_TOPIC else "topic",
            topic=None if topic_id == NO_TOPIC else topic_id,
            contribution=round(contribution, 6),
            discussed=round(split.discussed[at], 6),
            liked=round(split.liked[at], 6),
            share_before=round(split.shares_before[at], 4),
            share=round(split.shares[at], 4),
            words=[term.word for term in terms],
            sentences=sentences or self._shares.typical_sentences(self._period, topic_id, side, _QUOTES),
        )

    @cached_property
    def _texts(self) -> list[_Texts]:
        periods = (self._baseline, BASELINE_REVIEWS), (self._period, MOST_REVIEWS)
        samples = (sample_texts(self._session, self._market, self._brand_id, *period) for period in periods)
        return [_Texts(sample, *self._shares.of(sample.ids)) for sample in samples]
