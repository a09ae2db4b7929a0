"""A market's tallies as the model takes them: by brand for scores, and by stratum for shifts."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import date
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from model.arrays import Floats, Ints
from model.scores.calibration import calibrate
from model.scores.tallies import Moments, Pairs, SliceTally
from model.shifts.cells import Cells
from service.brands.names import brands_by_key
from service.fits.store import live_fit
from service.markets.tables import Market
from service.scores.tables import Tally
from service.scores.tallying import SUMS, TallyRow, sum_reviews

_MOST_SOURCES, _LEAST_SOURCE_REVIEWS = 20, 5


class Stratum(NamedTuple):
    source: str | None  # None for a brand's small sources, which are pooled
    unrated: bool


class History:
    """Slices and brands are numbered by their places in `starts` and `brands`."""

    def __init__(self, session: Session, market: Market, stale: Collection[date] = ()) -> None:
        """The `stale` slices are summed afresh, into `fresh`."""
        self.market, self.fit = market, live_fit(session, market)
        self.brands = [brand for _, brand in sorted(brands_by_key(session, market).items())]
        self.number_of = {brand.id: number for number, brand in enumerate(self.brands)}
        self.fresh = sum_reviews(session, market, self.fit, stale)
        stored = select(Tally.__table__).where(Tally.market_id == market.id, Tally.slice.not_in(stale))
        rows = [*self.fresh, *(row._asdict() for row in session.execute(stored))]
        self._rows = sorted(rows, key=lambda row: (row["slice"], self.number_of[row["brand_id"]], row["source"]))
        self.starts = sorted({row["slice"] for row in rows})
        self._slices = [self._sum_slice(list(group)) for _, group in groupby(self._rows, itemgetter("slice"))]
        self.calibrated = list(calibrate((each.by_brand for each in self._slices), len(self.brands)))

    def between(self, first: date, last: date) -> range:
        return range(bisect_left(self.starts, first), bisect_right(self.starts, last))

    def totals(self, number: int) -> Floats:
        """Return [3, n] for the slice's brands: their reviews, how many are rated, and the sum of those values."""
        return self._slices[number].totals

    def line(self, brand: int, number: int) -> tuple[float, float]:
        """Return the slope and offset that turn a review's polarity into its value."""
        each = self.calibrated[number]
        return each.line.slope, float(each.line.offsets[each.tally.brands == brand].sum())

    def stratum(self, brand: int, source: str, *, unrated: bool) -> int:
        sources, key = self._sources[brand], _source_key(source)
        return 2 * sources.get(key, len(sources)) + (unrated and (brand, key) not in self._gone_unrated)

    def strata(self, brand: int) -> list[Stratum]:
        return [Stratum(source, unrated) for source in [*self._sources[brand], None] for unrated in (False, True)]

    @cached_property
    def cells(self) -> Cells:
        parts = [np.empty((7, 0))]  # slice, brand, stratum and four sums
        for number, (summed, each) in enumerate(zip(self._slices, self.calibrated, strict=True)):
            tally, place = summed.by_source, each.tally.brands.searchsorted(summed.by_source.brands)
            offsets, error = each.line.offsets[place], np.sqrt(each.line.error_variance(each.values.mean))[place]
            for unrated, polarities in ((False, tally.pairs.polarity), (True, tally.unrated)):
                is_read = unrated or not self._uses_ratings_of(self.starts[number])
                values = polarities.mapped(each.line.slope, offsets) if is_read else tally.rated
                pairs = zip(tally.brands.tolist(), summed.sources, strict=True)
                strata = [self.stratum(brand, source, unrated=unrated) for brand, source in pairs]
                columns = np.full(len(place), number), tally.brands, strata, values.sums, is_read * values.count * error
                parts.append(np.vstack(columns)[:, values.count > 0])
        table = np.hstack(parts)
        slices, brands, places = table[:3].astype(np.int64)
        return Cells(np.array([each.tally.day for each in self.calibrated]), slices, brands, places, table[3:])

    @cached_property
    def _sources(self) -> Mapping[int, dict[str, int]]:
        """Number each brand's main sources. A source of a few reviews could never build a baseline."""
        counts: dict[int, Counter[str]] = defaultdict(Counter)
        for row in self._rows:
            counts[self.number_of[row["brand_id"]]][_source_key(row["source"])] += row["reviews"]
        sources: dict[int, dict[str, int]] = defaultdict(dict)
        for brand, by_source in counts.items():
            main = (source for source, count in by_source.most_common(_MOST_SOURCES) if count >= _LEAST_SOURCE_REVIEWS)
            sources[brand] = {source: place for place, source in enumerate(main)}
        return sources

    @cached_property
    def _gone_unrated(self) -> set[tuple[int, str]]:
        """Find the brands' sources whose ratings ended with O-dBTM's warm-up. Their texts go on from that baseline."""
        later = [row for row in self._rows if not self._uses_ratings_of(row["slice"])]
        every, rated = (
            {(self.number_of[row["brand_id"]], _source_key(row["source"])) for row in later if row[count]}
            for count in ("reviews", "rated")
        )
        return every - rated

    def _uses_ratings_of(self, start: date) -> bool:
        return self.fit is None or self.fit.uses_ratings_of(start)

    def _sum_slice(self, rows: list[TallyRow]) -> "_Summed":
        start, brands = rows[0]["slice"], np.array([self.number_of[row["brand_id"]] for row in rows])
        sums = np.array([[row[name] for row in rows] for name in (*SUMS, "reviews")], dtype=np.float64)
        sums = sums.round(9)  # the database adds in any order, and the last bits show it
        distinct, firsts = np.unique(brands, return_index=True)
        by_brand = np.add.reduceat(sums, firsts, axis=1)
        whole = self._tally(start, distinct, by_brand)
        whole = whole if self._uses_ratings_of(start) else whole.without_ratings()
        return _Summed(whole, self._tally(start, brands, sums), [row["source"] for row in rows], by_brand[[-1, 0, 1]])

    def _tally(self, start: date, brands: Ints, sums: Floats) -> SliceTally:
        return SliceTally(
            day=(start.toordinal() + self.market.calendar.after(start).toordinal()) / 2,
            brands=brands,
            rated=Moments(sums[0:3]),
            unrated=Moments(sums[3:6]),
            pairs=Pairs(value=Moments(sums[6:9]), polarity=Moments(sums[[6, 9, 10]]), product=sums[11]),
        )


def _source_key(source: str) -> str:
    """A source must not lose its baseline to a capital letter."""
    return source.casefold()


class _Summed(NamedTuple):
    by_brand: SliceTally
    by_source: SliceTally  # an entry per brand and source
    sources: list[str]
    totals: Floats
