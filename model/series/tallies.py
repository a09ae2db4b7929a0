"""Sums over reviews: all that scores need to know of a slice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from model.arrays import Bools, Floats, Ints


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
    """One slice, with an entry per brand."""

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


def with_room(by_brand: Floats, brands: Ints, fill: float = 0) -> Floats:
    """Lengthen the last axis, if need be, so that each of these brands has an entry."""
    if (missing := brands.max(initial=-1) + 1 - by_brand.shape[-1]) <= 0:
        return by_brand
    return np.concatenate([by_brand, np.full((*by_brand.shape[:-1], missing), fill)], axis=-1)


SUMS = (
    *("rated", "value", "value_squares"),
    *("unrated", "polarity", "polarity_squares"),  # of those with a polarity
    *("pairs", "pair_value", "pair_value_squares", "pair_polarity", "pair_polarity_squares", "pair_product"),
    "reviews",
    "copies",  # which are in none of the others
    *("dbtm", "dbtm_polarity", "dbtm_polarity_squares"),
)


@dataclass(frozen=True)
class Tallies:
    """Sums over reviews, with an entry for each slice, brand and source, in that order."""

    day: Floats  # [n] the slice's middle
    brand: Ints  # [n] an id
    source: Ints  # [n] a place in `sources`
    uses_ratings: Bools  # [n] else the slice comes after O-dBTM's warm-up
    sums: Floats  # [SUMS, n]
    sources: Sequence[str]  # case-folded

    @property
    def rated(self) -> Moments:
        return Moments(self.sums[0:3])

    @property
    def unrated(self) -> Moments:
        return Moments(self.sums[3:6])

    @property
    def pairs(self) -> Pairs:
        return Pairs(Moments(self.sums[6:9]), Moments(self.sums[[6, 9, 10]]), self.sums[11])

    @property
    def reviews(self) -> Floats:
        return np.asarray(self.sums[12])

    @property
    def copies(self) -> Floats:
        return np.asarray(self.sums[13])

    @property
    def dbtm(self) -> Moments:
        return Moments(self.sums[14:17])

    def between(self, after: float, through: float) -> Self:
        return self._only(slice(*self.day.searchsorted([after, through], side="right")))

    def by_brand(self) -> tuple[Self, Ints]:
        """Add each brand's sources together. Return also the entry that each of these entries went to."""
        starts = (np.diff(self.day, prepend=-np.inf) != 0) | (np.diff(self.brand, prepend=-1) != 0)
        firsts = np.flatnonzero(starts)
        return replace(self._only(firsts), sums=np.add.reduceat(self.sums, firsts, axis=1)), starts.cumsum() - 1

    def by_slice(self) -> list[Self]:
        edges = np.flatnonzero(np.diff(self.day, prepend=-np.inf, append=np.inf)).tolist()
        return [self._only(slice(*ends)) for ends in pairwise(edges)]

    def _only(self, at: slice | Ints) -> Self:
        return type(self)(
            self.day[at], self.brand[at], self.source[at], self.uses_ratings[at], self.sums[:, at], self.sources
        )
