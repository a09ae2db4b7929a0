"""A topic's words at any polarity, its name, and its match in another fit. Nothing here imports torch."""

from collections.abc import Mapping, Sequence
from math import exp
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from scipy.optimize import linear_sum_assignment

from model.levels import POLARITIES

if TYPE_CHECKING:
    from torch import Tensor

_Figure = TypeVar("_Figure", float, "Tensor")

MOST_WORDS = 30
_NAME_WORDS = 3
_LEAST_LIKENESS = 0.15


class Keyword(NamedTuple):
    term: str
    base: float
    slope: float
    complaint_doubt: float
    praise_doubt: float


Keywords = Sequence[Keyword]


def relevance_at(
    polarity: float, base: _Figure, slope: _Figure, complaint_doubt: _Figure, praise_doubt: _Figure
) -> _Figure:
    return base + polarity * slope - polarity**2 * (praise_doubt if polarity > 0 else complaint_doubt)


def words_at(wording: Keywords, polarity: float, count: int) -> list[tuple[str, float]]:
    """Return the leading terms, each weighed against the first."""
    relevance = {word.term: relevance_at(polarity, *word[1:]) for word in wording}
    ranked = sorted(relevance, key=relevance.__getitem__, reverse=True)[:count]
    return [(term, exp(relevance[term] - relevance[ranked[0]])) for term in ranked]


def automatic_name(wording: Keywords) -> str:
    """Name a topic by the words that complaint and praise both use."""
    chosen: list[str] = []
    for word in sorted(wording, key=lambda word: abs(word.slope) - word.base):
        if set(word.term.split()).isdisjoint(" ".join(chosen).split()):
            chosen.append(word.term)
        if len(chosen) == _NAME_WORDS:
            break
    return ", ".join(chosen)


def match_topics(new: Sequence[Keywords], old: Mapping[int, Keywords]) -> list[int | None]:
    """Return, for each new topic, the id of the old topic that it continues, if any does."""
    ids, old_profiles = list(old), [_profile(wording) for wording in old.values()]
    likeness = np.zeros((len(new), len(old)))
    for row, profile in enumerate(map(_profile, new)):
        likeness[row] = [sum(profile[term] * other.get(term, 0) for term in profile) for other in old_profiles]
    # Squaring lets one close match outweigh two loose ones.
    pairs = zip(*linear_sum_assignment(likeness**2, maximize=True), strict=True)
    matched = {int(row): ids[column] for row, column in pairs if likeness[row, column] >= _LEAST_LIKENESS}
    return [matched.get(row) for row in range(len(new))]


def _profile(wording: Keywords) -> dict[str, float]:
    """Return a unit vector over terms, from the topic's words at every level."""
    weights: dict[str, float] = {}
    for polarity in POLARITIES:
        for term, weight in words_at(wording, polarity, MOST_WORDS):
            weights[term] = weights.get(term, 0) + weight
    length = float(np.linalg.norm(list(weights.values())))
    return {term: weight / length for term, weight in weights.items()}
