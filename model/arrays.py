"""NumPy arrays: names for those that cross module borders, and ragged rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Return `range(start, start + length)` for each, end to end."""
    ends = lengths.cumsum()
    return np.asarray(np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1] if len(ends) else 0))


def starts_a_run(values: Ints) -> Bools:
    starts = np.ones(len(values), dtype=bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9))
