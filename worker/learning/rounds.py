"""One round of a model's work: learn from the slices that have closed, and read the other texts that are new.

No transaction stays open while the model works. A round can stop after any batch, and the next goes on from there.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import date
from functools import partial
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import torch
from sqlalchemy import ColumnElement, exists, select, update
from sqlalchemy.orm import Session

from model.checkpoint import Checkpoint, OtherFormat
from model.minimums import TooLittleText
from model.teacher_outputs import Sampling
from service.base.bulk import Row
from service.readings.fits import (
    Fit,
    FitCheckpoint,
    FitKeywords,
    FitKind,
    FitSlice,
    live_fit,
    store_checkpoint,
)
from service.readings.texts import BY_TIME, RATED_FIRST, Loader, Order, Texts
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import mark_all_stale, mark_relabelled, mark_stale
from worker.cores import ahead
from worker.devices import free_gpu_memory, on_best_device
from worker.jobs import DeviceSpoiled, Job, TurnOver
from worker.learning.memory import memory_of
from worker.learning.planning import SliceState, pending_slices
from worker.learning.publishing import Mark, Publisher, Results, ReviewTable, discard_fits
from worker.learning.teaching import teacher_outputs_of
from worker.models import Unavailable
from worker.parsing import wait_for_parse

_SHARES = (1, 1 / 2, 1 / 4, 1 / 8)  # of a full batch: the least still holds a warm-up
_TURN_SECONDS = 2

log = logging.getLogger(__name__)


class Wait(Exception):
    """The round cannot begin until another step has run, and that step will call for it."""


class _Saved(Protocol):
    def save(self) -> Checkpoint: ...


_Model = TypeVar("_Model", bound=_Saved)
_Batch = TypeVar("_Batch")
_Item = TypeVar("_Item")


class Round(ABC, Generic[_Model, _Batch]):
    kind: ClassVar[FitKind]
    review_tables: ClassVar[Sequence[ReviewTable]]  # the first has a row for each text that it has read
    slice_table: ClassVar[type[FitSlice | FitKeywords]]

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
        try:
            on_best_device(job.worker.device, job.worker.gpu, partial(cls._run_on, job))
        except torch.AcceleratorError as error:
            raise DeviceSpoiled(str(error)) from error

    @classmethod
    def _run_on(cls, job: Job, device: torch.device) -> None:
        for share in _SHARES[:-1]:
            with suppress(torch.OutOfMemoryError):
                return cls(job, device, share)._run()
            free_gpu_memory()
            log.warning("Out of memory on %s. Going on with batches of half the size.", device)
        return cls(job, device, _SHARES[-1])._run()

    @abstractmethod
    def plan(self, session: Session, market: Market, latest: Fit | None) -> Fit | None:
        """Return the fit to go on with, if it is still good."""

    @abstractmethod
    def start(self, latest: Fit | None, *, is_unreadable: bool) -> None:
        """Take a draft and set its first model. Raises TooLittleText if there can be none.

        `is_unreadable` says that `latest` would be good, but for the format of its checkpoint.
        """

    @abstractmethod
    def periods(self) -> list[list[SliceState]]:
        """Return the slices to learn, in the groups that are learned together."""

    @abstractmethod
    def load(self, fit: Fit, checkpoint: Checkpoint) -> _Model: ...

    @abstractmethod
    def batch_of(self, texts: Texts) -> _Batch:
        """Work out what does not depend on the model. It is done while the model learns from the batch before."""

    @abstractmethod
    def learn(self, batch: _Batch, days: int) -> Results: ...

    @abstractmethod
    def read(self, batch: _Batch) -> Results: ...

    @abstractmethod
    def learned(self, slices: Sequence[SliceState], *, had_texts: bool) -> Iterable[Row]:
        """Return the rows of a period that has just been learned."""

    def finish(self, session: Session, market: Market) -> None:
        """End the round, in its last transaction."""
        if not self.fit.live:
            self.go_live(session, market)

    def prepare(self) -> None:
        """Do what must come before the plan, and may take long."""

    def latest(self, session: Session) -> Fit | None:
        """Return the live fit, or a draft that is not finished."""
        own = select(Fit).where(Fit.market_id == self.job.market.id, Fit.kind == self.kind)
        return session.scalar(own.order_by(Fit.id.desc()).limit(1))

    def look_ahead(self) -> None:
        """Go over the slices that have not been learned."""

    def revise(self) -> None:
        """Go over what the fit has read so far."""

    def draft(self, **columns: Any) -> Fit:
        market = self.job.market
        fit = Fit(market_id=market.id, kind=self.kind, generation=market.generation, live=False, **columns)
        fit.learned_through, fit.partly_learned, fit.learned_reviews, fit.text_revision = date.min, 0, 0, -1
        fit.checkpoints, fit.scanned, self._progress = 0, 0, 0
        return fit

    def use(self, fit: Fit) -> None:
        """Load texts as this fit reads them."""
        with self.job.reading() as (session, market):
            self.fit, self.loader = fit, Loader(session, market, fit, also=[Review.text_digest])

    def taught(self, texts: Texts) -> Texts:
        """Add what the pretrained models make of them, if the fit has those."""
        if not self.fit.sampling:
            return texts
        return texts.using(
            teacher_outputs=teacher_outputs_of(self.job, self.device, texts, Sampling(*self.fit.sampling))
        )

    def _run(self) -> None:
        try:
            self._begin()
            self._catch_up()
        except Wait:
            return
        except Unavailable as reason:  # what was read stays served
            self.job.shortfall = str(reason)
            return
        except TooLittleText as reason:
            self.job.shortfall = " ".join(filter(None, (self.job.shortfall, str(reason))))
            self._withdraw()
        discard_fits(self.job, self.kind, self.review_tables)

    def _begin(self) -> None:
        """Resume a fit, or start one."""
        self.prepare()
        with self.job.reading() as (session, market):
            latest = self.latest(session)
            resumed = good = self.plan(session, market, latest)
            try:
                if good:
                    self.model = self._memory.model_of(good, self.device) or self._stored_model(session, good)
            except OtherFormat:
                resumed = None
            self.slices = pending_slices(session, market, resumed, self.open_slice)
        wait_for_parse(self.job)  # a slice must not pass for learned while some of its texts could not be loaded
        if resumed:
            self.take(resumed)
        else:
            self.start(latest, is_unreadable=good is not None)

    def _stored_model(self, session: Session, fit: Fit) -> _Model:
        stored = session.get_one(FitCheckpoint, fit.id)
        return self.load(fit, Checkpoint(stored.description, stored.arrays))

    def take(self, fit: Fit) -> None:
        self.use(fit)
        self._results = Publisher(fit, self.review_tables, self.slice_table)
        self._saved_at = fit.learned_reviews if fit.checkpoints else -1
        unlearned = sum(state.changes for state in self.slices if state.start > fit.learned_through)
        self._progress_per_text = (1 - self._progress) / max(unlearned - fit.partly_learned, 1)

    def _catch_up(self) -> None:
        fit, unread = self.fit, {state.start for state in self.slices}
        with self.ahead(self._to_learn(self.periods(), fit.partly_learned)) as coming:
            for period, batches in groupby(coming, itemgetter(0)):
                if not fit.partly_learned:  # else the slice may have changed since its first part
                    unread -= {state.start for state in period}
                self._learn_period(period, (batch for _, batch in batches if batch))

        # The open slice, and late or edited reviews, are read with the model as it is.
        self._publish_if(bool(unread) and fit.learned_reviews != self._saved_at)
        self.look_ahead()
        self.revise()
        table = self.review_tables[0]
        was_read = exists().where(table.review_id == Review.id, table.fit_id == fit.id)
        for texts in self.batches([Review.slice.in_(unread), ~was_read], BY_TIME) if unread else ():
            self._add(self.read(self.batch_of(self.taught(texts))))
        fit.text_revision = self.text_revision
        with self._publishing() as (session, market):
            self.finish(session, market)

    def _to_learn(
        self, periods: Sequence[list[SliceState]], skip: int
    ) -> Iterator[tuple[list[SliceState], _Batch | None]]:
        """A period without texts comes once, with None."""
        for period in periods:
            # The warm-up's first batch is a fair sample of its rated texts.
            order = RATED_FIRST if period[0].start <= self.fit.warm_up_end else BY_TIME
            loaded = self.batches([Review.slice.between(period[0].start, period[-1].start)], order, skip)
            batches, skip = map(self.batch_of, map(self.taught, loaded)), 0
            yield from ((period, batch) for batch in chain([next(batches, None)], batches))

    def _learn_period(self, period: Sequence[SliceState], batches: Iterable[_Batch]) -> None:
        fit = self.fit
        for batch in batches:
            since = period[0].start if fit.learned_through == date.min else fit.learned_through
            days = 0 if period[0].start <= fit.warm_up_end or fit.partly_learned else (period[-1].start - since).days
            self.note_learned(self.learn(batch, days))
        self._results.add_slice(self.learned(period, had_texts=fit.partly_learned > 0))
        fit.learned_through, fit.partly_learned = period[-1].start, 0

    def ahead(self, items: Iterable[_Item]) -> AbstractContextManager[Iterator[_Item]]:
        """The pretrained models fill every core by themselves, and a GPU's memory is sized for one batch."""
        return ahead(items, is_worth_it=self.device.type == "cpu" and not self.fit.sampling)

    def go_live(self, session: Session, market: Market) -> None:
        self._retire(session, market)
        self.fit.live = True

    def batches(self, chosen: Sequence[ColumnElement[bool]], order: Order, skip: int = 0) -> Iterator[Texts]:
        return self.loader.batches(self.job.db, (*chosen, *self.reachable), order, skip=skip, share=self._share)

    def note_learned(self, results: Results) -> None:
        self.fit.partly_learned += len(results[0]["review_id"])
        self.fit.learned_reviews += len(results[0]["review_id"])
        self._add(results)

    def _add(self, results: Results) -> None:
        self._results.add_reviews(results)
        self._progress = min(1, self._progress + len(results[0]["review_id"]) * self._progress_per_text)
        self.job.worker.on_progress(self._progress, None)
        turn_is_over = False
        if self.job.seconds >= self._turn_ends:
            turn_is_over = self.job.worker.others_are_waiting(self.job)
            self._turn_ends = self.job.seconds + _TURN_SECONDS
        self._publish_if(turn_is_over or self._results.is_full)
        if turn_is_over:
            raise TurnOver

    def relabel(self, results: Results) -> None:
        """All earlier results must have been published."""
        self._results.add_reviews(results)
        self._publish_if(len(results[0]["review_id"]) > 0, mark_relabelled)

    def publish(self) -> None:
        self._publish_if(True)

    def _publish_if(self, needed: bool, mark: Mark = mark_stale) -> None:
        if needed:
            with self._publishing(mark):
                pass

    @contextmanager
    def _publishing(self, mark: Mark = mark_stale) -> Iterator[tuple[Session, Market]]:
        checkpoint = None if self.fit.learned_reviews == self._saved_at else self.model.save()
        with self.job.writing(self._progress) as (session, market):
            session.add(self.fit)
            session.flush()
            if checkpoint:
                store_checkpoint(session, self.fit, checkpoint)
            self._results.store(session, market, self.job.now, mark)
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
