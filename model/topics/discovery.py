"""Find a market's problems.

1. Patterns of words are proposed, and in a small market clusters too. The weightiest take their passages first.
2. Each gets a few short statements from its passages.
3. Those whose statements mean the same are joined, and the most typical statement is the name.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints, unit
from model.settings import PROBLEMS
from model.text.keys import count_matrix
from model.topics.clusters import propose_clusters
from model.topics.concepts import Concepts, repeats
from model.topics.kinds import Kind
from model.topics.labeller import are_requests, may_report, reports
from model.topics.patterns import Proposal, propose_patterns
from model.topics.rules import Rule, Rules
from model.topics.space import Space
from model.topics.statements import Name, find_statements


class Problem(NamedTuple):
    rules: list[list[str]]
    passages: Ints
    names: Sequence[Name] = ()  # the best first
    is_request: bool = False
    known: int | None = None  # the known problem that these rules widen


@dataclass
class _Group:
    patterns: list[int]
    passages: Ints
    weight: float
    is_cluster: bool = False
    known: int | None = None
    names: Sequence[Name] = ()


def find_problems(space: Space, verdicts: Ints, known: Sequence[Sequence[Rule]] = ()) -> list[Problem]:
    """Return new problems, the weightiest first, and wider rules for known ones that miss much of their kind."""
    among = may_report(space.corpus, verdicts)
    if not repeats(space, among):
        return []
    concepts = Concepts(space, among)
    old = [_Group([], own, 1, known=at) for at, own in enumerate(_rows(reports(space.corpus, verdicts, Rules(known))))]
    new = list(
        _take_turns(
            concepts, [*propose_patterns(concepts, verdicts), *propose_clusters(concepts, among, verdicts)], old
        )
    )
    if not new:
        return []
    sizes, rules = [len(each.passages) for each in old], [*known, *concepts.rules([each.patterns for each in new])]
    for group, names in zip(old + new, find_statements(concepts, verdicts, rules), strict=True):
        group.names = names
    groups = _join_twins(concepts, [each for each in old + new if each.names])
    _widen(concepts, groups)
    groups = _outermost([*(each for each in old if not each.names), *groups], len(among))
    groups.sort(key=lambda each: -each.weight * len(each.passages) ** PROBLEMS.size_power)
    groups = [
        each
        for each in groups[: PROBLEMS.most]
        if each.known is None or len(each.passages) > (1 + PROBLEMS.least_widening) * sizes[each.known]
    ]
    found = zip(concepts.rules([each.patterns for each in groups]), groups, strict=True)
    return described(
        space, verdicts, [Problem(rules, each.passages, each.names, known=each.known) for rules, each in found]
    )


def described(space: Space, verdicts: Ints, problems: Sequence[Problem]) -> list[Problem]:
    """Fill in what their rules find. Leave out a new one that has too few reviews, or no statement."""
    members, found = reports(space.corpus, verdicts, Rules([each.rules for each in problems])), []
    requests = are_requests(csr_array(members.T.sign()), verdicts).tolist()
    for problem, passages, is_request in zip(problems, _rows(members), requests, strict=True):
        is_common = len(np.unique(space.corpus.tokens.review_of_passage[passages])) >= PROBLEMS.least_reviews
        if problem.known is not None or (is_common and problem.names):
            found.append(problem._replace(passages=passages, is_request=is_request))
    return found


def _rows(members: csr_array) -> list[Ints]:
    """Return the passages of each column."""
    by_column = members.tocsc()
    return np.split(by_column.indices, by_column.indptr[1:])[:-1]


def _take_turns(concepts: Concepts, proposals: Sequence[Proposal], old: Sequence[_Group]) -> Iterator[_Group]:
    """Pass over those whose passages are mostly taken."""
    is_taken: Bools = np.zeros(concepts.members.shape[1], dtype=bool)
    for group in old:
        is_taken[group.passages] = True
    passages, left = [concepts.passages_of(each.patterns) for each in proposals], PROBLEMS.most_tried
    for at in sorted(range(len(proposals)), key=lambda at: -proposals[at].weight * len(passages[at])):
        if left and is_taken[passages[at]].mean() < 1 - proposals[at].room:
            is_taken[passages[at]], left = True, left - 1
            yield _Group(list(proposals[at].patterns), passages[at], proposals[at].weight, proposals[at].is_cluster)


def _join_twins(concepts: Concepts, groups: Sequence[_Group]) -> list[_Group]:
    """Each joins the closest of those before it, if that is close enough. A known one never does."""
    if not groups:
        return []
    space = concepts.space
    meanings = space.encode([name.text for group in groups for name in group.names])
    meanings = unit(meanings - meanings.sum(axis=0) / (len(meanings) + PROBLEMS.uncentred))
    by_group = np.split(meanings, np.cumsum([len(group.names) for group in groups])[:-1])
    own = unit(np.array([each.sum(axis=0) for each in by_group]))
    is_cluster = np.array([group.is_cluster for group in groups])
    margin = -PROBLEMS.restating_weight * _restating(concepts, groups)
    least = PROBLEMS.twins[not space.is_english] + np.where(
        is_cluster & is_cluster[:, None], PROBLEMS.cluster_margin, margin
    )
    least[_name_like_faults(concepts, groups)] = PROBLEMS.like_twins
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


def _restating(concepts: Concepts, groups: Sequence[_Group]) -> Floats:
    """Say how far each two share their fault and their reviews, as when a text repeats its title in other words."""
    tokens, sizes = concepts.space.corpus.tokens, [len(group.passages) for group in groups]
    rows, passages = np.arange(len(groups)).repeat(sizes), np.concatenate([group.passages for group in groups])
    held = count_matrix(rows, passages, (len(groups), tokens.passages)) @ concepts.held
    faults = unit(held[:, concepts.kinds <= Kind.FLAW].toarray())
    reviews = count_matrix(rows, tokens.review_of_passage[passages], (len(groups), tokens.reviews)).sign()
    shared = (reviews @ reviews.T).toarray()
    return np.asarray(faults @ faults.T * shared / (np.minimum(shared.diagonal(), shared.diagonal()[:, None]) + 2))


def _name_like_faults(concepts: Concepts, groups: Sequence[_Group]) -> Bools:
    """Mark the pairs that are each led by one word, such as "buggy" and "glitch", whose sentences may differ more."""
    leading = [group.patterns[0] if group.patterns else -1 for group in groups]
    first, second = concepts.first[leading], concepts.second[leading]
    is_fault = (np.array(leading) >= 0) & (first == second) & (concepts.kinds[first] == Kind.FAULT)
    is_fault &= ~concepts.space.terms.is_negated[concepts.heads[first]]
    vectors = concepts.vectors[first] * is_fault[:, None]
    return np.asarray(vectors @ vectors.T >= PROBLEMS.like_faults[not concepts.space.is_english])


def _typical_first(names: Sequence[Name], cosines: Floats) -> list[Name]:
    scores = np.array([name.score for name in names]) + PROBLEMS.typical_weight * cosines
    return [names[at] for at in np.argsort(-scores, kind="stable")]


def _widen(concepts: Concepts, groups: Sequence[_Group]) -> None:
    """Where a flaw is nearly always that of one problem, as "denied" is of claims, its subject goes without saying."""
    holders = dict[int, list[_Group]]()
    for group in groups:
        for concept in {*concepts.first[group.patterns].tolist(), *concepts.second[group.patterns].tolist()}:
            holders.setdefault(concept, []).append(group)
    for concept in (each for each in sorted(holders) if concepts.kinds[each] == Kind.FLAW):
        passages = concepts.passages_of([single := concepts.single(concept)])
        held = np.array([np.isin(passages, each.passages) for each in holders[concept]])
        own, group = held[best := held.sum(axis=1).argmax()], holders[concept][best]
        if own.mean() >= PROBLEMS.flaw_share and (held.any(axis=0) & ~own).mean() <= PROBLEMS.others_share:
            others = [at for at in group.patterns if concept not in (concepts.first[at], concepts.second[at])]
            group.patterns, group.passages = [single, *others], np.union1d(group.passages, passages)


def _outermost(groups: Sequence[_Group], passages: int) -> list[_Group]:
    """Leave out each new one that lies mostly within a larger or a known one."""
    kept, held = list[_Group](), np.zeros((len(groups), passages), dtype=bool)
    for group in sorted(groups, key=lambda each: (each.known is None, -len(each.passages))):
        within = held[: len(kept), group.passages].sum(axis=1).max(initial=0)
        if group.known is not None or within < PROBLEMS.nested * len(group.passages):
            held[len(kept), group.passages] = True
            kept.append(group)
    return kept
