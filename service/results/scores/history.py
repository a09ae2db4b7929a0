"""A market's history from any slice on: the stored state before it, and the tallies since."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import astuple
from datetime import date, timedelta
from functools import cache, cached_property
from itertools import count
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from model.minimums import LEAST_TEXTS
from model.series.cells import Cells
from model.series.incidents import SENSITIVITIES
from model.series.market import FORMAT, MarketSeries, Watch
from model.series.moves import Bar
from model.series.tallies import SUMS, Tallies
from model.series.track import Track
from service.base.bulk import Diff
from service.base.columns import columns_named
from service.readings.fits import live_fit
from service.readings.texts import find_texts
from service.records.alert_settings import AlertSettings, alert_settings
from service.records.brands import brands_by_key
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import count_text_changes
from service.results.scores.tables import SeriesState, Tally

_KEY = ("slice", "brand_id", "source")
_MANY_TEXTS = 5_000


class Resumed(NamedTuple):
    series: MarketSeries
    after: date  # the last slice in the state, or date.min
    slices: int  # how many are in it
    tallies: Tallies  # of all the later ones


class Values(NamedTuple):
    after: date
    series: MarketSeries
    cells: Cells  # of all the later slices


def awaits_topics(session: Session, market: Market) -> bool:
    """Say whether a large market's first topics are on their way. With them, every alert is explained anew."""
    if live_fit(session, market, "topics") or count_text_changes(session, market) < _MANY_TEXTS:
        return False
    texts, _ = find_texts(session, [Review.market_id == market.id], (), most=LEAST_TEXTS)  # they may have been deleted
    return len(texts) == LEAST_TEXTS


class History:
    def __init__(self, session: Session, market: Market) -> None:
        self.session, self.market, self.reader = session, market, live_fit(session, market, "reader")
        self.brands = {brand.id: brand for _, brand in sorted(brands_by_key(session, market).items())}
        self.values: Values | None = None
        self._changes: Diff | None = None
        self._changed_from = date.max

    def amend(self, changes: Diff, changed_from: date) -> None:
        """Take tallies that are not stored yet. No state from the slice `changed_from` on holds any more."""
        self._changes, self._changed_from = changes, changed_from

    def watch(self, settings: AlertSettings) -> Watch:
        watched = settings.watched(self.brands.values(), "score")
        return Watch(Bar(SENSITIVITIES[settings.sensitivity], settings.least_change), watched)

    @cached_property
    def settings(self) -> str:
        """Return all that a stored state depends on, other than the tallies."""
        settings = alert_settings(self.market)
        watch, last_rated = self.watch(settings), self.reader and self.reader.last_rated_slice
        watched = None if settings.brands is None and "score" in settings.kinds else sorted(watch.brands)
        return json.dumps([FORMAT, self.market.slice, astuple(watch.bar), watched, str(last_rated)])

    def resume(self, before: date) -> Resumed:
        """Begin from the latest state that holds, of those before this slice."""
        usable = SeriesState.settings == self.settings, SeriesState.slice < min(before, self._changed_from)
        query = select(SeriesState.slice, SeriesState.slices, SeriesState.state).where(
            SeriesState.market_id == self.market.id, *usable
        )
        if stored := self.session.execute(query.order_by(SeriesState.slice.desc()).limit(1)).first():
            series, tallies = MarketSeries.load(stored.state), self._tallies(stored.slice)
            if series.expect(tallies):
                return Resumed(series, stored.slice, stored.slices, tallies)
        series, tallies = MarketSeries(), self._tallies(date.min)
        series.expect(tallies)
        return Resumed(series, date.min, 0, tallies)

    def since(self, start: date) -> Values:
        """Return the reviews' values from this slice on, and maybe from earlier."""
        if self.values is None or self.values.after >= max(start, date.min + timedelta(days=1)):
            series, after, _, tallies = self.resume(start)
            self.values = Values(after, series, series.calibrate(tallies)[1])
        return self.values

    def tracks(self, brand_ids: Collection[int]) -> Iterator[tuple[int, Track]]:
        """Yield these brands' whole tracks."""
        for brand_id, days, sums in self.since(date.min).cells.by_brand():
            if brand_id in brand_ids:
                yield brand_id, Track().extended(days, sums)

    def _tallies(self, after: date) -> Tallies:
        names = (*_KEY, *SUMS)
        reviews = names.index("reviews")
        query = select(*columns_named(Tally, names)).where(Tally.market_id == self.market.id, Tally.slice > after)
        by_key: dict[Any, Any] = {row[:3]: row for row in self.session.connection().execute(query)}
        if changes := self._changes:
            for row in changes.removed:
                del by_key[itemgetter(*_KEY)(row)]
            by_key |= {row[:3]: row for row in map(itemgetter(*names), changes.added)}
        # Brands go by name, so that no sum depends on the order in which they first came.
        place = {brand_id: number for number, brand_id in enumerate(self.brands)}
        counted = {row[:2] for row in by_key.values() if row[reviews]}  # where all are copies, there is no score
        rows = sorted(
            (row for row in by_key.values() if row[:2] in counted), key=lambda row: (row[0], place[row[1]], row[2])
        )
        starts, brand_ids, sources, *sums = list(zip(*rows, strict=True)) or [()] * len(names)
        days = np.array(list(map(cache(self.market.calendar.middle_day), starts)), dtype=np.float64)
        last_rated = self.reader and self.reader.last_rated_slice
        numbers = defaultdict[str, int](count().__next__)
        return Tallies(
            day=days,
            brand=np.array(brand_ids, dtype=np.int64),
            source=np.array([numbers[source.casefold()] for source in sources], dtype=np.int64),
            uses_ratings=days <= (self.market.calendar.middle_day(last_rated) if last_rated else np.inf),
            sums=np.array(sums, dtype=np.float64),
            sources=list(numbers),
        )
