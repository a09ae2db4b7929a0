"""Sums over reviews, with an entry per brand: all that scores need to know of a slice."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from model.arrays import Floats, Ints


@dataclass(frozen=True)
class Moments:
    sums: Floats  # [3, ...] the count, the sum and the sum of squares

    @classmethod
    def zeros(cls, *shape: int) -> Self:
        return cls(np.zeros((3, *shape)))

    @property
    def count(self) -> Floats:
        return np.asarray(self.sums[0])

    @property
    def mean(self) -> Floats:
        return np.asarray(self.sums[1] / np.maximum(self.sums[0], 1e-9))

    @property
    def spread(self) -> Floats:
        """Return the sum of squared distances from the mean."""
        return np.asarray(np.maximum(self.sums[2] - self.sums[1] * self.mean, 0))

    def variance(self, prior: Floats | float, prior_weight: float) -> Floats:
        return (self.spread + prior * prior_weight) / (np.maximum(self.count - 1, 0) + prior_weight)

    def mapped(self, slope: Floats | float, offset: Floats) -> Self:
        """Return the moments of `slope · x + offset`."""
        count, total, squares = self.sums
        mapped_squares = slope**2 * squares + 2 * slope * offset * total + offset**2 * count
        return type(self)(np.stack([count, slope * total + offset * count, mapped_squares]))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.sums + other.sums)

    def __getitem__(self, brands: Ints) -> Self:
        return type(self)(self.sums[:, brands])


@dataclass(frozen=True)
class Pairs:
    """Reviews that have both a rating and a polarity."""

    value: Moments
    polarity: Moments
    product: Floats  # Σ value · polarity


@dataclass(frozen=True)
class SliceTally:
    day: float  # the slice's middle, in days from any fixed date
    brands: Ints  # [n] those with reviews in the slice, numbered from 0
    rated: Moments  # ratings, mapped to [-1, 1]
    unrated: Moments  # polarities of the reviews without a rating
    pairs: Pairs

    def without_ratings(self) -> Self:
        none = Moments.zeros(len(self.brands))
        return replace(
            self, rated=none, unrated=self.unrated + self.pairs.polarity, pairs=Pairs(none, none, none.count)
        )
