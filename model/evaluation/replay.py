"""Run both modes and the ridge over a market's history, and keep what each read before it saw a rating."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array, vstack

from model.arrays import Bools, Floats
from model.dbtm import Model, Prepared
from model.evaluation.ridge import Ridge
from model.evaluation.topics import keeps_its_identity
from model.sparse import carried
from model.text.keys import find
from model.text.vocabulary import Vocabulary
from model.warm_up import warm_up

_LATEST_REVIEWS = 10_000


class Part(NamedTuple):
    """Rated reviews: some of the warm-up's, or some of one later slice's."""

    reviews: Prepared
    day: Floats  # [D] the middle of each review's slice
    warm_up: bool


@dataclass
class Run:
    model: Model
    polarities: list[Floats]  # by part
    identities: list[Bools] = field(default_factory=list)  # by later part: whether each topic stayed itself

    @property
    def polarity(self) -> Floats:
        return np.concatenate(self.polarities)

    def adapt(self, reviews: Prepared, days: float) -> None:
        before = self.model
        self.model, readings = before.adapt(reviews, days)
        self.polarities.append(readings.polarity)
        if days:
            beta = carried(before.topics.beta, find(before.vocabulary.keys, self.model.vocabulary.keys))
            self.identities.append(keeps_its_identity(beta.cpu().numpy(), self.model.topics.beta.cpu().numpy()))


class Replay:
    """The lists have an entry per part. Of the texts, only the latest are kept."""

    def __init__(self, first: Part, topics: int | None, device: torch.device, seed: int = 0) -> None:
        model, readings = warm_up(first.reviews, topics, device, seed)
        self.supervised, self.unsupervised = Run(model, [readings.polarity]), Run(model, [readings.polarity])
        self._ridge = Ridge.tuned(first.reviews.batch.ngrams, first.reviews.values)
        self.by_ridge: list[Floats] = []
        self.days: list[Floats] = []
        self.values: list[Floats] = []
        self.brands: list[str] = []
        self.warm_up_reviews = 0
        self._today = -np.inf
        self._latest: deque[Prepared] = deque()
        self._record(first)

    def add(self, part: Part) -> None:
        days = 0 if part.warm_up else float(part.day.max()) - self._today
        hidden = replace(part.reviews, values=np.full(len(part.day), np.nan))
        self.supervised.adapt(part.reviews, days)
        self.unsupervised.adapt(part.reviews if part.warm_up else hidden, days)
        self._record(part)

    def latest(self, vocabulary: Vocabulary) -> tuple[csr_array, Floats]:
        """Return the term counts and the ratings of the latest reviews after the warm-up."""
        counts = vstack([reviews.batch.count(vocabulary).by_review for reviews in self._latest])
        return csr_array(counts), np.concatenate([reviews.values for reviews in self._latest])

    def _record(self, part: Part) -> None:
        self.by_ridge.append(self._ridge.predict(part.reviews.batch.ngrams))
        self.days.append(part.day)
        self.values.append(part.reviews.values)
        self.brands += part.reviews.brands
        self._today = max(self._today, float(part.day.max()))
        if part.warm_up:
            self.warm_up_reviews += len(part.day)
            return
        self._latest.append(part.reviews)
        while sum(len(reviews.values) for reviews in self._latest) - len(self._latest[0].values) >= _LATEST_REVIEWS:
            self._latest.popleft()


def replay(parts: Iterable[Part], topics: int | None, device: torch.device, seed: int = 0) -> Replay:
    remaining = iter(parts)
    result = Replay(next(remaining), topics, device, seed)
    for part in remaining:
        result.add(part)
    return result
