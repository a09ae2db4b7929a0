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
_LEAST_SIMILARITY = 0.15


class Keyword(NamedTuple):
    term: str
    base: float
    slope: float
    complaint_penalty: float
    praise_penalty: float


Keywords = Sequence[Keyword]


def relevance_at(
    polarity: float, base: _Figure, slope: _Figure, complaint_penalty: _Figure, praise_penalty: _Figure
) -> _Figure:
    return base + polarity * slope - polarity**2 * (praise_penalty if polarity > 0 else complaint_penalty)


def words_at(keywords: Keywords, polarity: float, count: int) -> list[tuple[str, float]]:
    """Return the leading terms, each weighed against the first."""
    relevance = {word.term: relevance_at(polarity, *word[1:]) for word in keywords}
    ranked = sorted(relevance, key=relevance.__getitem__, reverse=True)[:count]
    return [(term, exp(relevance[term] - relevance[ranked[0]])) for term in ranked]


def automatic_name(keywords: Keywords) -> str:
    """Name a topic by the words that complaint and praise both use."""
    chosen: list[str] = []
    for word in sorted(keywords, key=lambda word: abs(word.slope) - word.base):
        if set(word.term.split()).isdisjoint(" ".join(chosen).split()):
            chosen.append(word.term)
        if len(chosen) == _NAME_WORDS:
            break
    return ", ".join(chosen)


def match_topics(new: Sequence[Keywords], old: Mapping[int, Keywords]) -> list[int | None]:
    """Return, for each new topic, the id of the old topic that it continues, if any does."""
    ids, old_profiles = list(old), [_profile(keywords) for keywords in old.values()]
    similarity = np.zeros((len(new), len(old)))
    for row, profile in enumerate(map(_profile, new)):
        similarity[row] = [sum(profile[term] * other.get(term, 0) for term in profile) for other in old_profiles]
    # Squaring lets one close match outweigh two loose ones.
    pairs = zip(*linear_sum_assignment(similarity**2, maximize=True), strict=True)
    matched = {int(row): ids[column] for row, column in pairs if similarity[row, column] >= _LEAST_SIMILARITY}
    return [matched.get(row) for row in range(len(new))]


def _profile(keywords: Keywords) -> dict[str, float]:
    """Return a unit vector over terms, from the topic's words at every level."""
    weights: dict[str, float] = {}
    for polarity in POLARITIES:
        for term, weight in words_at(keywords, polarity, MOST_WORDS):
            weights[term] = weights.get(term, 0) + weight
    length = float(np.linalg.norm(list(weights.values())))
    return {term: weight / length for term, weight in weights.items()}
