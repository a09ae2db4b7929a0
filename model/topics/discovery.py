"""Find a market's problems in a sample of its passages, and new ones where its words have changed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.sparse.linalg import lsqr
from scipy.special import expit

from model.arrays import Bools, Floats, Ints
from model.settings import FINDER, PROBLEMS, SAMPLE, SUDDEN
from model.text.words import Role
from model.topics.finder import Group, Sample, coherence, find_groups
from model.topics.labeller import are_requests, is_trouble, may_report, reports
from model.topics.rules import Rule, Rules
from model.topics.space import Space
from model.topics.statements import Name, name_problems
from model.topics.sudden import Sudden
from model.verdicts import Verdict


class Problem(NamedTuple):
    rules: list[list[str]]
    passages: Ints
    names: Sequence[Name] = ()  # the best first
    is_request: bool = False
    known: int | None = None  # the known problem that these rules widen


class _Drawn(NamedTuple):
    passages: Ints
    meanings: Floats
    faults: Floats

    @classmethod
    def of(cls, space: Space, passages: Ints) -> Self:
        return cls(passages, meanings := space.meanings(passages), space.faults(passages, meanings))

    def plus(self, other: Self) -> Self:
        passages, faults = np.append(self.passages, other.passages), np.append(self.faults, other.faults)
        return type(self)(passages, np.vstack([self.meanings, other.meanings]), faults)


def _draw_trouble(space: Space, verdicts: Ints) -> _Drawn:
    """Most complaints vent or tell a story. So a first sample shows which words foretell a fault, for a second."""
    left = may_report(space.corpus, verdicts)
    first = _Drawn.of(space, space.draw(left, SAMPLE.trouble))
    left[first.passages] = False
    if left.sum() > SAMPLE.likely_faults:
        words = space.weighed_terms
        foretold = words @ lsqr(words[first.passages], first.faults - first.faults.mean(), damp=0.7)[0]
        is_short = space.lengths <= SAMPLE.longest_passage
        enough = np.sort((foretold - 9 * ~is_short)[left])[-SAMPLE.likely_faults]
        left &= foretold >= min(enough, 0.1 - first.faults.mean())
    return first.plus(_Drawn.of(space, space.draw(left, SAMPLE.likely_faults)))


def find_problems(space: Space, verdicts: Ints, known: Sequence[Sequence[Rule]] = ()) -> list[Problem]:
    """Return new problems, and wider rules for known ones that miss much of their kind."""
    if len((drawn := _draw_trouble(space, verdicts)).passages) < PROBLEMS.least_reviews:
        return []
    side = (verdicts == Verdict.COMPLAINT) - 1.0 * (verdicts == Verdict.PRAISE)
    blame = lsqr(space.weighed_terms, side - side.mean(), damp=1, iter_lim=30)[0].clip(0, 1)
    sample, columns = _sample(space, verdicts, drawn, np.ones(len(drawn.passages), dtype=bool), PROBLEMS.stress + blame)

    # "Driver" and "food" stand in every kind of complaint. A rule needs a term that blames, or that tells more.
    among, held = may_report(space.corpus, verdicts), space.terms.held[:, columns]
    is_plain = among & (verdicts == Verdict.NEUTRAL)
    uses, plain = held.T @ among / among.sum(), held.T @ is_plain / max(is_plain.sum(), 1)
    blames = (blame[columns] >= PROBLEMS.least_blame) & (plain <= PROBLEMS.most_plain * uses)
    is_rare, alike = uses < PROBLEMS.rare, coherence(sample, csr_array(sample.held.T))
    alone = sample.alone & (blames | is_rare | (alike >= PROBLEMS.coherence_alone))
    leads = sample.leads & (blames | (~is_rare & (alike >= PROBLEMS.coherence_to_lead)))

    old = csr_array(Rules(known).find(space.corpus.candidates)[drawn.passages].T.sign())
    groups = find_groups(sample._replace(alone=alone, leads=leads), FINDER, old, PROBLEMS.most)
    enough = (1 + PROBLEMS.least_widening) * old.sum(axis=1)
    groups = [each for each in groups if each.known is None or each.members.sum() > enough[each.known]]
    return _described(space, verdicts, drawn, groups, columns)


def find_new_problems(space: Space, verdicts: Ints, sudden: Sudden) -> Iterator[Problem]:
    """Look among the passages that hold the sudden terms, against some of the others. Each rule needs such a term."""
    among, held = may_report(space.corpus, verdicts), space.terms.held
    is_new = among & sudden.reviews[space.corpus.tokens.review_of_passage] & (held[:, sudden.terms].sum(axis=1) > 0)
    if (held[:, sudden.leaders].T @ is_new).max() < PROBLEMS.least_reviews:
        return
    new, usual = space.draw(is_new, SUDDEN.passages), space.draw(among & ~is_new, SUDDEN.passages)
    drawn = _Drawn.of(space, np.append(new, usual))
    sample, columns = _sample(space, verdicts, drawn, np.arange(len(drawn.passages)) >= len(new), np.ones(1))
    settings = FINDER._replace(longest_rule=1, most_breadth=0, reach=SUDDEN.reach, least_gain=0, neighbourhoods=0)
    sample = sample._replace(alone=np.isin(columns, sudden.terms))
    groups = find_groups(sample, settings, csr_array((0, len(drawn.passages))), PROBLEMS.most)
    led = [each for each in groups if np.isin(columns[np.concatenate(each.rules)], sudden.leaders).any()]
    yield from _described(space, verdicts, drawn, led, columns)


def _sample(space: Space, verdicts: Ints, drawn: _Drawn, is_usual: Bools, stress: Floats) -> tuple[Sample, Ints]:
    """Return also the columns of its terms, among the space's."""
    held = space.terms.held[drawn.passages]
    columns = np.flatnonzero((held.sum(axis=0) > 1) & (space.roles != Role.FUNCTION) & ~space.is_venting)
    faults = drawn.faults + PROBLEMS.verdict_weight * (is_trouble(verdicts[drawn.passages]) - 0.8)
    vectors = space.centred(drawn.passages, drawn.meanings, is_usual, stress)
    is_key = space.is_key[columns]
    return Sample(vectors, csc_array(held[:, columns]), is_key, is_key, faults, expit(5 * faults)), columns


