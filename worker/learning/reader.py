"""The reader's round."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from math import isnan
from zlib import crc32

from sqlalchemy.orm import Session

from model.arrays import Floats
from model.checkpoint import Checkpoint
from model.minimums import TooLittleText, shortfall
from model.reading.reader import Reader
from model.text.foreign import prevailing_language
from service.base.bulk import Row
from service.readings.fits import Fit, FitSlice, Reading
from service.readings.texts import AT_RANDOM, Text, find_stock
from service.records.markets import Market
from service.records.reviews import Review
from worker.jobs import Superseded
from worker.learning.planning import (
    SliceState,
    count_rated_texts,
    is_outdated,
    is_outgrown,
    pending_slices,
    plan_warm_up,
)
from worker.learning.publishing import Rows
from worker.learning.rounds import Round


class ReaderRound(Round[Reader]):
    kind, review_tables, slice_table = "reader", [Reading], FitSlice

    def plan(self, session: Session, market: Market, latest: Fit | None) -> Fit | None:
        pending = pending_slices(session, market, latest, self.open_slice)
        self.job.due_at = next((market.calendar.ends_at(state.start) for state in pending if not state.closed), None)
        if latest and latest.generation == market.generation and not self._is_behind(session, market, latest, pending):
            return latest
        return None

    def start(self, latest: Fit | None, *, is_unreadable: bool) -> None:
        with self.job.reading() as (session, market):
            totals = count_rated_texts(session, market, self.open_slice)
            if (plan := plan_warm_up(totals, market.warm_up)) is None:
                raise TooLittleText(totals[-1].shortfall if totals else shortfall(0, 0, 0))
            stock = find_stock(session, market)
        epoch, ends_ratings = latest.epoch + (not is_unreadable) if latest else 1, market.mode == "unsupervised"
        for pool in plan.pools:  # many of the first pool's texts may prove unusable
            draft = self.draft(epoch=epoch, provisional=not plan.complete, stock=stock)
            draft.warm_up_end, draft.warm_up_reviews = pool.through, pool.total
            draft.last_rated_slice = pool.through if plan.complete and ends_ratings else None
            with nullcontext() if pool is plan.pools[-1] else suppress(TooLittleText):
                self._warm_up(draft)
                return

    def periods(self) -> list[list[SliceState]]:
        """Return those of the warm-up together, and then each that has closed."""
        unlearned = [state for state in self.slices if state.start > self.fit.learned_through]
        pooled = [state for state in unlearned if state.start <= self.fit.warm_up_end]
        return [pooled] * bool(pooled) + [[state] for state in unlearned[len(pooled) :] if state.closed]

    def load(self, checkpoint: Checkpoint) -> Reader:
        return Reader.load(checkpoint, self.device)

    def learn(self, texts: Sequence[Text], days: int) -> Rows:
        self.model, polarity = self.model.update(self.prepared(texts), self.values(texts), _brands(texts), days)
        return _rows(texts, polarity)

    def read(self, texts: Sequence[Text]) -> Rows:
        return _rows(texts, self.model.predict(self.prepared(texts)))

    def learned(self, slices: Sequence[SliceState], *, had_texts: bool) -> Iterable[Row]:
        rho = self.model.rho if had_texts else None
        return [
            {"slice": state.start, "learned_changes": state.changes, "rho": rho if state is slices[-1] else None}
            for state in slices
        ]

    def _warm_up(self, draft: Fit) -> None:
        self.take(draft)
        rated = Review.slice <= draft.warm_up_end, Review.rating.is_not(None)
        if (texts := next(self.batches(rated, AT_RANDOM), None)) is None:
            raise Superseded
        draft.language = prevailing_language([each.text for each in texts], self.job.market.language)
        self.model, polarity = Reader.fit(self.prepared(texts), self.values(texts), _brands(texts), self.device)
        self.note_learned(texts, _rows(texts, polarity))

    def _is_behind(self, session: Session, market: Market, fit: Fit, pending: Sequence[SliceState]) -> bool:
        if fit.provisional and is_outgrown(
            fit, plan_warm_up(count_rated_texts(session, market, self.open_slice), market.warm_up)
        ):
            return True
        may_be_late = fit.provisional or any(state.closed and state.start <= fit.learned_through for state in pending)
        return may_be_late and is_outdated(session, fit, self.open_slice)


def _brands(texts: Sequence[Text]) -> list[str]:
    """Return digests, so that the reader holds no name of a brand that is later deleted."""
    return [str(crc32(each.brand.encode())) for each in texts]


def _rows(texts: Sequence[Text], polarity: Floats) -> Rows:
    pairs = zip(texts, polarity.tolist(), strict=True)
    return [[{"review_id": each.id, "polarity": None if isnan(value) else round(value, 4)} for each, value in pairs]]
