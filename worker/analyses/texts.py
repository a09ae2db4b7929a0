"""A market's texts for an analysis: a bounded sample to learn from, and batches to read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement

from model.text.batch import Batch, prepare
from service.readings.texts import AT_RANDOM, Text, text_batches
from service.records.reviews import Review
from worker.jobs import Job


@dataclass(frozen=True)
class Texts:
    job: Job
    language: str
    brand_names: Sequence[str]

    def sample(self, *chosen: ColumnElement[bool]) -> list[Text]:
        return next(text_batches(self.job.db, self.job.market, chosen, AT_RANDOM), [])

    def batches(self, *chosen: ColumnElement[bool]) -> Iterator[list[Text]]:
        return text_batches(self.job.db, self.job.market, chosen, (Review.id,))

    def prepared(self, texts: Sequence[Text]) -> Batch:
        return prepare([each.text for each in texts], self.language, self.brand_names)
