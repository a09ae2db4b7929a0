"""Find what a market's reviews are about: each subject is an anchor term, and the terms that are used like it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from model.arrays import Bools
from model.topics.keywords import Related
from model.topics.naming import Namer
from model.topics.terms import SubjectTerms

_MOST_CUES = 40
_COMMON = 0.02  # of the reviews
_SAME = 0.58  # the cosine of twins
# A twin shares so many of its own reviews with a subject, or of the subject's, and so far beyond chance.
_MOSTLY, _WHOLLY, _LEAST_ODDS_RATIO = 0.6, 0.8, 4


class Subjects(NamedTuple):
    cues: list[list[str]]  # each subject's, its anchor first
    names: list[str]
    related: Related


def find_subjects(
    terms: SubjectTerms,
    count: int | None,
    kept: Sequence[Sequence[str]] = (),
    apart: Sequence[Sequence[str]] = (),
) -> Subjects:
    """Without a `count`, the amount of text decides. There are fewer where more would be twins.

    The cues of `kept` topics are taken, and so are those of topics `apart`, which nothing joins.
    """
    names, groups = np.array(terms.names), _Groups(terms)
    groups.free &= ~np.isin(names, [cue for cues in apart for cue in cues])
    for cues in kept:
        groups.add(np.flatnonzero(np.isin(names, cues)).tolist())
    groups.fill(count or int(np.clip(round(terms.words ** (1 / 3) / 1.75), 5, 60)))
    cues = [
        names[members[: _MOST_CUES * len(terms.corpus.languages)]].tolist() for members in groups.members[len(kept) :]
    ]
    namer = Namer(terms.corpus, terms.as_noun, {terms.names[members[0]] for members in groups.members if members})
    titles = [namer.name(*terms.for_a_name(members)) for members in groups.members[len(kept) :]]
    return Subjects(cues, titles, terms.related())


class _Groups:
    def __init__(self, terms: SubjectTerms) -> None:
        self._terms, self.free = terms, terms.is_specific.copy()
        self.members: list[list[int]] = []
        self._reviews = np.zeros((0, terms.reviews.shape[0]), dtype=bool)  # [groups, D]

    def add(self, members: list[int]) -> int:
        self.members.append(members)
        self.free[members] = False
        self._reviews = np.vstack([self._reviews, self._terms.reviews_with(members)])
        return len(self.members) - 1

    def best(self, among: Bools) -> list[int]:
        """Return the best free term, with those like it."""
        merit = self._terms.merit * (self.free & among)
        return self._terms.like(int(merit.argmax()), self.free) if merit.any() else []

    def fill(self, wanted: int) -> None:
        """A twin joins the group that it repeats, and a rare word by itself is passed over."""
        given = len(self.members)
        while members := self.best(self.free):
            self.free[members] = False
            if self._join(members, _MOSTLY):
                continue
            if len(self.members) >= wanted:
                break
            is_rare = len(members) == 1 and self._terms.reviews_with(members).mean() < _COMMON
            if not is_rare and not self._terms.is_untranslated(members):
                self.add(members)
        # Two that were apart may have grown into twins.
        grown, self.members, self._reviews = self.members[given:], self.members[:given], self._reviews[:given]
        for members in grown:
            if not self._join(members, _WHOLLY) and not self._terms.is_untranslated(members):
                self.add(members)

    def _join(self, members: list[int], least: float) -> bool:
        reviews = self._terms.reviews_with(members)
        if (twin := self._twin(members, reviews, least)) is not None:
            self.members[twin] += members
            self._reviews[twin] |= reviews
        return twin is not None

    def _twin(self, members: list[int], reviews: Bools, least: float) -> int | None:
        within, sizes = self._reviews[:, reviews].mean(axis=1), self._reviews.mean(axis=1)
        outside = (sizes - within * reviews.mean()) / max(1 - reviews.mean(), 1e-9)
        is_linked = within * (1 - outside) >= _LEAST_ODDS_RATIO * (1 - within) * outside
        is_twin = is_linked & ((within >= least) | (within * reviews.mean() >= _WHOLLY * sizes))
        if is_twin.any():
            return int((within * is_twin).argmax())
        likeness = np.array([self._terms.likeness(members, others) for others in self.members])
        return int(likeness.argmax()) if likeness.max(initial=0) >= _SAME else None
