"""The meta-learning weight γ (Eq. 6-8): the worse brand rankings get, the more a slice starts afresh."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import atanh, isnan, sqrt
from statistics import NormalDist, fmean
from typing import Self

from scipy.stats import spearmanr

from model.arrays import Floats

GAMMA_FLOOR = 0.05
_LEAST_BRANDS = 5
_LEAST_REVIEWS = 10


@dataclass(frozen=True)
class Validation:
    """How the latest slice was ranked from its text, before the model learned from it."""

    by_text: dict[str, float] = field(default_factory=dict)  # mean polarity by brand
    rho: float | None = None
    gamma: float = GAMMA_FLOOR

    def next(self, brands: Sequence[str], polarity: Floats, values: Floats) -> Self:
        """Compare with the slice's stars or, where it has none, with the slice before."""
        by_text = _brand_means(brands, polarity)
        reference = _brand_means(brands, values) or self.by_text
        pairs = [(mean, reference[brand]) for brand, mean in by_text.items() if brand in reference]
        sides = list(zip(*pairs, strict=True))
        if len(pairs) < _LEAST_BRANDS or any(len(set(side)) == 1 for side in sides):
            return type(self)(by_text)
        rho = float(spearmanr(sides[0], sides[1]).statistic)
        return type(self)(by_text, rho, GAMMA_FLOOR if self.rho is None else gamma(rho, self.rho, len(pairs)))


def gamma(rho: float, earlier_rho: float, brands: int) -> float:
    """Return the chance that the ranking is no better than the earlier one, on Fisher's scale."""
    now, before = (atanh(max(-0.99, min(0.99, correlation))) for correlation in (rho, earlier_rho))
    return max(GAMMA_FLOOR, NormalDist(now, 1 / sqrt(brands - 3)).cdf(before))


def _brand_means(brands: Sequence[str], values: Floats) -> dict[str, float]:
    by_brand = defaultdict(list)
    for brand, value in zip(brands, values.tolist(), strict=True):
        if not isnan(value):
            by_brand[brand].append(value)
    return {brand: fmean(found) for brand, found in by_brand.items() if len(found) >= _LEAST_REVIEWS}
