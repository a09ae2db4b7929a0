"""How well each slice's brands were ranked from its text, before the model learned from it."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from model.arrays import Floats, Ints
from model.series.ranks import rank_correlation
from model.text.corpus import Corpus

_LEAST_BRANDS = 5
_LEAST_REVIEWS = 10


@dataclass(frozen=True)
class Validation:
    by_text: dict[str, float] = field(default_factory=dict)  # mean polarity by brand
    rho: float | None = None

    def next(self, corpus: Corpus, polarity: Floats) -> Self:
        """Compare with the slice's stars or, where it has none, with the slice before."""
        by_text = _brand_means(corpus.brands, polarity)
        reference = _brand_means(corpus.brands, corpus.values) or self.by_text
        pairs = [(mean, reference[brand]) for brand, mean in by_text.items() if brand in reference]
        return type(self)(by_text, rank_correlation(*np.array(pairs).T) if len(pairs) >= _LEAST_BRANDS else None)


def _brand_means(brands: Ints, values: Floats) -> dict[str, float]:
    known = ~np.isnan(values)
    ids, brand, counts = np.unique(brands[known], return_inverse=True, return_counts=True)
    means = np.bincount(brand, values[known]) / counts
    return {str(ids[at]): float(means[at]) for at in np.flatnonzero(counts >= _LEAST_REVIEWS)}
