"""Rows of small whole numbers as bytes. One under 32,768 takes two, and any other four."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from model.arrays import Ints

_BITS = 15
_GOES_ON, _UNIT = 1 << _BITS, np.dtype("<u2")


def pack_rows(numbers: Ints, starts: Ints) -> list[bytes]:
    """`starts` [rows + 1] cuts `numbers` into rows."""
    large = np.flatnonzero(numbers >= _GOES_ON)
    units = np.insert(numbers % _GOES_ON, large, numbers[large] >> _BITS | _GOES_ON).astype(_UNIT).tobytes()
    cuts = _UNIT.itemsize * (starts + large.searchsorted(starts))
    return [units[start:stop] for start, stop in pairwise(cuts.tolist())]


def unpack_rows(rows: Sequence[bytes]) -> Ints:
    """Return the rows' numbers, end to end."""
    units = np.frombuffer(b"".join(rows), _UNIT).astype(np.int32)
    high = np.flatnonzero(units >= _GOES_ON)
    units[high + 1] |= units[high] - _GOES_ON << _BITS
    return np.delete(units, high)
