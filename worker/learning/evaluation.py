"""Replay a stored market's rated texts, to judge the model on them. Nothing is written."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime

import numpy as np
import torch

from model.evaluation.papers import run_papers
from model.evaluation.replay import Part, Replay
from model.evaluation.report import Report, report
from model.minimums import TooLittleText, shortfall
from service.base.database import Database
from service.base.errors import Invalid
from service.readings.texts import AT_RANDOM, BY_TIME, Loader
from service.records.markets import get_market
from service.records.reviews import Review
from worker.learning.planning import RatedTexts, count_rated_texts, plan_warm_up


class Evaluation:
    def __init__(self, db: Database, name: str, now: datetime) -> None:
        self._db = db
        with db.read() as session:
            self._market = market = get_market(session, name)
            self._loader = Loader(session, market)
            totals = count_rated_texts(session, market, market.calendar.slice_at(now))
        self._pools, self._slices = _warm_ups(totals, market.warm_up), [pool.through for pool in totals]
        self.reviews = totals[-1].total

    def run(self, device: torch.device, published_steps: int, advance: Callable[[int], None]) -> Report:
        """`advance` hears of each review once, and again if the published models run."""
        for pool in self._pools:  # as in a fit, many of the first pool's texts may prove unusable
            parts = self._parts(pool.through)
            kept = list(parts) if published_steps else []  # both runs must see the same reviews
            try:
                replay = Replay(_counted(kept or parts, advance), self._market.topics, device)
                return report(replay, run_papers(_counted(kept, advance), replay, published_steps))
            except TooLittleText as reason:
                refusal = Invalid(str(reason))
        raise refusal

    def _parts(self, pooled_through: date) -> Iterator[Part]:
        calendar = self._market.calendar
        periods = [(Review.slice <= pooled_through, AT_RANDOM)]
        periods += [(Review.slice == at, BY_TIME) for at in self._slices if at > pooled_through]
        for period, order in periods:
            for texts in self._loader.batches(self._db, (period, Review.rating.is_not(None)), order):
                days = np.array([calendar.middle_day(row.slice) for row in texts.rows])
                yield Part(texts, days, warm_up=texts.rows[0].slice <= pooled_through)


def _warm_ups(totals: list[RatedTexts], wanted: int) -> list[RatedTexts]:
    """Pool slices as the worker does, but leave at least the last one, and up to half of a small market, to judge."""
    if missing := totals[-1].shortfall if totals else shortfall(0, 0, 0):
        raise Invalid(missing)
    if (plan := plan_warm_up(totals[:-1], min(wanted, totals[-1].total // 2))) is None:
        raise Invalid(
            "An evaluation learns from earlier slices and is judged on later ones, but too few rated texts "
            "come before this market's last slice. Shorter slices would leave more."
        )
    return plan.pools


def _counted(parts: Iterable[Part], advance: Callable[[int], None]) -> Iterator[Part]:
    for part in parts:
        yield part
        advance(len(part.day))
