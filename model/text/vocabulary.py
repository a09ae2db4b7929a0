"""The topic model's terms. They grow with the stream, and never look ahead of it."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Ints
from model.settings import DBTM
from model.text.keys import KeyCounts, count_matrix, find, largest
from model.text.terms import Candidates

_MOST_CANDIDATES = 100_000
_LEAST_REVIEWS = (4, 8, 8)  # for a word, a bigram, a trigram
_LEAST_ASSOCIATION = (0.0, 0.12, 0.5)
_SPELLINGS_SAMPLED = 15


@dataclass(frozen=True, eq=False)
class Vocabulary:
    keys: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))  # [V] sorted
    terms: list[str] = field(default_factory=list)  # [V]
    seen: KeyCounts = field(default_factory=KeyCounts)  # terms, and candidates that may yet become terms

    def grown(self, candidates: Candidates, keep: float) -> Self:
        """Admit what has become frequent. At the cap, the rarest terms make room."""
        seen = self.seen
        for length, runs in enumerate(candidates.runs, start=1):
            fade = keep if length == 1 else 1.0
            seen, _ = seen.plus(runs.keys, candidates.review_counts(runs), keep=fade, cap=_MOST_CANDIDATES)
        terms = dict(zip(self.keys.tolist(), self.terms, strict=True))
        for length, runs in enumerate(candidates.runs, start=1):
            admitted = _qualifies(candidates, length, seen) & (find(self.keys, runs.keys) < 0)
            terms |= _spellings(candidates, length, admitted)
        keys = np.array(sorted(terms), dtype=np.int64)
        keys = keys[largest(seen.of(keys), DBTM.most_terms)]
        return type(self)(keys, [terms[key] for key in keys.tolist()], seen)

    def count_by_passage(self, candidates: Candidates) -> csr_array:
        """Return [passages, V] counts. A phrase stands in for the shorter terms inside it."""
        reach = np.zeros(len(candidates.position), dtype=np.int8)  # words covered from here on by a longer term
        passages, terms = [], []
        for length, runs in reversed(list(enumerate(candidates.runs, start=1))):
            term = find(self.keys, runs.keys)[runs.kind]
            counted = (term >= 0) & (reach[runs.first] < length)
            if length > 1:  # of "best ice" and "ice cream", the commoner takes the shared word
                strength = np.zeros(len(reach) + 1)
                strength[runs.first] = self.seen.of(runs.keys)[runs.kind] * counted
                counted &= strength[runs.first] >= np.maximum(strength[runs.first - 1], strength[runs.first + 1])
            first = runs.first[counted]
            for step in range(length):
                reach[first + step] = np.maximum(reach[first + step], length - step)
            passages.append(candidates.passage[first])
            terms.append(term[counted])
        shape = candidates.tokens.passages, len(self.keys)
        return count_matrix(np.concatenate(passages), np.concatenate(terms), shape)


def _qualifies(candidates: Candidates, length: int, seen: KeyCounts) -> Bools:
    """Mark the kinds of run that are frequent, and whose two overlapping parts often occur together."""
    runs = candidates.runs[length - 1]
    counts = seen.of(runs.keys)
    frequent = counts >= _LEAST_REVIEWS[length - 1]
    if length == 1:
        return frequent
    parts = candidates.runs[length - 2]
    example = np.empty(len(runs.keys), dtype=np.int64)
    example[runs.kind] = runs.first
    left = np.searchsorted(parts.first, example)
    part_counts = seen.of(parts.keys)
    geometric_mean = np.sqrt(part_counts[parts.kind[left]] * part_counts[parts.kind[left + 1]])
    return frequent & (counts >= _LEAST_ASSOCIATION[length - 1] * geometric_mean)


def _spellings(candidates: Candidates, length: int, chosen: Bools) -> dict[int, str]:
    """Return the commonest spelling of each chosen kind of run, by its key."""
    runs = candidates.runs[length - 1]
    hits = chosen[runs.kind]
    places = count_matrix(runs.kind[hits], runs.first[hits], (len(runs.keys), len(candidates.position)))
    kinds = np.repeat(np.arange(len(runs.keys)), np.diff(places.indptr))
    sampled = np.arange(places.nnz) - places.indptr[kinds] < _SPELLINGS_SAMPLED
    kinds, firsts = kinds[sampled], places.indices[sampled]
    _, examples, uses = np.unique(candidates.spelling_keys(firsts, length), return_index=True, return_counts=True)
    ranked = examples[np.lexsort((examples, -uses))]
    commonest = ranked[np.unique(kinds[ranked], return_index=True)[1]]
    return {int(runs.keys[kinds[at]]): candidates.spelling(firsts[at], length) for at in commonest}
