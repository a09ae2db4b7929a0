"""One round of a model's work: learn from the slices that have closed, and read the other texts that are new.

No transaction stays open while the model works. A round can stop after any batch, and the next goes on from there.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import date
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np
import torch
from sqlalchemy import ColumnElement, exists, select, update
from sqlalchemy.orm import Session

from model.arrays import Floats
from model.checkpoint import Checkpoint, OtherFormat
from model.minimums import TooLittleText
from model.text.batch import Batch
from service.base.bulk import Row
from service.readings.fits import (
    Fit,
    FitCheckpoint,
    FitKeywords,
    FitKind,
    FitSlice,
    Mention,
    Reading,
    live_fit,
    store_checkpoint,
)
from service.readings.texts import AT_RANDOM, BY_TIME, Order, Text, text_batches
from service.records.brands import brand_names
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import mark_all_stale
from worker.devices import pick_device
from worker.jobs import DeviceSpoiled, Job, Superseded, TurnOver
from worker.learning.memory import memory_of
from worker.learning.planning import RatedTexts, SliceState, pending_slices
from worker.learning.publishing import Publisher, discard_fits

_LEAST_SHARE = 1 / 8  # such a batch still holds a warm-up
_TURN_SECONDS = 2

log = logging.getLogger(__name__)


class _Saved(Protocol):
    def save(self) -> Checkpoint: ...


_Model = TypeVar("_Model", bound=_Saved)


class Round(ABC, Generic[_Model]):
    kind: ClassVar[FitKind]
    tables: ClassVar[tuple[type[Reading | Mention], type[FitSlice | FitKeywords]]]  # of its reviews and its slices

    fit: Fit
    model: _Model

    def __init__(self, job: Job, device: torch.device, share: float) -> None:
        """`share` scales the batches' size."""
        self.job, self.device, self._share, self._memory = job, device, share, memory_of(job.db)
        self.open_slice = job.market.calendar.slice_at(job.now)
        self._progress, self._turn_ends = job.work.progress, job.seconds + _TURN_SECONDS
        self.reachable: list[ColumnElement[bool]] = []  # the texts that it may take
        self.text_revision, self.slices = job.work.wanted, list[SliceState]()

    @classmethod
    def run(cls, job: Job) -> None:
        device, share = pick_device(job.worker.device, job.worker.gpu), 1.0
        while True:
            try:
                return cls(job, device, share)._run()
            except torch.OutOfMemoryError:
                if device.type == "cpu" and share <= _LEAST_SHARE:
                    raise
            except torch.AcceleratorError as error:
                raise DeviceSpoiled(str(error)) from error
            # Only out here has the error let go of the round's tensors.
            torch.cuda.empty_cache()
            device, share = (device, share / 2) if share > _LEAST_SHARE else (torch.device("cpu"), share)
            log.warning("Out of memory. Going on with batches %g times the size, on %s.", share, device)

    @abstractmethod
    def plan(self, session: Session, market: Market, latest: Fit | None) -> Fit | list[Fit]:
        """Return the fit to go on with, or else drafts to try in turn, of which there are none while it must wait.

        Raises TooLittleText if there can be no model.
        """

    @abstractmethod
    def drafts(self, session: Session, market: Market, epoch: int) -> list[Fit]:
        """Return one for each pool of slices that may make a warm-up."""

    @abstractmethod
    def load(self, checkpoint: Checkpoint) -> _Model: ...

    @abstractmethod
    def warm_up(self, texts: Sequence[Text]) -> Iterable[Row]:
        """Set the first model, from rated texts. This and the next two return the rows of the texts."""

    @abstractmethod
    def learn(self, texts: Sequence[Text], days: int) -> Iterable[Row]: ...

    @abstractmethod
    def read(self, texts: Sequence[Text]) -> Iterable[Row]: ...

    @abstractmethod
    def learned(self, slices: Sequence[SliceState], *, had_texts: bool) -> Iterable[Row]:
        """Return the rows of a slice that has just been learned, or of the warm-up's."""

    def finish(self, session: Session, market: Market) -> None:
        """Do the part's own share of the round's last transaction, before a draft goes live."""

    def draft(self, pool: RatedTexts, **columns: Any) -> Fit:
        market = self.job.market
        fit = Fit(market_id=market.id, kind=self.kind, generation=market.generation, live=False, **columns)
        fit.warm_up_end, fit.warm_up_reviews = pool.through, pool.total
        fit.learned_through, fit.partly_learned, fit.learned_reviews, fit.text_revision = date.min, 0, 0, -1
        return fit

    def prepared(self, texts: Sequence[Text]) -> Batch:
        given = [each.text for each in texts]
        return self._memory.prepared(given, self.fit.language, self._brand_names, keep=self.kind == "reader")

    def values(self, texts: Sequence[Text]) -> Floats:
        """Return the ratings that the fit may use, from -1 to 1, and NaN for the rest."""
        rated = [each.rating_value if self.fit.uses_ratings_of(each.slice) else None for each in texts]
        return np.array(rated, dtype=np.float64).clip(-1, 1)

    def _run(self) -> None:
        try:
            if not self._begin():
                return
        except TooLittleText as reason:
            self.job.shortfall = str(reason)
            self._withdraw()
        else:
            self._catch_up()
        discard_fits(self.job, self.kind, self.tables[0])

    def _begin(self) -> bool:
        """Resume a fit or start one, and say whether there is any."""
        with self.job.reading() as (session, market):
            self._brand_names = brand_names(session, market)
            # The newest fit is the live one, or a draft that is not finished.
            own = select(Fit).where(Fit.market_id == market.id, Fit.kind == self.kind)
            planned = self.plan(session, market, session.scalar(own.order_by(Fit.id.desc()).limit(1)))
            if isinstance(planned, Fit):
                try:
                    self.model = self._memory.model_of(planned, self.device) or self._stored_model(session, planned)
                except OtherFormat:
                    planned = self.drafts(session, market, planned.epoch)
            resumed = planned if isinstance(planned, Fit) else None
            self.slices = pending_slices(session, market, resumed, self.open_slice)
        if isinstance(planned, Fit):
            self._take(planned)
            return True
        for draft in planned:  # many of the first pool's texts may prove unusable
            with nullcontext() if draft is planned[-1] else suppress(TooLittleText):
                self._start(draft)
                return True
        return False

    def _stored_model(self, session: Session, fit: Fit) -> _Model:
        stored = session.get_one(FitCheckpoint, fit.id)
        return self.load(Checkpoint(stored.description, stored.arrays))

    def _take(self, fit: Fit) -> None:
        self.fit, self._results, self._saved_at = fit, Publisher(fit, *self.tables), fit.learned_reviews
        unlearned = sum(state.changes for state in self.slices if state.start > fit.learned_through)
        self._progress_per_text = (1 - self._progress) / max(unlearned - fit.partly_learned, 1)

    def _start(self, draft: Fit) -> None:
        self._progress = 0
        self._take(draft)
        rated = Review.slice <= draft.warm_up_end, Review.rating.is_not(None)
        if (texts := next(self._batches(rated, AT_RANDOM), None)) is None:
            raise Superseded
        self._note_learned(texts, self.warm_up(texts))

    def _catch_up(self) -> None:
        fit, unread = self.fit, {state.start for state in self.slices}
        for period in self._periods():
            is_warm_up, skip = period[0].start <= fit.warm_up_end, fit.partly_learned
            # The warm-up's first batch is a fair sample of its rated texts.
            order = (Review.rating.is_(None), *AT_RANDOM) if is_warm_up else BY_TIME
            for texts in self._batches([Review.slice.between(period[0].start, period[-1].start)], order, skip):
                days = 0 if is_warm_up or fit.partly_learned else (period[0].start - fit.learned_through).days
                self._note_learned(texts, self.learn(texts, days))
            self._results.add_slice(self.learned(period, had_texts=fit.partly_learned > 0))
            fit.learned_through, fit.partly_learned = period[-1].start, 0
            if not skip:  # else the slice may have changed since its first part
                unread -= {state.start for state in period}

        # The open slice, and late or edited reviews, are read with the model as it is.
        self._publish_if(bool(unread) and fit.learned_reviews != self._saved_at)
        table = self.tables[0]
        was_read = exists().where(table.review_id == Review.id, table.fit_id == fit.id)
        for texts in self._batches([Review.slice.in_(unread), ~was_read], BY_TIME) if unread else ():
            self._add(texts, self.read(texts))
        fit.text_revision = self.text_revision
        with self._publishing() as (session, market):
            self.finish(session, market)
            if not fit.live:
                self._retire(session, market)
                fit.live = True

    def _periods(self) -> list[list[SliceState]]:
        """Return the slices to learn: those of the warm-up together, and then one by one."""
        unlearned = [state for state in self.slices if state.start > self.fit.learned_through]
        pooled = [state for state in unlearned if state.start <= self.fit.warm_up_end]
        return [pooled] * bool(pooled) + [[state] for state in unlearned[len(pooled) :] if self.may_learn(state)]

    def may_learn(self, state: SliceState) -> bool:
        return state.closed

    def _batches(self, chosen: Sequence[ColumnElement[bool]], order: Order, skip: int = 0) -> Iterator[list[Text]]:
        job = self.job
        for texts in text_batches(job.db, job.market, (*chosen, *self.reachable), order, skip=skip, share=self._share):
            yield sorted(texts, key=lambda each: each.posted_at)

    def _note_learned(self, texts: Sequence[Text], rows: Iterable[Row]) -> None:
        self.fit.partly_learned += len(texts)
        self.fit.learned_reviews += len(texts)
        self._add(texts, rows)

    def _add(self, texts: Sequence[Text], rows: Iterable[Row]) -> None:
        self._results.add_reviews((each.id for each in texts), rows)
        self._progress = min(1, self._progress + len(texts) * self._progress_per_text)
        self.job.worker.on_progress(self._progress)
        turn_is_over = False
        if self.job.seconds >= self._turn_ends:
            turn_is_over = self.job.worker.others_are_waiting(self.job)
            self._turn_ends = self.job.seconds + _TURN_SECONDS
        self._publish_if(turn_is_over or self._results.is_full)
        if turn_is_over:
            raise TurnOver

    def _publish_if(self, needed: bool) -> None:
        if needed:
            with self._publishing():
                pass

    @contextmanager
    def _publishing(self) -> Iterator[tuple[Session, Market]]:
        checkpoint = None if self.fit.learned_reviews == self._saved_at else self.model.save()
        with self.job.writing(self._progress) as (session, market):
            session.add(self.fit)
            session.flush()
            if checkpoint:
                store_checkpoint(session, self.fit, checkpoint)
            self._results.store(session, market, self.job.now)
            yield session, market
        self._saved_at = self.fit.learned_reviews
        self._memory.keep_model(self.fit, self.device, self.model)

    def _withdraw(self) -> None:
        """Stop serving a model whose reviews have gone."""
        with self.job.writing() as (session, market):
            if live_fit(session, market, self.kind):
                self._retire(session, market)

    def _retire(self, session: Session, market: Market) -> None:
        """No generation has its number, so the fit cannot be taken for a draft before it is discarded."""
        session.execute(
            update(Fit)
            .where(Fit.market_id == market.id, Fit.kind == self.kind, Fit.live)
            .values(live=False, generation=-1)
        )
        mark_all_stale(session, market, self.job.now)
