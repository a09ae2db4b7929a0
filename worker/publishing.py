"""Store a fit's results, many slices to a transaction, if what they were built on is still current."""

from collections.abc import Sequence
from datetime import date
from math import isnan
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from model import checkpoint
from model.dbtm import Model
from model.readings import Readings
from service.base.bulk import insert_rows
from service.base.database import Database
from service.readings.fits import Fit, FitSlice, FitWording, Mention, Reading
from service.readings.topics import adopt_topics, follow_topics
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import mark_all_stale, mark_stale
from worker.attempts import Superseded, lock_generation
from worker.batches import Batch
from worker.planning import SliceState
from worker.splitting import by_query

_REVIEWS_PER_TRANSACTION = 10_000
_SLICES_PER_TRANSACTION = 200

_Row = dict[str, Any]


class Publisher:
    """Gathers a fit's results. The stored model is always one that has learned whole slices."""

    def __init__(self, db: Database, fit: Fit) -> None:
        self._db, self.fit = db, fit
        self.progress = 0.0
        self._unsaved: Model | None = None
        self._readings: list[_Row] = []
        self._mentions: list[_Row] = []
        self._wordings: list[_Row] = []
        self._slices: dict[date, _Row] = {}
        self._stale: set[date] = set()

    def add_readings(self, batch: Batch, readings: Readings) -> None:
        if len(self._readings) >= _REVIEWS_PER_TRANSACTION or len(self._slices) >= _SLICES_PER_TRANSACTION:
            self.publish()
        self._stale.update(batch.slices)
        self._readings += [
            {"review_id": review_id, "polarity": None if isnan(polarity) else round(polarity, 4)}
            for review_id, polarity in zip(batch.ids, readings.polarity.tolist(), strict=True)
        ]
        self._mentions += [
            {
                "review_id": batch.ids[review],
                "slice": batch.slices[review],
                "position": topic,
                "share": share,
                "sentence": sentence,
                "aptness": aptness,
            }
            for review, topic, share, sentence, aptness in zip(*readings.mentions, strict=True)
        ]

    def keep_model(self, model: Model) -> None:
        self._unsaved = model

    def note_learned(self, model: Model, slices: Sequence[SliceState], reviews: int) -> None:
        self.keep_model(model)
        self.fit.learned_through = slices[-1].start
        self.fit.learned_reviews += reviews
        for state in slices:
            self.note_read(state._replace(learned_changes=state.changes))
        if reviews:
            self._slices[slices[-1].start]["rho"] = model.validation.rho
            self._wordings += [
                {"slice": slices[-1].start, "position": position, "wording": wording}
                for position, wording in enumerate(model.wordings())
            ]

    def note_read(self, state: SliceState) -> None:
        changes = {"read_changes": state.changes, "learned_changes": state.learned_changes}
        self._slices[state.start] = self._slices.get(state.start, {"slice": state.start}) | changes

    def publish(self) -> None:
        saved = self._unsaved and checkpoint.save(self._unsaved)
        wordings = self._unsaved and self.fit.live and self._unsaved.wordings()
        with self._db.write() as session:
            market = self._claim(session)
            if saved:
                self.fit.description, self.fit.arrays = saved
            session.add(self.fit)
            session.flush()
            self._store_readings(session)
            self._insert(session, FitWording, self._wordings)
            for row in self._slices.values():
                session.merge(FitSlice(fit_id=self.fit.id, **row))
            if wordings:
                follow_topics(session, market, wordings)
            if self.fit.live:
                mark_stale(session, market, self._stale)
            market.progress = self.progress
        self._unsaved = None
        for gathered in (self._readings, self._mentions, self._wordings, self._slices, self._stale):
            gathered.clear()

    def go_live(self, model: Model) -> None:
        """Swap a finished draft in for the fit that was being served."""
        wordings = model.wordings()
        with self._db.write() as session:
            market = self._claim(session)
            session.execute(delete(Fit).where(Fit.market_id == market.id, Fit.id != self.fit.id))
            self.fit.live = True
            session.add(self.fit)
            adopt_topics(session, market, wordings)
            mark_all_stale(session, market)

    def _claim(self, session: Session) -> Market:
        market = lock_generation(session, self.fit.market_id, self.fit.generation)
        # The fit lock keeps other workers out, unless it went with a dropped connection.
        if self.fit.step and self.fit.step != session.scalar(select(Fit.step).where(Fit.id == self.fit.id)):
            raise Superseded
        self.fit.step += 1
        return market

    def _store_readings(self, session: Session) -> None:
        """Replace what was read of the reviews that still exist."""
        ids, existing = [row["review_id"] for row in self._readings], set[int]()
        for some in by_query(ids):
            existing.update(session.scalars(select(Review.id).where(Review.id.in_(some))))
            for table in (Reading, Mention):
                session.execute(delete(table).where(table.review_id.in_(some), table.fit_id == self.fit.id))
        self._insert(session, Reading, [row for row in self._readings if row["review_id"] in existing])
        self._insert(session, Mention, [row for row in self._mentions if row["review_id"] in existing])

    def _insert(self, session: Session, table: type[Reading | Mention | FitWording], rows: list[_Row]) -> None:
        insert_rows(session.connection(), table.__table__, [row | {"fit_id": self.fit.id} for row in rows])
