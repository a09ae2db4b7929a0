"""The reader's round."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from datetime import date, timedelta

from sqlalchemy import exists, select, true
from sqlalchemy.orm import Session

from model.arrays import Floats
from model.checkpoint import Checkpoint
from model.minimums import LEAST_RATED_TEXTS, LEAST_TO_TEACH, TooLittleText
from model.pipeline import AnyReader
from model.reading.reader import Reader
from model.reading.taught import TaughtReader
from model.teacher_outputs import Sampling
from service.base.bulk import Row
from service.readings.fits import Fit, FitSlice, Reading
from service.readings.texts import RATED_FIRST, Texts, boilerplate_of, find_texts
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import count_text_changes
from worker.jobs import Superseded
from worker.learning.planning import (
    RatedTexts,
    SliceState,
    WarmUp,
    changes_in,
    count_rated_texts,
    count_reviews,
    in_periods,
    is_outdated,
    is_outgrown,
    measure_texts,
    pending_slices,
    plan_warm_up,
)
from worker.learning.publishing import Results
from worker.learning.rounds import Round
from worker.learning.teachers import encoder_for, teachers_for
from worker.learning.teaching import has_built_in_teachers
from worker.models import Unavailable

_PERIOD, _PERIOD_TEXTS = timedelta(days=28), 200
_FIRST_RATINGS = 10  # that are worth a new fit
_FEW_UNRATED = 0.05  # of all reviews, those without a text too


def reader_type(fit: Fit) -> type[AnyReader]:
    return TaughtReader if fit.sampling else Reader


class ReaderRound(Round[AnyReader, Texts]):
    kind, review_tables, slice_table = "reader", [Reading], FitSlice

    def prepare(self) -> None:
        """Settle whether the pretrained models teach this market."""
        with self.job.reading() as (session, market):
            self._is_taught = self.job.worker.models is not None and self._needs_teaching(session, market)
            if not self._is_taught:
                return
            fit = self.latest(session)
            is_current = fit and (fit.generation, fit.languages) == (market.generation, market.languages)
            sampling = Sampling(*fit.sampling) if fit and fit.sampling and is_current else _sampling(session, market)[1]
        self._fetch_models(sampling)

    def _fetch_models(self, sampling: Sampling) -> None:
        try:
            if sampling.rated or sampling.strays:
                teachers_for(self.job, self.device)
            if sampling.encoded and not sampling.rated:
                encoder_for(self.job, self.device, ["en"])
        except Unavailable as reason:
            self._is_taught, self.job.shortfall = False, str(reason)

    def plan(self, session: Session, market: Market, latest: Fit | None) -> Fit | None:
        pending = pending_slices(session, market, latest, self.open_slice)
        closing = next((market.calendar.ends_at(state.start) for state in pending if not state.closed), None)
        self.job.due_at = min(filter(None, (closing, self.job.due_at)), default=None)
        if latest is None or (latest.generation, latest.languages) != (market.generation, market.languages):
            return None
        is_good = bool(latest.sampling) == self._is_taught and not self._is_behind(session, market, latest, pending)
        return latest if is_good else None

    def start(self, latest: Fit | None, *, is_unreadable: bool) -> None:
        with self.job.reading() as (session, market):
            totals = count_rated_texts(session, market, self.open_slice)
            plan = plan_warm_up(totals, market.warm_up)
            boilerplate = boilerplate_of(session, market) if plan or self._is_taught else []
            texts, sampling = _sampling(session, market) if self._is_taught else (0, None)
            reviews = count_reviews(session, market)
        if sampling:  # it may need others than the last fit did
            self._fetch_models(sampling)
        rated = totals[-1] if totals else RatedTexts(date.min, False, 0, 0, 0)
        if self._is_taught and (plan is None or rated.total < market.warm_up):
            plan = WarmUp([rated._replace(through=self.slices[-1].start)], complete=False)
        if plan is None and latest and latest.sampling and self.job.shortfall:
            raise Unavailable(self.job.shortfall)
        if plan is None:
            raise TooLittleText(rated.shortfall)
        epoch, ends_ratings = latest.epoch + (not is_unreadable) if latest else 1, market.mode == "unsupervised"
        for pool in plan.pools:  # many of the first pool's texts may prove unusable
            draft = self.draft(
                epoch=epoch, provisional=not plan.complete, boilerplate=boilerplate, languages=market.languages
            )
            draft.warm_up_end, draft.warm_up_reviews = pool.through, pool.total
            draft.last_rated_slice = pool.through if plan.complete and ends_ratings else None
            draft.sampling = list(sampling) if sampling and self._is_taught else None
            draft.lacks_ratings = bool(rated.shortfall) and texts - rated.total > _FEW_UNRATED * reviews
            with nullcontext() if pool is plan.pools[-1] else suppress(TooLittleText):
                self._warm_up(draft)
                return

    def periods(self) -> list[list[SliceState]]:
        """Return those of the warm-up together, and then those that have closed."""
        unlearned = [state for state in self.slices if state.start > self.fit.learned_through]
        pooled = [state for state in unlearned if state.start <= self.fit.warm_up_end]
        closed = (state for state in unlearned[len(pooled) :] if state.closed)
        return [pooled] * bool(pooled) + in_periods(closed, self._is_worth_learning)

    def load(self, fit: Fit, checkpoint: Checkpoint) -> AnyReader:
        return reader_type(fit).load(checkpoint, self.device)

    def batch_of(self, texts: Texts) -> Texts:
        _ = texts.ngrams  # they are kept
        return texts

    def learn(self, texts: Texts, days: int) -> Results:
        self.model, polarity = self.model.update(texts, days)
        return _results(texts, polarity)

    def read(self, texts: Texts) -> Results:
        return _results(texts, self.model.predict(texts))

    def learned(self, slices: Sequence[SliceState], *, had_texts: bool) -> Iterable[Row]:
        rho = self.model.rho if had_texts else None
        return [
            {"slice": state.start, "learned_changes": state.changes, "rho": rho if state is slices[-1] else None}
            for state in slices
        ]

    def _is_worth_learning(self, period: Sequence[SliceState]) -> bool:
        """Learning costs nearly as much for a few texts as for hundreds, so small days and weeks wait for more."""
        span = self.job.market.calendar.after(period[-1].start) - period[0].start
        return span >= _PERIOD or changes_in(period) >= _PERIOD_TEXTS

    def _warm_up(self, draft: Fit) -> None:
        self.take(draft)
        chosen = Review.slice <= draft.warm_up_end, true() if draft.sampling else Review.rating.is_not(None)
        if (texts := next(self.batches(chosen, RATED_FIRST), None)) is None:
            raise Superseded
        self.model, polarity = reader_type(draft).fit(self.taught(texts), self.device)
        self.note_learned(_results(texts, polarity))

    def _needs_teaching(self, session: Session, market: Market) -> bool:
        if market.pretrained == "never":
            return False
        latest = self.latest(session)
        current = latest if latest and latest.generation == market.generation else None
        if market.pretrained == "auto" and len(market.languages) == 1:
            if current and not current.provisional:
                return False
            if self._rated_texts(session, market, current) >= _enough_ratings(market):
                return False
        return len(find_texts(session, [Review.market_id == market.id], (), most=LEAST_TO_TEACH)[0]) == LEAST_TO_TEACH

    def _rated_texts(self, session: Session, market: Market, fit: Fit | None) -> int:
        """Count them, unless no slice that has changed holds one: an unrated market is never to be gone through."""
        if fit and fit.sampling:
            changed = [state.start for state in pending_slices(session, market, fit, self.open_slice)]
            rated = exists().where(Review.market_id == market.id, Review.slice.in_(changed), Review.rating.is_not(None))
            if not session.scalar(select(rated)):
                return fit.warm_up_reviews
        return sum(each.total for each in count_rated_texts(session, market, self.open_slice)[-1:])

    def _is_behind(self, session: Session, market: Market, fit: Fit, pending: Sequence[SliceState]) -> bool:
        if fit.sampling and count_text_changes(session, market) >= 2 * Sampling(*fit.sampling).changes:
            return True
        if fit.sampling and (rated := fit.warm_up_reviews) < _enough_ratings(market):
            ahead = LEAST_RATED_TEXTS if rated < LEAST_RATED_TEXTS else market.warm_up
            if self._rated_texts(session, market, fit) >= min(max(2 * rated, _FIRST_RATINGS), ahead):
                return True
        elif fit.provisional:
            plan = plan_warm_up(count_rated_texts(session, market, self.open_slice), market.warm_up)
            if (plan or not fit.sampling) and is_outgrown(fit, plan):  # a taught reader can do without a plan
                return True
        may_be_late = fit.provisional or any(state.closed and state.start <= fit.learned_through for state in pending)
        return may_be_late and is_outdated(session, fit, self.open_slice)


def _sampling(session: Session, market: Market) -> tuple[int, Sampling]:
    """Return also the number of texts."""
    (texts, characters, strays), changes = measure_texts(session, market), count_text_changes(session, market)
    if has_built_in_teachers(market):
        return texts, Sampling.in_english(texts, characters, strays, changes)
    return texts, Sampling.of(texts, characters, changes)


def _enough_ratings(market: Market) -> int:
    return max(market.warm_up, LEAST_RATED_TEXTS)


def _results(texts: Texts, polarity: Floats) -> Results:
    return [{"review_id": texts.ids, "polarity": polarity.astype(float).round(4)}]
