"""Which terms stand for a topic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
import torch
from torch import Tensor

from model.arrays import Bools, Ints
from model.topics.fitting import Topics
from model.topics.inference import tilt
from model.topics.keywords import MOST_WORDS, Keyword, Keywords, relevance_at

_COMMONNESS_PENALTY = 0.4
_LEAST_USES = 0.5
_CLEAR_LEAN = 2.0  # standard errors
_POLE_PENALTY = 2.0


@dataclass(frozen=True)
class Relevance:
    """log p(term | topic, x) - 0.4 · log p(term | x), which up to a constant is `base + x · slope`.

    Judging commonness at the same polarity keeps "worst" and "love" from leading every topic. Toward a pole, a term
    is also penalised unless it clearly leans that way, or the topic's plain nouns would lead both poles.
    """

    base: Tensor  # [V, K]
    slope: Tensor  # [V, K]
    pole_penalties: Tensor  # [2, V] at complaint, and at praise

    @classmethod
    def of(cls, topics: Topics) -> Self:
        counts = topics.evidence.counts
        shared_eta = topics.rated_evidence.shared_eta()
        common = topics.evidence.pooled().beta(tilt(shared_eta))
        # A term that the topic has barely used owes its place to chance and to the shared η.
        rarity = 2 / (counts + _LEAST_USES).sqrt()
        lean = topics.rated_evidence.lean_scores()
        return cls(
            base=topics.beta.log() - _COMMONNESS_PENALTY * common.log() - rarity,
            slope=topics.eta - _COMMONNESS_PENALTY * shared_eta,
            pole_penalties=-_POLE_PENALTY * torch.special.log_ndtr(torch.stack([-lean, lean]) - _CLEAR_LEAN),
        )

    def without_last(self) -> Self:
        return replace(self, base=self.base[:, :-1], slope=self.slope[:, :-1])

    def leading(self, polarity: float, count: int, among: Ints | None = None) -> Ints:
        """Return [K, count]: each topic's leading terms at a polarity, best first."""
        among = np.arange(len(self.base)) if among is None else among
        by_topic = self._at(polarity)[among].T.contiguous()
        return np.asarray(among[by_topic.topk(min(count, len(among))).indices.cpu().numpy()])

    def keywords(self, terms: Sequence[str], by_language: Mapping[str, Bools]) -> list[Keywords]:
        """Return, for each topic, the terms that lead it at some polarity, among those of each language."""
        spoken, polarities = [np.flatnonzero(each) for each in by_language.values()], np.linspace(-1, 1, 9).tolist()
        groups = spoken or [np.arange(len(terms))]
        leading = np.hstack([self.leading(at, MOST_WORDS, among) for at in polarities for among in groups])
        languages = [" ".join(compress(by_language, uses)) for uses in zip(*by_language.values(), strict=True)]
        base, slope, penalties = (
            part.cpu().double().numpy().round(2) for part in (self.base, self.slope, self.pole_penalties)
        )
        keywords: list[Keywords] = []
        for topic, chosen in enumerate(map(np.unique, leading)):
            figures = np.column_stack([base[chosen, topic], slope[chosen, topic], *penalties[:, chosen]]).tolist()
            keywords.append(
                [
                    Keyword._make((terms[term], *row, languages[term] if languages else ""))
                    for term, row in zip(chosen.tolist(), figures, strict=True)
                ]
            )
        return keywords

    def _at(self, polarity: float) -> Tensor:
        return relevance_at(polarity, self.base, self.slope, *self.pole_penalties[:, :, None])


def distinctive_terms(probabilities: Tensor, common: Tensor, count: int) -> Ints:
    """Return [K, count]: the most relevant terms of topics [V, K] that have no polarity."""
    relevance = probabilities.log() - _COMMONNESS_PENALTY * common.log()[:, None]
    return relevance.T.topk(min(count, len(relevance))).indices.cpu().numpy()
