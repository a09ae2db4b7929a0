"""How well each slice's brands were ranked from its text, before the model learned from it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isnan
from statistics import fmean
from typing import Self

import numpy as np

from model.arrays import Floats
from model.series.ranks import rank_correlation

_LEAST_BRANDS = 5
_LEAST_REVIEWS = 10


@dataclass(frozen=True)
class Validation:
    by_text: dict[str, float] = field(default_factory=dict)  # mean polarity by brand
    rho: float | None = None

    def next(self, brands: Sequence[str], polarity: Floats, values: Floats) -> Self:
        """Compare with the slice's stars or, where it has none, with the slice before."""
        by_text = _brand_means(brands, polarity)
        reference = _brand_means(brands, values) or self.by_text
        pairs = [(mean, reference[brand]) for brand, mean in by_text.items() if brand in reference]
        return type(self)(by_text, rank_correlation(*np.array(pairs).T) if len(pairs) >= _LEAST_BRANDS else None)


def _brand_means(brands: Sequence[str], values: Floats) -> dict[str, float]:
    by_brand = defaultdict(list)
    for brand, value in zip(brands, values.tolist(), strict=True):
        if not isnan(value):
            by_brand[brand].append(value)
    return {brand: fmean(found) for brand, found in by_brand.items() if len(found) >= _LEAST_REVIEWS}
