"""Terms that some reviews use more than earlier ones did. No vocabulary is needed, so new words show too."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Floats, Ints
from model.significance import share_z
from model.text.keys import count_matrix, find
from model.text.terms import find_candidates
from model.text.tokens import Tokens

_MANY_REVIEWS = 50  # among more, a term needs three reviews rather than two
_SPELLINGS_SAMPLED = 30
_SAME_THING = 0.7  # the share of a term's reviews that a term with one of its words already covers
_SHORT_PASSAGE, _LONG_PASSAGE = 7, 40  # tokens


class RisingTerm(NamedTuple):
    column: int  # in the later reviews' Usage
    word: str
    z: float
    reviews: float
    reviews_before: float


class Usage:
    """Which reviews and passages use which words, negated words and phrases."""

    def __init__(self, tokens: Tokens) -> None:
        self._found = found = find_candidates(tokens)
        self.reviews = tokens.reviews
        self._first = np.concatenate([runs.first for runs in found.runs])  # these have an entry per use
        self._length = np.repeat(np.arange(len(found.runs)) + 1, [len(runs.first) for runs in found.runs])
        self._keys, self._column = np.unique(
            np.concatenate([runs.keys[runs.kind] for runs in found.runs]), return_inverse=True
        )
        self._passage = found.passage[self._first]
        owners = found.tokens.review_of_passage[self._passage]
        self._presence: csr_array = count_matrix(self._column, owners, (len(self._keys), self.reviews)).sign()

    def rising_since(
        self, before: "Usage", weights: tuple[Floats, Floats], least_z: float, most: int
    ) -> list[RisingTerm]:
        """Rank terms by the evidence that more reviews use them. `weights` count each review, before and now."""
        if not (before.reviews and self.reviews):
            return []
        now = self._presence @ weights[1]
        earlier = np.append(before._presence @ weights[0], 0)[find(before._keys, self._keys)]
        z = share_z(earlier, before.reviews, now, self.reviews)
        risen = np.flatnonzero(
            (z >= least_z) & (self._presence @ (weights[1] > 0) >= 2 + (self.reviews > _MANY_REVIEWS))
        )
        lengths = np.empty(len(self._keys), dtype=np.int64)
        lengths[self._column] = self._length
        chosen: list[RisingTerm] = []
        for column in risen[np.lexsort((lengths[risen], -z[risen].round(6)))][: 10 * most].tolist():
            term = RisingTerm(
                column, self._spelling(column), float(z[column]), float(now[column]), float(earlier[column])
            )
            # "ice cream" stands for "ice", but a word that is new stands by itself.
            parts = [other for other in chosen if term.reviews_before and self._is_within(other, term)]
            if parts:
                chosen = [term if other is parts[0] else other for other in chosen if other not in parts[1:]]
            elif not any(self._repeats(term, other) for other in chosen):
                chosen.append(term)
        return chosen[:most]

    def best_passages(self, terms: Sequence[RisingTerm], weights: Floats, most: int) -> list[tuple[int, int]]:
        """Return (review, passage within it) for readable passages that hold the terms, from different reviews."""
        tokens = self._found.tokens
        owner = tokens.review_of_passage
        scores = self._scores(terms)
        lengths = np.bincount(tokens.passage, minlength=len(owner)).clip(min=1)
        scores *= weights[owner] * np.minimum(1, np.minimum(lengths / _SHORT_PASSAGE, _LONG_PASSAGE / lengths)) ** 2
        ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
        best = ranked[np.sort(np.unique(owner[ranked], return_index=True)[1])][:most]
        return [(int(owner[at]), int(at - tokens.first_passage[owner[at]])) for at in best]

    def held(self, terms: Sequence[RisingTerm]) -> dict[tuple[int, int], float]:
        """Return, by review and passage within it, the summed z of the terms that stand there."""
        tokens, scores = self._found.tokens, self._scores(terms)
        at = np.flatnonzero(scores)
        owner = tokens.review_of_passage[at]
        places = zip(owner.tolist(), (at - tokens.first_passage[owner]).tolist(), strict=True)
        return dict(zip(places, scores[at].tolist(), strict=True))

    def _scores(self, terms: Sequence[RisingTerm]) -> Floats:
        scores = np.zeros(self._found.tokens.passages)
        for term in terms:
            scores[self._passage[self._column == term.column]] += term.z
        return scores

    def _spelling(self, column: int) -> str:
        uses = np.flatnonzero(self._column == column)[:_SPELLINGS_SAMPLED]
        return Counter(self._found.as_written(self._first[at], self._length[at]) for at in uses).most_common(1)[0][0]

    def _is_within(self, term: RisingTerm, phrase: RisingTerm) -> bool:
        return set(term.word.split()) < set(phrase.word.split()) and self._repeats(term, phrase)

    def _repeats(self, term: RisingTerm, other: RisingTerm) -> bool:
        if set(term.word.split()).isdisjoint(other.word.split()):
            return False
        ours, theirs = self._review_rows(term.column), self._review_rows(other.column)
        return len(np.intersect1d(ours, theirs)) >= _SAME_THING * len(ours)

    def _review_rows(self, column: int) -> Ints:
        return self._presence.indices[self._presence.indptr[column] : self._presence.indptr[column + 1]]
