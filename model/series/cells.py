"""A market's review values, calibrated, and summed per slice, brand and stratum."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from model.arrays import Floats, Ints
from model.series.contrast import contrast
from model.series.strata import Strata
from model.series.tallies import Moments, Tallies
from model.series.track import LEAST_REVIEWS

_Z_OF_THE_MARKET = 2.5


class Rivals(NamedTuple):
    change: float | None  # their median
    moved_too: bool


@dataclass(frozen=True)
class Cells:
    day: Floats  # [n] rising
    brand: Ints  # [n] an id
    stratum: Ints  # [n] a column of its brand's track
    sums: Floats  # [5, n] as a track takes them
    line: Floats  # [2, n] the slope and offset that turned polarities into values

    @classmethod
    def of(cls, tallies: Tallies, lines: Floats, strata: Mapping[int, Strata]) -> Self:
        """`lines` [3, n] has each tally's slope and offset, and the error that its values from text may share."""
        slope, offset, misreading = lines

        def read(polarities: Moments) -> Floats:
            return np.vstack([polarities.mapped(slope, offset).sums, polarities.count * misreading, polarities.count])

        stars = np.vstack([tallies.rated.sums, np.zeros((2, len(slope)))])
        rated = np.where(tallies.uses_ratings, stars, read(tallies.pairs.polarity))
        sums = np.stack([rated, read(tallies.unrated)], axis=2)  # [5, n, whether unrated]
        at, unrated = np.nonzero(sums[0])

        @cache
        def column(brand: int, source: int, unrated: int) -> int:
            return strata[brand].column(strata[brand].of(tallies.sources[source], unrated=bool(unrated)))

        columns = map(column, *(part.tolist() for part in (tallies.brand[at], tallies.source[at], unrated)))
        return cls(
            tallies.day[at], tallies.brand[at], np.fromiter(columns, np.int64), sums[:, at, unrated], lines[:2, at]
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts], axis=-1) for each in fields(cls)))

    def by_brand(self) -> Iterator[tuple[int, Floats, Floats]]:
        """Yield each brand with its slices' days, and their sums [5, slices, S]."""
        order = np.argsort(self.brand, kind="stable")
        brands, firsts = np.unique(self.brand[order], return_index=True)
        for brand, cells in zip(brands.tolist(), np.split(order, firsts[1:]), strict=False):
            days, row = np.unique(self.day[cells], return_inverse=True)
            yield brand, days, self._gather(cells, row, (len(days), self.stratum[cells].max() + 1))

    def lines(self, brand: int) -> dict[float, list[float]]:
        """Return the brand's slope and offset by day."""
        own = self.brand == brand
        return dict(zip(self.day[own].tolist(), self.line[:, own].T.tolist(), strict=True))

    def rivals(self, brand: int, change: float, before: tuple[float, float], after: tuple[float, float]) -> Rivals:
        """Say what the other brands did between the same slices, while this one moved by `change`."""
        periods = [
            np.arange(self.day.searchsorted(first), self.day.searchsorted(last, "right"))
            for first, last in (before, after)
        ]
        both = np.concatenate(periods)
        brands = np.unique(self.brand[both])
        shape = len(brands), self.stratum[both].max() + 1
        found = contrast(*(self._gather(cells, brands.searchsorted(self.brand[cells]), shape) for cells in periods))
        others = (found.reviews >= LEAST_REVIEWS) & (brands != brand)
        if not others.any():
            return Rivals(None, False)
        median = float(np.median(found.change[others]))
        towards = np.sign(found.change[others] * change) * found.z[others]
        # One rival's fall must not pass for the market's, so most of them have to show it.
        agreed = (towards > 0.5).mean() > 0.5 and towards.sum() >= _Z_OF_THE_MARKET * np.sqrt(len(towards))
        return Rivals(median, bool(agreed and median / change >= 0.4))

    def _gather(self, cells: Ints, row: Ints, shape: tuple[int, int]) -> Floats:
        """Add cells up into [5, rows, strata]."""
        place = row * shape[1] + self.stratum[cells]
        sums = [np.bincount(place, part, shape[0] * shape[1]) for part in self.sums[:, cells]]
        return np.array(sums, dtype=np.float64).reshape(-1, *shape)
