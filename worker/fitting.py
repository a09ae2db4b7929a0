"""The heavy step: bring a market's model, and what it has read, up to date."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain

import torch
from sqlalchemy import ColumnElement, delete, exists, select

from model import checkpoint
from model.dbtm import Model, Prepared
from model.minimums import TooLittleText, shortfall
from model.readings import Readings
from model.text.foreign import prevailing_language
from model.warm_up import warm_up
from service.base.database import Database
from service.readings.fits import Fit, read_by
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import mark_all_stale
from worker.attempts import Superseded, attempt, lock_generation
from worker.batches import Batch, load_batches
from worker.planning import RatedTexts, SliceState, plan_warm_up
from worker.publishing import Publisher
from worker.snapshot import Snapshot, take_snapshot

_LEAST_SHARE = 1 / 8  # such a batch still holds a warm-up

log = logging.getLogger(__name__)

Report = Callable[[float], None]


def advance_market(
    db: Database,
    market_id: int,
    device: torch.device,
    now: datetime,
    *,
    wait: bool = False,
    report: Report = lambda _: None,
) -> None:
    """Do all that was due when the call began. No transaction stays open while the model works."""
    with attempt(db, market_id, now, wait=wait):
        snapshot, missing = _run_a_round(db, market_id, device, now, report)
        with db.write() as session:
            market = lock_generation(session, market_id, snapshot.market.generation)
            if missing and session.scalars(delete(Fit).where(Fit.market_id == market_id).returning(Fit.id)).all():
                mark_all_stale(session, market)
            market.fitted_revision, market.next_close_at = snapshot.market.text_revision, snapshot.next_close_at
            market.shortfall, market.failures, market.retry_at = missing, 0, None
            market.unfitted_since = None if market.text_revision == market.fitted_revision else now
            market.behind_since = market.unfitted_since and market.behind_since


def _run_a_round(
    db: Database, market_id: int, device: torch.device, now: datetime, report: Report, share: float = 1
) -> tuple[Snapshot, str | None]:
    """Return what was done, and why there is no model if there is none. `share` scales the batches' size."""
    with db.read() as session:
        if (market := session.get(Market, market_id)) is None:
            raise Superseded
        snapshot = take_snapshot(session, market, now)
    try:
        _Round(db, snapshot, device, share, report).run()
        return snapshot, None
    except TooLittleText as reason:
        return snapshot, str(reason)
    except torch.OutOfMemoryError:
        if device.type == "cpu" and share <= _LEAST_SHARE:
            raise
    # Only out here has the error let go of the round's tensors.
    torch.cuda.empty_cache()
    device, share = (device, share / 2) if share > _LEAST_SHARE else (torch.device("cpu"), share)
    log.warning("Out of memory. Going on with batches %g times the size, on %s.", share, device)
    return _run_a_round(db, market_id, device, now, report, share)


class _Round:
    _model: Model
    _results: Publisher

    def __init__(self, db: Database, snapshot: Snapshot, device: torch.device, share: float, report: Report) -> None:
        self._db, self._snapshot, self._device, self._share, self._report = db, snapshot, device, share, report
        self._unread = {state.start: state for state in snapshot.slices if state.changes != state.read_changes}
        self._to_do = sum(state.changes - state.read_changes for state in snapshot.slices)

    def run(self) -> None:
        fit = self._resume(self._snapshot.fit) if self._snapshot.fit else self._warm_up()
        for state in self._snapshot.slices:
            if state.closed and state.start > fit.learned_through:
                days = (state.start - fit.learned_through).days
                self._note_learned([state], self._adapt(days, self._batches(Review.slice == state.start)))
        self._read_the_rest()
        self._results.publish()
        if not fit.live:
            self._results.go_live(self._model)

    def _resume(self, fit: Fit) -> Fit:
        with self._db.read() as session:
            stored = session.execute(select(Fit.description, Fit.arrays).where(Fit.id == fit.id)).first()
        if stored is None:
            raise Superseded
        self._model, self._results = (
            checkpoint.load(checkpoint.Checkpoint(*stored), self._device),
            Publisher(self._db, fit),
        )
        return fit

    def _warm_up(self) -> Fit:
        totals = self._snapshot.rated_texts
        plan = plan_warm_up(totals, self._snapshot.market.warm_up)
        if plan is None:
            raise TooLittleText(totals[-1].shortfall if totals else shortfall(0, 0, 0))
        for pool in plan.pools[:-1]:
            with suppress(TooLittleText):
                return self._warm_up_on(pool, complete=plan.complete)
        return self._warm_up_on(plan.pools[-1], complete=plan.complete)

    def _warm_up_on(self, pool: RatedTexts, *, complete: bool) -> Fit:
        market, pooled = self._snapshot.market, Review.slice <= pool.through
        rated = load_batches(
            self._db, self._snapshot, self._share, None, pooled, Review.rating.is_not(None), dealt=True
        )
        if (first := next(rated, None)) is None:
            raise Superseded
        language = prevailing_language(first.reviews.texts, market.language)
        self._model, readings = warm_up(first.reviews.prepared(language), market.topics, self._device)
        fit = Fit(
            market_id=market.id,
            generation=market.generation,
            live=False,
            step=0,
            language=self._model.language,
            provisional=not complete,
            warm_up_end=pool.through,
            warm_up_reviews=pool.total,
            last_rated_slice=pool.through if complete and market.mode == "unsupervised" else None,
            learned_through=pool.through,
            learned_reviews=0,
        )
        self._results = Publisher(self._db, fit)
        self._results.keep_model(self._model)
        self._add(first, readings)
        reviews = len(first.ids) + self._adapt(0, chain(rated, self._batches(pooled, Review.rating.is_(None))))
        self._note_learned([state for state in self._snapshot.slices if state.start <= pool.through], reviews)
        return fit

    def _adapt(self, days: int, batches: Iterable[Batch]) -> int:
        """Read the batches and learn from them. Return how many reviews they held."""
        reviews = 0
        for batch in batches:
            self._model, readings = self._model.adapt(self._prepared(batch), days=0 if reviews else days)
            self._add(batch, readings)
            reviews += len(batch.ids)
        return reviews

    def _note_learned(self, slices: Sequence[SliceState], reviews: int) -> None:
        self._results.note_learned(self._model, slices, reviews)
        for state in slices:
            self._unread.pop(state.start, None)

    def _read_the_rest(self) -> None:
        """Read the open slice, and late or edited reviews, with the model as it is."""
        was_read = exists().where(read_by(self._results.fit))
        for batch in self._batches(Review.slice.in_(self._unread), ~was_read):
            self._add(batch, self._model.read(self._prepared(batch)))
        for state in self._unread.values():
            self._results.note_read(state)

    def _batches(self, *chosen: ColumnElement[bool]) -> Iterator[Batch]:
        return load_batches(self._db, self._snapshot, self._share, self._results.fit.last_rated_slice, *chosen)

    def _prepared(self, batch: Batch) -> Prepared:
        return batch.reviews.prepared(self._model.language)

    def _add(self, batch: Batch, readings: Readings) -> None:
        self._results.progress = min(1, self._results.progress + len(batch.ids) / max(self._to_do, 1))
        self._results.add_readings(batch, readings)
        self._report(self._results.progress)
