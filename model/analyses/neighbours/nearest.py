"""Products or brands as the words and the themes that set their reviews apart, and each one's nearest."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, eye_array, hstack
from torch import Tensor
from torch.nn.functional import normalize

from model.sparse import Sparse
from model.text.keys import count_matrix

_BY_THEMES = 0.1  # of a likeness: words tell more, and themes bridge those who put a thing in other words
_BLOCK = 500
_SHARED_THEMES = 3


class Neighbour(NamedTuple):
    name: str
    distance: float  # Euclidean, between profiles of unit length
    themes: list[int]  # that both are talked about for, more than is usual


class Profiles:
    def __init__(self, terms: int, topics: int) -> None:
        self._terms, self._rows = terms, dict[str, int]()
        self._sums = csr_array(np.zeros((0, terms + topics), dtype=np.float32))

    def add(self, names: Sequence[str | None], counts: csr_array, proportions: Tensor) -> None:
        """Take reviews' terms [D, V] and topics [D, K]. Proportions sum to 1, or to 0 if they could not be read."""
        owned = [(self._rows.setdefault(name, len(self._rows)), at) for at, name in enumerate(names) if name]
        owners, reviews = np.array(owned, dtype=np.int64).reshape(-1, 2).T
        ownership = count_matrix(owners, reviews, (len(self._rows), len(names)))
        earlier = eye_array(len(self._rows), self._sums.shape[0], dtype=np.float32) @ self._sums  # with the new rows
        self._sums = csr_array(earlier + ownership @ hstack([counts, csr_array(proportions.cpu().numpy())]))

    def nearest(self, count: int, least_reviews: int) -> Iterator[tuple[str, list[Neighbour]]]:
        totals = torch.tensor(self._sums[:, self._terms :].toarray())
        reviews = totals.sum(dim=1).round().tolist()
        names = sorted(name for name, row in self._rows.items() if reviews[row] >= least_reviews)
        if len(names) < 2:
            return
        rows = [self._rows[name] for name in names]
        words, shares = _telling_words(self._sums[rows][:, : self._terms]), normalize(totals[rows], p=1, dim=1)
        all_words, excess = Sparse(words, shares.device), shares - shares.mean(dim=0)
        leanings = normalize(shares.sqrt() - shares.sqrt().mean(dim=0), dim=1)
        for block in torch.arange(len(names)).split(_BLOCK):  # type: ignore[no-untyped-call]
            by_words = all_words.times(torch.tensor(words[block.numpy()].T.toarray(), dtype=torch.float32)).T
            likeness = by_words.lerp(leanings[block] @ leanings.T, _BY_THEMES).scatter_(1, block[:, None], -torch.inf)
            alike, others = likeness.topk(min(count, len(names) - 1))
            near = (2 - 2 * alike).clamp(min=0).sqrt()
            both, themes = torch.minimum(excess[block, None], excess[others]).topk(_SHARED_THEMES)
            themes = themes.masked_fill(both <= 0, -1)
            for own, *found in zip(*(part.tolist() for part in (block, others, near, themes)), strict=True):
                each = zip(*found, strict=True)
                yield names[own], [Neighbour(names[at], far, [k for k in shared if k >= 0]) for at, far, shared in each]


def _telling_words(counts: csr_array) -> csr_array:
    """Return unit rows: each term's uses beyond what the market's rate would give, weighted by its rarity (IDF)."""
    (rows, terms), uses = counts.tocoo().coords, counts.data
    expected = counts.sum(axis=1)[rows] * (counts.sum(axis=0) / counts.sum())[terms]
    rarity = 1 + np.log((1 + counts.shape[0]) / (1 + np.bincount(terms)))
    weights = csr_array(((uses - expected).clip(min=0) * rarity[terms], (rows, terms)), shape=counts.shape)
    weights.eliminate_zeros()
    return csr_array(diags_array(1 / np.sqrt(weights.power(2).sum(axis=1) + 1e-12)) @ weights)
