"""A market's texts for an analysis, in its main language: a bounded sample to learn from, and batches to read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement

from service.readings.texts import Loader, Texts
from service.records.reviews import Review
from worker.jobs import Job


@dataclass(frozen=True)
class Source:
    job: Job

    def sample(self, *chosen: ColumnElement[bool], also: Sequence[Any] = ()) -> Texts:
        return self._loader(also).first(self.job.db, chosen)

    def batches(self, *chosen: ColumnElement[bool], also: Sequence[Any] = ()) -> Iterator[Texts]:
        return self._loader(also).batches(self.job.db, chosen, (Review.id,))

    def _loader(self, also: Sequence[Any]) -> Loader:
        with self.job.reading() as (session, market):
            loader = Loader(session, market, also=also)
        loader.masks = loader.masks._replace(languages=market.languages[:1])
        return loader
