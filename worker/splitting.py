"""How much work fits in one batch, and in one query."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from math import ceil
from typing import TypeVar

import numpy as np

from model.arrays import Ints

MOST_REVIEWS = 25_000
_MOST_CHARACTERS = 12_000_000
_IDS_PER_QUERY = 5_000

_Item = TypeVar("_Item")


def by_query(items: Sequence[_Item]) -> Iterator[Sequence[_Item]]:
    return (items[start : start + _IDS_PER_QUERY] for start in range(0, len(items), _IDS_PER_QUERY))


def as_columns(pairs: Iterable[Iterable[int]]) -> Ints:
    return np.fromiter(chain.from_iterable(pairs), dtype=np.int64).reshape(-1, 2).T


def split_up(lengths: Ints, share: float, *, dealt: bool) -> list[slice]:
    """Return even batches for texts of these lengths. `share` scales their size."""
    loads = len(lengths) / MOST_REVIEWS, lengths.sum() / _MOST_CHARACTERS
    count = ceil(max(loads) / share)
    if dealt:
        return [slice(first, None, count) for first in range(count)]
    running = np.cumsum(lengths if loads[1] > loads[0] else np.ones_like(lengths))
    cuts = running.searchsorted(np.linspace(0, running.max(initial=0), count + 1), side="right")
    return [slice(start, stop) for start, stop in pairwise(cuts.tolist())]
