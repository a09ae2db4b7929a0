"""Rating scales, and the linear map between them."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple


class Scale(NamedTuple):
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:g}-{self.high:g}"

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    @property
    def radius(self) -> float:
        return (self.high - self.low) / 2

    @property
    def unit(self) -> str:
        return "stars" if self.high == 5 else "points"

    def holds(self, rating: float) -> bool:
        return self.low <= rating <= self.high

    def value(self, rating: float) -> float:
        """Map a rating to [-1, 1]."""
        return (rating - self.middle) / self.radius

    def rating(self, value: float) -> float:
        """Map a value in [-1, 1] to this scale."""
        return round(self.middle + value * self.radius, 9)


@lru_cache(maxsize=4096)
def convert(rating: float, old: Scale, new: Scale) -> float:
    """Keep a rating's place on the scale.

    4.555555556 is taken for the 41/9 that it stands for, so that it goes back to 9.
    """
    if old == new:
        return rating
    simple = float(Fraction(rating).limit_denominator(20_000))
    return new.rating(old.value(simple if abs(simple - rating) < 1e-9 else rating))
