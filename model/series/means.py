"""Plain means of reviews' values, and whether two of them differ."""

from collections.abc import Iterable
from math import sqrt
from typing import NamedTuple, Self

from model.series.ranks import Z_95
from model.series.track import LEAST_REVIEWS

LEAST_CHANGE = 0.025  # in score
_USUAL_VARIANCE = 0.4


class Values(NamedTuple):
    reviews: float = 0
    total: float = 0
    squares: float = 0

    @classmethod
    def summed(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def mean(self) -> float:
        return self.total / self.reviews

    @property
    def variance(self) -> float:
        """Of the mean. A few reviews may agree by chance, so their spread is drawn towards the usual one."""
        return (self.squares - self.total * self.mean + 2 * _USUAL_VARIANCE) / (self.reviews + 1) / self.reviews


class Change(NamedTuple):
    before: Values
    after: Values

    @property
    def size(self) -> float:
        return self.after.mean - self.before.mean

    @property
    def variance(self) -> float:
        return self.before.variance + self.after.variance

    @property
    def fewest(self) -> float:
        return min(self.before.reviews, self.after.reviews)

    def is_clear(self, size: float | None = None) -> bool:
        """`size` stands for its own where the values have been calibrated since."""
        if self.fewest < LEAST_REVIEWS:
            return False
        return abs(self.size if size is None else size) > max(LEAST_CHANGE, Z_95 * sqrt(self.variance))
