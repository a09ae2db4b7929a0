"""Say which topics each passage is about."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from model.text.corpus import Corpus
from model.text.languages import Language
from model.topics.cues import Cues

Corrections = Mapping[int, Sequence[tuple[int, int, bool]]]  # by review: a passage's digest, a topic, and if it belongs


class Label(NamedTuple):
    id: int
    cues: Sequence[str]
    is_defined: bool = False
    life: tuple[date, date] = (date.min, date.max)  # the first and last day of its passages
    is_problem: bool = False


class Labeller:
    def __init__(self, labels: Sequence[Label], languages: Sequence[Language], corrections: Corrections) -> None:
        kinds = (True, False), (False, False), (False, True)
        parts = [[each for each in labels if (each.is_defined, each.is_problem) == kind] for kind in kinds]
        labels = [each for part in parts for each in part]
        self.ids, self._defined, self._corrections = [each.id for each in labels], len(parts[0]), corrections
        self.is_problem = np.array([each.is_problem for each in labels], dtype=bool)
        self._cues = [Cues([each.cues for each in part], languages) for part in parts]
        lives = [list(map(date.toordinal, each.life)) for each in labels]
        self._lives = np.array(lives, dtype=np.int64).reshape(-1, 2)

    def predict(self, corpus: Corpus) -> csr_array:
        """Return [passages, topics]. A passage that a defined topic claims is left to no found one."""
        about = csr_array(hstack([cues.find(corpus.tokens) for cues in self._cues]))
        rows, columns = about.tocoo().coords
        day = corpus.days[corpus.tokens.review_of_passage[rows]]
        about.data *= (self._lives[columns, 0] <= day) & (day <= self._lives[columns, 1])
        if corrected := self._corrected(corpus):
            places = tuple(np.array(list(corrected)).T)
            about = about + csr_array((np.array(list(corrected.values())) - about[places], places), shape=about.shape)
        is_claimed, rows = about[:, : self._defined].sum(axis=1) > 0, about.tocoo().coords[0]
        about.data[is_claimed[rows] & (about.indices >= self._defined) & ~self.is_problem[about.indices]] = 0
        about.eliminate_zeros()
        return about.sorted_indices()

    def _corrected(self, corpus: Corpus) -> dict[tuple[int, int], float]:
        return {
            (passage, self.ids.index(topic)): float(belongs)
            for at in np.flatnonzero(np.isin(corpus.ids, list(self._corrections)))
            for passage in range(*corpus.tokens.first_passage[at : at + 2])
            for digest, topic, belongs in self._corrections[corpus.ids[at]]
            if digest == corpus.passage_digests[passage]
        }
