"""Products or brands as the mean topic proportions of their reviews, and each one's nearest."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

_BLOCK = 1000
_SHARED_THEMES = 3


class Neighbour(NamedTuple):
    name: str
    distance: float  # Euclidean
    themes: list[int]  # that both are talked about for, more than is usual


class Profiles:
    def __init__(self) -> None:
        self._sums: dict[str, Tensor] = {}

    def add(self, names: Sequence[str | None], proportions: Tensor) -> None:
        """A review's proportions sum to 1, or to 0 if it could not be read."""
        rows = {name: row for row, name in enumerate(dict.fromkeys(names))}
        owners = torch.tensor([rows[name] for name in names], device=proportions.device)
        sums = proportions.new_zeros(len(rows), proportions.shape[1]).index_add_(0, owners, proportions)
        for name, total in zip(rows, sums, strict=True):
            if name is not None:
                self._sums[name] = self._sums.get(name, 0) + total

    def nearest(self, count: int, least_reviews: int) -> Iterator[tuple[str, list[Neighbour]]]:
        names = sorted(name for name, total in self._sums.items() if total.sum() > least_reviews - 0.5)
        if len(names) < 2:
            return
        sums = torch.stack([self._sums[name] for name in names])
        profiles = sums / sums.sum(dim=1, keepdim=True)
        excess = profiles - profiles.mean(dim=0)
        for block in torch.arange(len(names), device=sums.device).split(_BLOCK):  # type: ignore[no-untyped-call]
            distances = torch.cdist(profiles[block], profiles).scatter_(1, block[:, None], torch.inf)
            near, others = distances.topk(min(count, len(names) - 1), largest=False)
            both, themes = torch.minimum(excess[block, None], excess[others]).topk(_SHARED_THEMES)
            themes = themes.masked_fill(both <= 0, -1)
            for own, *found in zip(*(part.tolist() for part in (block, others, near, themes)), strict=True):
                rows = zip(*found, strict=True)
                yield names[own], [Neighbour(names[at], far, [k for k in shared if k >= 0]) for at, far, shared in rows]
