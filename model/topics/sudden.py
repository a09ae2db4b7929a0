"""Find the terms that a brand's reviews have suddenly begun to use."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints
from model.forgetting import kept_share
from model.settings import SUDDEN
from model.significance import share_z
from model.text.keys import KeyCounts, count_matrix, joined
from model.topics.space import Space

_MOST_KEYS = 150_000
_TEXTS = 0  # in the place of a term: the count of all texts


@dataclass(frozen=True)
class Past:
    """How many of the earlier reviews held each term, in the market and in each brand."""

    counts: KeyCounts = field(default_factory=KeyCounts)

    def plus(self, space: Space, chosen: Bools, days: float) -> Self:
        chosen = chosen & space.is_original
        brands, row = np.unique(space.corpus.brands[chosen], return_inverse=True)
        members, held = count_matrix(row, np.flatnonzero(chosen), (len(brands), len(chosen))), space.by_review
        by_brand, in_all, keys = (members @ held).tocoo(), held.T @ chosen.astype(np.float32), space.terms.keys
        parts = [
            (joined(brands[by_brand.row], keys[by_brand.col]), by_brand.data),
            (joined(brands, np.full_like(brands, _TEXTS)), np.bincount(row)),
            (keys[in_all > 0], in_all[in_all > 0]),
            (np.array([_TEXTS]), np.array([chosen.sum()])),
        ]
        keys, counts = (np.concatenate(each) for each in zip(*parts, strict=True))
        order, keep = keys.argsort(), kept_share(days, self.of(np.array([_TEXTS]))[0], chosen.sum())
        return type(self)(self.counts.plus(keys[order], counts[order], keep=keep, cap=_MOST_KEYS)[0])

    def of(self, keys: Ints, brand: int | None = None) -> Floats:
        """Return the counts of these terms, and then that of all texts."""
        keys = np.append(keys, _TEXTS)
        return self.counts.of(keys if brand is None else joined(np.full_like(keys, brand), keys))


class Sudden(NamedTuple):
    reviews: Bools  # those of one period, and of one brand or of all
    leaders: Ints  # terms, as columns of the space's
    terms: Ints  # the leaders, and those that are new on weaker evidence
    earlier: Floats  # [terms] the share of the market's earlier reviews that held each


def find_sudden(past: Past, space: Space, periods: Ints) -> Iterator[Sudden]:
    """Hold each of `periods` [D] against all before it. A review that is posted again is no further evidence."""
    for period in np.unique(periods).tolist():
        yield from _in_period(past, space, (periods == period) & space.is_original)
        if period < periods.max():
            past = past.plus(space, periods == period, days=0)


def _in_period(past: Past, space: Space, chosen: Bools) -> Iterator[Sudden]:
    in_all, brands = space.by_review.T @ chosen.astype(np.float32), space.corpus.brands
    columns = np.flatnonzero((in_all >= SUDDEN.follower_reviews) & space.is_key)
    before = past.of(keys := space.terms.keys[columns])
    if (texts := before[-1]) < SUDDEN.market_past or in_all.max(initial=0) < SUDDEN.leader_reviews:
        return
    held, groups = csr_array(space.by_review[:, columns].T), []
    for brand in np.unique(brands[chosen]).tolist():
        if (own := past.of(keys, brand))[-1] >= SUDDEN.brand_past:  # else all its words would be new
            group, rates = chosen & (brands == brand), np.maximum(own[:-1] / own[-1], (before[:-1] + 0.5) / texts)
            groups.append((group, held @ group.astype(np.float32), rates * group.sum()))
    whole = [tuple(np.sum(each, axis=0, dtype=each[0].dtype) for each in zip(*groups, strict=True))] * (len(groups) > 1)
    for group, counts, usual in (*groups, *whole):
        new = np.flatnonzero((counts >= SUDDEN.follower_reviews) & (counts >= SUDDEN.times * usual))
        z = share_z(usual[new] / group.sum() * texts, texts, counts[new], group.sum())
        leads = (z >= SUDDEN.leader_z) & (counts[new] >= max(SUDDEN.leader_reviews, SUDDEN.leader_share * group.sum()))
        if leads.any():
            follow = new[z >= SUDDEN.follower_z]
            yield Sudden(group, columns[new[leads]], columns[follow], before[follow] / texts)
