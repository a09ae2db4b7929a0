"""Say which topics each passage is about, and which problems it reports. No label takes a passage from another."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Ints
from model.text.corpus import Corpus
from model.text.keys import count_matrix
from model.text.languages import Language
from model.topics.cues import Cues
from model.topics.rules import Rule, Rules
from model.verdicts import Verdict

Corrections = Mapping[int, Sequence[tuple[int, int, bool]]]  # by review: a passage's digest, a topic, and if it belongs

_ASKED = 0.8
_SATISFIED_FROM = 0.4  # a review's value: four stars of five have 0.5


class Label(NamedTuple):
    id: int
    cues: Sequence[str] = ()  # of a topic
    rules: Sequence[Rule] = ()  # of a problem
    vetoes: Sequence[str] = ()  # a passage that holds one of these phrases is left out
    life: tuple[date, date] = (date.min, date.max)  # the first and last day of its passages
    is_problem: bool = False
    merged_into: int | None = None  # the label that takes its passages


class Labeller:
    def __init__(self, labels: Sequence[Label], languages: Sequence[Language], corrections: Corrections) -> None:
        self._own_ids, self._corrections = [each.id for each in labels], corrections
        self.ids = [each.id for each in labels if not each.merged_into]
        self.is_problem = np.array([each.is_problem for each in labels if not each.merged_into], dtype=bool)
        heads = np.array([self.ids.index(each.merged_into or each.id) for each in labels], dtype=np.int64)
        self._heads = count_matrix(np.arange(len(labels)), heads, (len(labels), len(self.ids)))
        self._cues = Cues([each.cues for each in labels], languages)
        self._vetoes = Cues([each.vetoes for each in labels], languages)
        self._rules = Rules([each.rules for each in labels])
        self._lives = np.array([list(map(date.toordinal, each.life)) for each in labels], dtype=np.int64).reshape(-1, 2)

    def predict(self, corpus: Corpus, verdicts: Ints) -> csr_array:
        """Return [passages, ids]: how strongly each passage has each."""
        about = csr_array(self._cues.find(corpus.tokens) + reports(corpus, verdicts, self._rules))
        about = csr_array(about - about * self._vetoes.find(corpus.tokens).sign())
        rows, columns = about.tocoo().coords
        day = corpus.days[corpus.tokens.review_of_passage[rows]]
        about.data *= (self._lives[columns, 0] <= day) & (day <= self._lives[columns, 1])
        if corrected := self._corrected(corpus):
            places = tuple(np.array(list(corrected)).T)
            about = about + csr_array((np.array(list(corrected.values())) - about[places], places), shape=about.shape)
        return csr_array(about @ self._heads).sorted_indices()  # the product stores no zeros

    def _corrected(self, corpus: Corpus) -> dict[tuple[int, int], float]:
        return {
            (passage, self._own_ids.index(topic)): float(belongs)
            for at in np.flatnonzero(np.isin(corpus.ids, list(self._corrections)))
            for passage in range(*corpus.tokens.first_passage[at : at + 2])
            for digest, topic, belongs in self._corrections[corpus.ids[at]]
            if digest == corpus.passage_digests[passage]
        }


def reports(corpus: Corpus, verdicts: Ints, rules: Rules) -> csr_array:
    """Return [passages, problems]."""
    return rules.find(corpus.tokens.only(may_report(corpus, verdicts)[corpus.tokens.passage]))


def are_requests(members: csr_array, verdicts: Ints) -> Bools:
    """Mark the problems [problems, passages] that are asked for about as often as they are complained of."""
    requests, complaints = (members @ (verdicts == each).astype(float) for each in (Verdict.REQUEST, Verdict.COMPLAINT))
    return np.asarray(requests > _ASKED * complaints)


def is_trouble(verdicts: Ints) -> Bools:
    return np.isin(verdicts, (Verdict.COMPLAINT, Verdict.REQUEST))


def may_report(corpus: Corpus, verdicts: Ints) -> Bools:
    """Mark the passages that can report a problem. A plain fact can, unless its writer is satisfied."""
    is_satisfied = corpus.values_or_polarity[corpus.tokens.review_of_passage] > _SATISFIED_FROM
    return np.asarray(is_trouble(verdicts) | ((verdicts == Verdict.NEUTRAL) & ~is_satisfied))
