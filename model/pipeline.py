"""What follows the reader: passages get a verdict and topics, and dBTM learns from them.

The workers and `evaluate` both run this. Each part has `fit`, `predict` and `update`, and a state of its own.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import torch

from model.arrays import Floats
from model.reading.reader import Reader
from model.reading.taught import TaughtReader
from model.reading.verdicts import judge
from model.text.corpus import Corpus
from model.topics.cues import Cues
from model.topics.dbtm import Passages, TopicModel

AnyReader = Reader | TaughtReader


class Annotated(NamedTuple):
    passages: Passages
    dbtm_polarity: Floats  # [D]


@dataclass(frozen=True)
class Pipeline:
    """Each method takes a corpus that has the reader's `polarity`."""

    reader: AnyReader | None  # None while a market has too little for one
    cues: Cues  # of dBTM's topics
    dbtm: TopicModel

    @classmethod
    def fit(cls, corpus: Corpus, reader: AnyReader | None, cues: Cues, device: torch.device) -> tuple[Self, Passages]:
        passages = _passages(corpus, reader, cues)
        return cls(reader, cues, TopicModel.fit(passages, device)), passages

    def passages(self, corpus: Corpus) -> Passages:
        return _passages(corpus, self.reader, self.cues)

    def predict(self, corpus: Corpus) -> Annotated:
        return Annotated(passages := self.passages(corpus), self.dbtm.predict(passages))

    def update(self, corpus: Corpus, days: float) -> tuple[Self, Annotated]:
        """Predict a batch that ends `days` after the last, and only then learn from it."""
        dbtm, polarity = self.dbtm.update(passages := self.passages(corpus), days)
        return replace(self, dbtm=dbtm), Annotated(passages, polarity)


def _passages(corpus: Corpus, reader: AnyReader | None, cues: Cues) -> Passages:
    return Passages(corpus, cues.find(corpus.tokens), *judge(corpus, reader))
