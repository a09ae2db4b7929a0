"""Find a market's problems.

1. Patterns of words are proposed, and in a small market clusters too. The weightiest take their passages first.
2. Each gets a few short statements from its passages.
3. Those whose statements mean the same are joined, and the most typical statement is the name.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Ints
from model.settings import PROBLEMS
from model.topics.clusters import propose_clusters
from model.topics.concepts import Concepts, repeats
from model.topics.kinds import Kind
from model.topics.labeller import are_requests, may_report, reports
from model.topics.patterns import propose_patterns
from model.topics.rules import Rule, Rules
from model.topics.space import Space
from model.topics.statements import Name, find_statements
from model.topics.sudden import Sudden
from model.topics.twins import Group, join_twins
from model.verdicts import Verdict

_VENTING = [
    *("Do not use this company", "Do not buy this", "Save your money", "It is a scam", "Terrible customer service"),
    *("They are thieves who steal your money", "They do not care about their customers", "I will take them to court"),
    *("I deleted the app", "I closed my account", "I will never come back", "I am switching to another company"),
    *("Avoid this company", "Please fix it quickly", "What on earth is this", "What am I supposed to do"),
    *("It was not a big deal", "It did not bother us"),
]


class Problem(NamedTuple):
    rules: list[list[str]]
    passages: Ints
    names: Sequence[Name] = ()  # the best first
    is_request: bool = False
    known: int | None = None  # the known problem that these rules widen
    is_broad: bool = False  # it is a subject with several faults
    sudden: Sudden | None = None  # the new terms that brought it up


def find_problems(
    space: Space, verdicts: Ints, known: Sequence[Sequence[Rule]] = (), most: int = PROBLEMS.most
) -> list[Problem]:
    """Return new problems, the weightiest first, and wider rules for known ones that miss much of their kind."""
    among = may_report(space.corpus, verdicts)
    if not repeats(space, among):
        return []
    concepts = Concepts(space, among)
    old = [Group([], own, 1, known=at) for at, own in enumerate(_rows(reports(space.corpus, verdicts, Rules(known))))]
    proposed = [*propose_patterns(concepts, among, verdicts), *propose_clusters(concepts, among)]
    if not (new := _take_turns(old, proposed, len(among), PROBLEMS.most_tried)):
        return []
    sizes, rules = [len(each.passages) for each in old], [*known, *concepts.rules([each.patterns for each in new])]
    for group, names in zip(old + new, find_statements(concepts, verdicts, rules), strict=True):
        group.names = names
    new = [each for each in new if each.names and not _is_a_fact(space, verdicts, each)]
    named = [each for each in old if each.names] + _not_venting(space, new)
    new = [each for each in join_twins(concepts, named) if each.known is None]
    groups = [each for each, size in zip(old, sizes, strict=True) if len(each.passages) > PROBLEMS.widening * size]
    groups += _take_turns(old, new, len(among), most)
    found = zip(concepts.rules([each.patterns for each in groups]), groups, strict=True)
    problems = [
        Problem(rules, each.passages, each.names, known=each.known, is_broad=_is_broad(concepts, each))
        for rules, each in found
    ]
    return described(space, verdicts, problems)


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


def _take_turns(old: Sequence[Group], new: Sequence[Group], passages: int, most: int) -> list[Group]:
    """Return the weightiest new groups. Pass over one that adds little to those before it."""
    kept, held = list[Group](), np.zeros((passages, len(old) + max(most, 0)), dtype=bool)
    sizes, weights = np.zeros((2, held.shape[1]))
    for group in (*old, *sorted(new, key=lambda each: -each.weight * len(each.passages))):
        if len(kept) == len(sizes):
            break
        own, size = held[group.passages], len(group.passages)
        is_twin = not group.is_cluster and (2 * own.sum(axis=0) >= PROBLEMS.overlap * (size + sizes)).any()
        # "Exam fee" says more than "fee", and may stand beside it.
        own[:, (size < PROBLEMS.narrower * sizes) & (weights < PROBLEMS.likelier * group.weight)] = False
        if group.known is not None or not (is_twin or own.any(axis=1).mean() >= PROBLEMS.taken[group.is_cluster]):
            held[group.passages, len(kept)], sizes[len(kept)], weights[len(kept)] = True, size, group.weight
            kept.append(group)
    return kept[len(old) :]


def _is_broad(concepts: Concepts, group: Group) -> bool:
    first, second = concepts.first[group.patterns[0]], concepts.second[group.patterns[0]]
    return bool(first == second) and has_many_faults(concepts, concepts.heads[first], group.passages)


def has_many_faults(concepts: Concepts, term: int, passages: Ints) -> bool:
    """Say whether a term is a mere subject in these passages. A negated one is a fault itself."""
    shares = concepts.held[passages].mean(axis=0)[concepts.kinds <= Kind.FLAW]
    return bool(not concepts.space.terms.is_negated[term] and shares.max(initial=0) < PROBLEMS.one_fault)


def _is_a_fact(space: Space, verdicts: Ints, group: Group) -> bool:
    """Most of its statements name nothing wrong, and its reviews are rated far above those of the usual complaint."""
    if (
        not space.is_english or np.mean([name.is_a_fact for name in group.names]) <= 0.5
    ):  # elsewhere few faults are known
        return False
    values = space.corpus.values[space.corpus.tokens.review_of_passage]
    own, usual = (each[~np.isnan(each)] for each in (values[group.passages], values[verdicts == Verdict.COMPLAINT]))
    return bool(len(own) and len(usual) and own.mean() - usual.mean() > PROBLEMS.mild * usual.std())


def _not_venting(space: Space, groups: list[Group]) -> list[Group]:
    """Some words are of a fault's kind, and yet only vent, threaten or shrug. It takes the encoder to tell."""
    if not (space.encoder and groups):
        return groups
    cosines = space.encoder([name.text for each in groups for name in each.names]) @ space.encoder(_VENTING).T
    by_group = np.split(cosines.max(axis=1), np.cumsum([len(each.names) for each in groups])[:-1])
    return [group for group, own in zip(groups, by_group, strict=True) if own.mean() < PROBLEMS.venting]
