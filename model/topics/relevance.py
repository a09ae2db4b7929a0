"""Which terms stand for a topic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import Self

import numpy as np
import torch
from torch import Tensor

from model.arrays import Bools, Ints
from model.topics.fitting import Topics
from model.topics.inference import tilt
from model.topics.keywords import MOST_WORDS, Keyword, Keywords, relevance_at

_COMMONNESS_PENALTY = 0.5
_LEAST_USES = 0.5
_CLEAR_LEAN = 2.0  # standard errors
_POLE_PENALTY = 2.0


@dataclass(frozen=True)
class Relevance:
    """log p(term | topic, x) - 0.5 · log p(term | x), which up to a constant is `base + x · slope`.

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

    def leading(self, polarity: float, count: int) -> Ints:
        """Return [K, count]: each topic's leading terms at a polarity, best first."""
        by_topic = relevance_at(polarity, self.base.T, self.slope.T, *self.pole_penalties)
        return by_topic.topk(min(count, len(self.base))).indices.cpu().numpy()

    def keywords(self, terms: Sequence[str], by_language: Mapping[str, Bools]) -> list[Keywords]:
        """Return, for each topic, the terms that lead it at some polarity, among those of each language."""
        is_leading = np.zeros(self.base.T.shape, dtype=bool)
        for among in [np.flatnonzero(each) for each in by_language.values()] or [np.arange(len(terms))]:
            own = self._of_terms(among)
            leading = np.hstack([own.leading(at, MOST_WORDS) for at in np.linspace(-1, 1, 9).tolist()])
            np.put_along_axis(is_leading, among[leading], True, axis=1)
        topic, term = is_leading.nonzero()
        parts = self.base[term, topic], self.slope[term, topic], *self.pole_penalties[:, term]
        figures = torch.stack(parts).cpu().double().numpy().round(2).tolist()
        spoken = [" ".join(compress(by_language, uses)) for uses in zip(*by_language.values(), strict=True)]
        names, languages = (np.array(each, dtype=object)[term] for each in (terms, spoken or [""] * len(terms)))
        keywords = map(Keyword._make, zip(names, *figures, languages, strict=True))
        return [list(islice(keywords, count)) for count in is_leading.sum(axis=1).tolist()]

    def _of_terms(self, among: Ints) -> Self:
        """Lay it out by topic, as `topk` reads it."""
        base, slope = (each[among].T.contiguous().T for each in (self.base, self.slope))
        return type(self)(base, slope, self.pole_penalties[:, among])


def distinctive_terms(probabilities: Tensor, common: Tensor, count: int) -> Ints:
    """Return [K, count]: the most relevant terms of topics [V, K] that have no polarity."""
    relevance = probabilities.log() - _COMMONNESS_PENALTY * common.log()[:, None]
    return relevance.T.topk(min(count, len(relevance))).indices.cpu().numpy()
