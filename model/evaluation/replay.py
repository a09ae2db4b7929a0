"""Run both modes and the ridge over a market's history, and keep what each read before it saw a rating."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.sparse import csr_array, vstack

from model.arrays import Bools, Floats
from model.evaluation.ridge import Ridge
from model.evaluation.topics import keeps_its_identity
from model.minimums import TooLittleText
from model.pipeline import annotate
from model.reading.reader import Reader
from model.sparse import carried
from model.text.corpus import Corpus
from model.text.keys import find
from model.text.vocabulary import Vocabulary
from model.topics.cues import Cues
from model.topics.dbtm import Passages, TopicModel
from model.topics.subjects import find_subjects
from model.topics.terms import SubjectTerms

_LATEST_REVIEWS = 10_000


class Part(NamedTuple):
    """Rated reviews: some of the warm-up's, or some of one later slice's."""

    corpus: Corpus
    day: Floats  # [D] the middle of each review's slice
    warm_up: bool


@dataclass
class Run:
    reader: Reader
    cues: Cues  # of dBTM's topics
    model: TopicModel
    polarities: list[Floats]  # by part: [2, D], the reader's and dBTM's
    identities: list[Bools] = field(default_factory=list)  # by later part: whether each topic stayed itself

    @classmethod
    def first(cls, corpus: Corpus, topics: int | None, device: torch.device, seed: int = 0) -> Self:
        reader, polarity = Reader.fit(corpus, device, seed)
        corpus = corpus.using(polarity=polarity)
        cues = Cues(find_subjects(SubjectTerms(corpus, device), topics).cues, corpus.languages)
        model = TopicModel.fit(passages := annotate(corpus, reader, cues), device)
        return cls(reader, cues, model, [np.stack([polarity, model.predict(passages)])])

    def passages(self, corpus: Corpus) -> Passages:
        return annotate(corpus, self.reader, self.cues)

    @property
    def polarity(self) -> Floats:
        return np.asarray(np.hstack(self.polarities)[0])

    @property
    def dbtm_polarity(self) -> Floats:
        return np.asarray(np.hstack(self.polarities)[1])

    def update(self, corpus: Corpus, days: float) -> None:
        before = self.model
        self.reader, polarity = self.reader.update(corpus, days)
        self.model, by_dbtm = before.update(self.passages(corpus.using(polarity=polarity)), days)
        self.polarities.append(np.stack([polarity, by_dbtm]))
        if days:
            beta = carried(before.topics.beta, find(before.vocabulary.keys, self.model.vocabulary.keys))
            self.identities.append(keeps_its_identity(beta.cpu().numpy(), self.model.topics.beta.cpu().numpy()))


class Replay:
    """The lists have an entry per part. Of the later texts, only the latest are kept."""

    def __init__(self, parts: Iterable[Part], topics: int | None, device: torch.device, seed: int = 0) -> None:
        self.days: list[Floats] = []
        self.values: list[Floats] = []
        self.brands: list[int] = []
        self.latest_reviews: deque[Corpus] = deque()
        periods = groupby(self._recorded(parts), lambda part: part.warm_up)
        self._warm_up(_next_period(periods, warm_up=True), topics, device, seed)
        for part in _next_period(periods, warm_up=False):
            self._read_and_learn(part)

    def latest_counts(self, vocabulary: Vocabulary) -> tuple[csr_array, Floats]:
        """Return the term counts and the ratings of the latest reviews after the warm-up."""
        counts = vstack([reviews.count(vocabulary).by_review for reviews in self.latest_reviews])
        return csr_array(counts), np.concatenate([reviews.values for reviews in self.latest_reviews])

    def _recorded(self, parts: Iterable[Part]) -> Iterator[Part]:
        for part in parts:
            self.days.append(part.day)
            self.values.append(part.corpus.values)
            self.brands += part.corpus.brands.tolist()
            yield part

    def _warm_up(self, parts: Iterator[Part], topics: int | None, device: torch.device, seed: int) -> None:
        first = next(parts).corpus
        run, ngrams = Run.first(first, topics, device, seed), [first.ngrams]
        for part in parts:
            run.update(part.corpus, days=0)
            ngrams.append(part.corpus.ngrams)
        self.supervised, self.unsupervised = run, Run(run.reader, run.cues, run.model, [*run.polarities])
        self._today, self.warm_up_reviews = np.concatenate(self.days[: len(ngrams)]).max(), len(run.polarity)
        self._ridge, cross_fitted = Ridge.tuned(ngrams, np.concatenate(self.values[: len(ngrams)]))
        self.by_ridge = [cross_fitted]

    def _read_and_learn(self, part: Part) -> None:
        days, self._today = float(part.day[0] - self._today), part.day[0]
        self.supervised.update(part.corpus, days)
        self.unsupervised.update(part.corpus.using(values=np.full(len(part.day), np.nan)), days)
        self.by_ridge.append(self._ridge.predict(part.corpus.ngrams))
        self.latest_reviews.append(part.corpus)
        while sum(map(len, self.latest_reviews)) - len(self.latest_reviews[0]) >= _LATEST_REVIEWS:
            self.latest_reviews.popleft()


def _next_period(periods: Iterator[tuple[bool, Iterator[Part]]], *, warm_up: bool) -> Iterator[Part]:
    for is_warm_up, parts in periods:
        if is_warm_up == warm_up:
            return parts
    raise TooLittleText("A replay needs rated texts both in its warm-up and after it.")
