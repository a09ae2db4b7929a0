"""A market's review values, summed per slice, brand and stratum."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from model.arrays import Floats, Ints
from model.series.contrast import contrast
from model.series.track import LEAST_REVIEWS, Track

_Z_OF_THE_MARKET = 2.5


class Rivals(NamedTuple):
    change: float | None  # their median
    moved_too: bool


@dataclass(frozen=True)
class Cells:
    days: Floats  # [T] of each slice
    slice: Ints  # [n] rising
    brand: Ints  # [n]
    stratum: Ints  # [n] numbered within its brand
    sums: Floats  # [4, n] as `contrast` takes them

    def track(self, brand: int) -> Track:
        cells = np.flatnonzero(self.brand == brand)
        slices, row = np.unique(self.slice[cells], return_inverse=True)
        return Track.pooled(
            slices,
            self.days[slices],
            self._gather(cells, row, len(slices))[:, :, : self.stratum[cells].max(initial=0) + 1],
        )

    def rivals(self, brand: int, change: float, before: range, after: range) -> Rivals:
        """Say what the other brands did between the same slices, while this one moved by `change`."""
        found = contrast(self._by_brand(before), self._by_brand(after))
        others = (found.reviews >= LEAST_REVIEWS) & (np.arange(len(found.reviews)) != brand)
        if not others.any():
            return Rivals(None, False)
        median = float(np.median(found.change[others]))
        towards = np.sign(found.change[others] * change) * found.z[others]
        # One rival's fall must not pass for the market's, so most of them have to show it.
        agreed = (towards > 0.5).mean() > 0.5 and towards.sum() >= _Z_OF_THE_MARKET * np.sqrt(len(towards))
        return Rivals(median, bool(agreed and median / change >= 0.4))

    @cached_property
    def _shape(self) -> tuple[int, int]:
        return int(self.brand.max(initial=0)) + 1, int(self.stratum.max(initial=0)) + 1

    def _by_brand(self, slices: range) -> Floats:
        cells = np.arange(*self.slice.searchsorted([slices.start, slices.stop]))
        return self._gather(cells, self.brand[cells], self._shape[0])

    def _gather(self, cells: Ints, row: Ints, rows: int) -> Floats:
        """Add cells up into [4, rows, strata]."""
        strata = self._shape[1]
        place = row * strata + self.stratum[cells]
        sums = [np.bincount(place, part, rows * strata) for part in self.sums[:, cells]]
        return np.array(sums, dtype=np.float64).reshape(4, rows, strata)
