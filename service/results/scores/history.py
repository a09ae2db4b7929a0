"""A market's tallies as the model takes them: by brand for scores, and by stratum for shifts."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from datetime import date
from functools import cached_property
from itertools import pairwise

import numpy as np
from sqlalchemy.orm import Session

from model.arrays import Floats
from model.series.calibration import calibrate
from model.series.cells import Cells
from model.series.tallies import Moments, Pairs, SliceTally
from service.readings.fits import live_fit
from service.records.brands import brands_by_key
from service.records.markets import Market
from service.results.scores.strata import Strata
from service.results.scores.tallies import COLUMNS, SUMS, stored_tallies, sum_reviews

_RATED, _UNRATED, _PAIRED_VALUES, _PAIRED_POLARITIES = [0, 1, 2], [3, 4, 5], [6, 7, 8], [6, 9, 10]  # among the SUMS
_PRODUCT, _REVIEWS = SUMS.index("pair_product"), SUMS.index("reviews")


class History:
    """Slices and brands are numbered by their places in `starts` and `brands`."""

    def __init__(self, session: Session, market: Market, stale: Collection[date] = ()) -> None:
        """The `stale` slices are summed afresh, into `fresh`."""
        self.market, self.fit = market, live_fit(session, market)
        self.brands = [brand for _, brand in sorted(brands_by_key(session, market).items())]
        self.number_of = {brand.id: number for number, brand in enumerate(self.brands)}
        self.fresh = sum_reviews(session, market, self.fit, stale)
        rows = [*self.fresh, *stored_tallies(session, market, but_for=stale)]
        starts, brand_ids, sources, *sums = list(zip(*rows, strict=True)) or [()] * len(COLUMNS)
        feeds = list(zip(map(self.number_of.__getitem__, brand_ids), sources, strict=True))
        self.starts: list[date] = sorted(set(starts))
        self._feeds = sorted(set(feeds))
        self._uses_ratings = np.array(
            [not self.fit or self.fit.uses_ratings_of(start) for start in self.starts], dtype=bool
        )

        # These have an entry per tally, in the order of slice, brand and source.
        keys = np.array([_places(self.starts, starts), _places(self._feeds, feeds)], dtype=np.int64)
        order = np.lexsort(keys[::-1])
        self._slice, self._feed = keys[:, order]
        self._brand = np.array([brand for brand, _ in self._feeds], dtype=np.int64)[self._feed]
        self._sums = np.array(sums, dtype=np.float64)[:, order].round(9)  # the database adds in any order

        # And these one per slice and brand.
        _, firsts, self._cell = np.unique(
            self._slice * len(self.brands) + self._brand, return_index=True, return_inverse=True
        )
        self._cell_brands, self._cell_sums = self._brand[firsts], np.add.reduceat(self._sums, firsts, axis=1)
        edges = self._slice[firsts].searchsorted(np.arange(len(self.starts) + 1))
        self._cells_of = [slice(*ends) for ends in pairwise(edges)]
        self.calibrated = list(calibrate(map(self._tally, range(len(self.starts))), len(self.brands)))

    def between(self, first: date, last: date) -> range:
        return range(bisect_left(self.starts, first), bisect_right(self.starts, last))

    def totals(self, number: int) -> Floats:
        """Return [3, n] for the slice's brands: their reviews, how many are rated, and the sum of those values."""
        return np.asarray(self._cell_sums[[_REVIEWS, *_RATED[:2]], self._cells_of[number]])

    def line(self, brand: int, number: int) -> tuple[float, float]:
        """Return the slope and offset that turn a review's polarity into its value."""
        each = self.calibrated[number]
        return each.line.slope, float(each.line.offsets[each.tally.brands == brand].sum())

    @cached_property
    def strata(self) -> Strata:
        ignored = ~self._uses_ratings[self._slice]
        reviews, later, later_rated = (
            np.bincount(self._feed, counts, len(self._feeds))
            for counts in (self._sums[_REVIEWS], ignored * self._sums[_REVIEWS], ignored * self._sums[_RATED[0]])
        )
        gone_unrated = [self._feeds[feed] for feed in np.flatnonzero((later > 0) & (later_rated == 0))]
        return Strata(dict(zip(self._feeds, reviews.tolist(), strict=True)), gone_unrated)

    @cached_property
    def cells(self) -> Cells:
        lines = (
            [np.full(len(each.tally.brands), each.line.slope), each.line.offsets, each.misreading]
            for each in self.calibrated
        )
        slope, offset, misreading = np.hstack([np.empty((3, 0)), *lines])[:, self._cell]

        def read(columns: list[int]) -> Floats:
            values = Moments(self._sums[columns]).mapped(slope, offset)
            return np.vstack([values.sums, values.count * misreading])

        stars = np.vstack([self._sums[_RATED], np.zeros(len(slope))])
        rated = np.where(self._uses_ratings[self._slice], stars, read(_PAIRED_POLARITIES))
        sums = np.stack([rated, read(_UNRATED)], axis=2)  # [4, tallies, whether unrated]
        numbers = [[self.strata.number(*feed, unrated=unrated) for unrated in (False, True)] for feed in self._feeds]
        at, unrated = np.nonzero(sums[0])
        strata = np.array(numbers, dtype=np.int64).reshape(-1, 2)[self._feed[at], unrated]
        days = np.array([each.tally.day for each in self.calibrated])
        return Cells(days, self._slice[at], self._brand[at], strata, sums[:, at, unrated])

    def _tally(self, number: int) -> SliceTally:
        start, sums = self.starts[number], self._cell_sums[:, self._cells_of[number]]
        tally = SliceTally(
            day=self.market.calendar.middle_day(start),
            brands=self._cell_brands[self._cells_of[number]],
            rated=Moments(sums[_RATED]),
            unrated=Moments(sums[_UNRATED]),
            pairs=Pairs(Moments(sums[_PAIRED_VALUES]), Moments(sums[_PAIRED_POLARITIES]), sums[_PRODUCT]),
        )
        return tally if self._uses_ratings[number] else tally.without_ratings()


def _places(distinct: Collection[object], given: Collection[object]) -> list[int]:
    return list(map({item: place for place, item in enumerate(distinct)}.__getitem__, given))
