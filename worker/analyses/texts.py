"""A market's texts for an analysis: a bounded sample to learn from, and batches to read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement

from model.text.batch import Batch
from service.readings.texts import AT_RANDOM, Text, prepare_texts, text_batches
from service.records.reviews import Review
from worker.jobs import Job


@dataclass(frozen=True)
class Texts:
    job: Job
    language: str  # the market's main one
    brand_names: Sequence[str]

    def sample(self, *chosen: ColumnElement[bool]) -> list[Text]:
        return next(text_batches(self.job.db, self.job.market, chosen, AT_RANDOM), [])

    def batches(self, *chosen: ColumnElement[bool]) -> Iterator[list[Text]]:
        return text_batches(self.job.db, self.job.market, chosen, (Review.id,))

    def prepared(self, texts: Sequence[Text]) -> Batch:
        return prepare_texts(texts, [self.language], self.brand_names)
