"""Word sequences as 64-bit keys, and a bounded table of how many reviews hold each."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Floats, Ints, starts_a_run

_ODD_MULTIPLIER = np.int64(0x5851F42D4C957F2D)


def joined(left: Ints, right: Ints) -> Ints:
    """Return the key of one sequence followed by another. Overflow wraps, as a hash should."""
    key = left >> 29
    key ^= left
    key *= _ODD_MULTIPLIER
    key += right
    return key


def digests(keys: Ints, group: Ints, groups: int) -> Ints:
    """Return one key for the keys of each group, in their order. `group` rises."""
    firsts = np.flatnonzero(starts_a_run(group))
    place = np.arange(len(keys)) - np.repeat(firsts, np.diff(firsts, append=len(keys)))
    found = np.zeros(groups, dtype=np.int64)
    found[group[firsts]] = np.add.reduceat(joined(joined(keys, place), keys), firsts)
    return found


def count_matrix(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), dtype=np.float32), (rows, columns)), shape=shape)


@dataclass(frozen=True)
class KeyCounts:
    keys: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))  # sorted
    counts: Floats = field(default_factory=lambda: np.empty(0, dtype=np.float32))

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, keys: Ints) -> Ints:
        """Return each key's row, or -1."""
        return find(self.keys, keys)

    def of(self, keys: Ints) -> Floats:
        """Return each key's count, or 0."""
        rows, counts = self.find(keys), np.zeros(len(keys), dtype=np.float32)
        counts[rows >= 0] = self.counts[rows[rows >= 0]]
        return counts

    def plus(self, keys: Ints, counts: Ints, *, keep: float, cap: int) -> tuple[Self, Ints]:
        """Fade the old counts by `keep`, add the new ones, and drop the rarest beyond `cap`.

        Return also the row that each key had before, or -1.
        """
        rows = self.find(keys)
        known = rows >= 0
        faded = self.counts * np.float32(keep)
        faded[rows[known]] += counts[known]
        places = np.searchsorted(self.keys, keys[~known])
        source = np.insert(np.arange(len(self)), places, -1)
        merged_keys, merged = np.insert(self.keys, places, keys[~known]), np.insert(faded, places, counts[~known])
        kept = largest(merged, cap) if len(merged) > cap else slice(None)
        return type(self)(merged_keys[kept], merged[kept]), source[kept]


def find(sorted_keys: Ints, keys: Ints) -> Ints:
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    rows = np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[rows] == keys, rows, -1)


def largest(values: Floats, most: int) -> Ints:
    """Return the positions of the `most` largest values, in their original order."""
    if len(values) <= most:
        return np.arange(len(values))
    return np.sort(np.argpartition(-values, most)[:most])