def _described(space: Space, verdicts: Ints, drawn: _Drawn, groups: Sequence[Group], columns: Ints) -> list[Problem]:
    """Leave out a new one that has too few reviews, or no passage that states a fault."""
    if not groups:
        return []
    rules = [[[space.terms.name(columns[at]) for at in rule] for rule in group.rules] for group in groups]
    centres = np.array([drawn.meanings[group.members].mean(axis=0) for group in groups])
    names = name_problems(space, verdicts, rules, centres)
    new = [at for at, group in enumerate(groups) if group.known is None and names[at]]
    for head, twin in _named_alike(space, [names[at][0].text for at in new]):
        rules[new[head]] += [rule for rule in rules[new[twin]] if rule not in rules[new[head]]]
        names[new[twin]] = []
    members, found = reports(space.corpus, verdicts, Rules(rules)).T.tocsr().sign(), []
    requests = are_requests(members, verdicts).tolist()
    for at, passages in enumerate(np.split(members.indices, members.indptr[1:-1])):
        is_common = len(np.unique(space.corpus.tokens.review_of_passage[passages])) >= PROBLEMS.least_reviews
        if groups[at].known is not None or (is_common and names[at]):
            found.append(Problem(rules[at], passages, names[at], requests[at], groups[at].known))
    return found


def _named_alike(space: Space, names: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Names show twins that their blurred passages do not. Yield pairs of a first and a later one, with no chains."""
    heads = list[int]()
    cosines = (meanings := space.encode(names)) @ meanings.T if space.encode and names else np.eye(len(names))
    for at, own in enumerate(cosines):
        if heads and own[heads].max() >= PROBLEMS.same_name:
            yield heads[own[heads].argmax()], at
        else:
            heads.append(at)
