"""Join the groups of passages that state one problem in different words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from model.arrays import Floats, Ints, unit
from model.settings import PROBLEMS
from model.topics.concepts import Concepts
from model.topics.kinds import Kind
from model.topics.statements import Name


@dataclass
class Group:
    patterns: list[int]
    passages: Ints
    weight: float  # of each of its passages, in its priority
    is_cluster: bool = False
    known: int | None = None  # its place among the known problems
    names: Sequence[Name] = ()


def join_twins(concepts: Concepts, groups: Sequence[Group]) -> list[Group]:
    """Each joins the closest of those before it, if their statements are close enough. A known one never does."""
    if not groups:
        return []
    meanings = concepts.space.encode([name.text for group in groups for name in group.names])
    meanings = unit(meanings - meanings.sum(axis=0) / (len(meanings) + PROBLEMS.uncentred))
    by_group = np.split(meanings, np.cumsum([len(group.names) for group in groups])[:-1])
    own, least = unit(np.array([each.sum(axis=0) for each in by_group])), _least_cosines(concepts, groups)
    heads, centres = list[int](), own * [[len(group.passages)] for group in groups]
    for at, group in enumerate(groups):
        margins = unit(centres[heads]) @ own[at] - least[at, heads]
        if group.known is None and margins.max(initial=-1) >= 0:
            head = groups[place := heads[margins.argmax()]]
            head.patterns, head.passages = head.patterns + group.patterns, np.union1d(head.passages, group.passages)
            centres[place] += centres[at]
        else:
            group.names = _typical_first(group.names, by_group[at] @ own[at])
            heads.append(at)
    return [groups[at] for at in heads]


def _least_cosines(concepts: Concepts, groups: Sequence[Group]) -> Floats:
    """Say how alike each two groups' statements must be."""
    is_cluster = np.array([group.is_cluster for group in groups])
    leading = np.array([group.patterns[0] if group.patterns and not group.is_cluster else -1 for group in groups])
    first, second = concepts.first[leading], concepts.second[leading]
    words = unit(concepts.vectors[first] + concepts.vectors[second]) * (leading >= 0)[:, None]
    cosines = words @ words.T
    spoken = concepts.space.corpus.codes[[group.names[0].review for group in groups]]
    is_one_language = spoken == spoken[:, None]
    least = np.where(is_one_language, PROBLEMS.twins[not concepts.space.is_english], PROBLEMS.across_languages)
    least -= PROBLEMS.words_weight * (cosines - PROBLEMS.words_from).clip(min=0)
    # The encoder has told clusters apart already, and a bare subject's few statements say little of its other passages.
    is_bare = (leading >= 0) & (first == second) & (concepts.kinds[first] > Kind.FLAW)
    is_doubtful = (is_bare | is_bare[:, None]) & (cosines < PROBLEMS.subject_cosine)
    least += PROBLEMS.margin * (is_doubtful | (is_cluster & is_cluster[:, None] & is_one_language))
    # "Pre existing" is "preexisting", whatever is said of it.
    one, other = (np.array(list(map(concepts.space.terms.name, concepts.heads[each]))) for each in (first, second))
    is_compound = ((one + other)[:, None] == one) | ((other + one)[:, None] == one)
    is_compound &= (first == second) & (leading >= 0) & (leading >= 0)[:, None]
    return np.where(is_compound | is_compound.T, -1, least)


def _typical_first(names: Sequence[Name], cosines: Floats) -> list[Name]:
    scores = np.array([name.score for name in names]) + PROBLEMS.typical_weight * cosines
    return [names[at] for at in np.argsort(-scores, kind="stable")]
