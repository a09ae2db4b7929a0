"""Group passages by what they mean, and describe each group by its words.

1. A seed is a term, or two, whose passages are alike.
2. The passages near a seed's are its aim. Rules are chosen to match that aim, so that words alone can label the rest.
3. Of all those groups, the ones are kept that together bring the passages closest to a group's centre.
4. Twins are joined.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array, triu, vstack
from scipy.special import expit

from model.arrays import Bools, Floats, Ints, starts_a_run
from model.settings import FinderSettings
from model.text.keys import count_matrix

_SUBJECT = 0.9  # of a group's F1
_NEIGHBOURS = 20
_ALWAYS = 0.9  # of a term's passages: if another is in so many, the pair says no more than the term
_PAIR_LIFT, _PHRASE_LIFT = 1.5, 8  # times as often as by chance
_TERMS_TRIED = 24
_SHARPNESS = 16  # of the edge of a seed's aim
_MOST_FAULT = 0.6  # beyond it, a passage is no surer to name a fault
_MISFIT_COST, _BREADTH_COST = 0.5, 2.5
_ONE_WORDING = 0.9  # the coherence of a group that only repeats a sentence
_MOSTLY = 0.7  # of a twin's passages

Columns = tuple[int, ...]  # a rule, as columns of the sample's terms


class Sample(NamedTuple):
    """N passages, and T terms."""

    vectors: Floats  # [N, W] of unit length, around the market's centre
    held: csc_array  # [N, T]
    alone: Bools  # [T] a term that may be a rule by itself, or in a set phrase
    leads: Bools  # [T] and one that may be a rule with any other
    faults: Floats  # [N] from about -1, for venting or narrative, to 1, for something that a team could fix
    weights: Floats  # [N] how much it matters that each is explained


class Group(NamedTuple):
    rules: list[Columns]  # the most telling first
    members: Bools  # [N]
    known: int | None = None  # the known group that it widens


class _Measures:
    """Of groups, given as [groups, N]."""

    def __init__(self, sample: Sample, members: csr_array) -> None:
        self.sizes, self.sums = members.sum(axis=1), members @ sample.vectors
        pairs = (self.sizes * (self.sizes - 1)).clip(min=1)
        self.coherence = ((np.square(self.sums).sum(axis=1) - self.sizes) / pairs).clip(min=1e-3)  # a mean cosine
        self._faults, self._breadth = members @ sample.faults / self.sizes.clip(min=1), self.sizes / members.shape[1]
        self._sample, self._members = sample, members

    def merit(self, settings: FinderSettings) -> Floats:
        """What many passages share in a loose way, as "the driver", is a subject and no one problem."""
        fault = settings.fault_weight * self._faults.clip(max=_MOST_FAULT)
        breadth = (_BREADTH_COST * self._breadth).clip(max=settings.most_breadth)
        merit = self.coherence + fault - breadth - settings.least_merit
        return np.where(self._faults > 0, merit, -1)

    def likeness(self) -> Floats:
        """Return [groups, N]: each passage's mean cosine with the group's other passages."""
        own = self._members.toarray()
        return np.asarray((self.sums @ self._sample.vectors.T - own) / (self.sizes[:, None] - own).clip(min=1))


def find_groups(sample: Sample, settings: FinderSettings, known: csr_array, most: int) -> list[Group]:
    """Return the groups that the `known` ones [K, N] leave room for, the best first.

    A new group must be among the `most` best of all, the known ones included.
    """
    if not sample.alone.any():
        return []
    heads, seeds = _seeds(sample, settings)
    measures, dense = _Measures(sample, seeds), sample.held.T.astype(bool).toarray()
    aims = expit(_SHARPNESS * (measures.likeness() / measures.coherence[:, None] - settings.reach))
    tried = (_describe(sample, dense, head, aim, settings) for head, aim in zip(heads, aims, strict=True))
    described = {frozenset(each.rules): each for each in tried}
    if not (found := [each for each in described.values() if each.members.sum() >= settings.least_passages]):
        return []
    merit = _Measures(sample, _members(found)).merit(settings)
    old = [Group([], members, at) for at, members in enumerate(known.toarray() > 0)]
    groups = old + [group for group, own in zip(found, merit, strict=True) if own >= 0]
    if not (groups := [groups[at] for at in _cover(sample, groups, len(old), settings)]):
        return []
    groups = _join_twins(sample, groups, settings)
    members = _members(groups)
    worth = members @ sample.weights * _Measures(sample, members).coherence
    return [groups[at] for at in np.argsort(-worth, kind="stable")[:most] if groups[at].rules]


def coherence(sample: Sample, members: csr_array) -> Floats:
    return np.asarray(_Measures(sample, members).coherence)


def _members(groups: Sequence[Group]) -> csr_array:
    places = [np.flatnonzero(group.members) for group in groups]
    rows = np.repeat(np.arange(len(groups)), list(map(len, places)))
    return count_matrix(rows, np.concatenate(places), (len(groups), len(groups[0].members)))


def _seeds(sample: Sample, settings: FinderSettings) -> tuple[list[Columns], csr_array]:
    """Return the most promising rules and their passages. Then come neighbourhoods, which may share no word."""
    held, uses = sample.held, sample.held.sum(axis=0)
    pairs = triu(held.T @ held).tocoo()
    (first, second), together = pairs.coords, pairs.data
    is_seed = (together >= settings.least_passages) & _may_be_rules(sample, first, second, together, settings)
    is_seed &= (first == second) | (together < _ALWAYS * np.minimum(uses[first], uses[second]))
    first, second = first[is_seed], second[is_seed]
    measures = _Measures(sample, members := csr_array((held[:, first] * held[:, second]).T))
    promise = (measures.merit(settings) + measures.coherence / 10) * np.sqrt(measures.sizes)
    best = np.argsort(-promise, kind="stable")[: min(settings.most_seeds, np.count_nonzero(promise > 0))]
    heads: list[Columns] = [
        tuple(sorted({*rule})) for rule in zip(first[best].tolist(), second[best].tolist(), strict=True)
    ]

    size, centres = min(_NEIGHBOURS, held.shape[0]), np.flatnonzero(sample.faults > 0)[: settings.neighbourhoods]
    nearest = np.argpartition(-sample.vectors[centres] @ sample.vectors.T, size - 1, axis=1)[:, :size]
    near = count_matrix(np.arange(len(centres)).repeat(size), nearest.ravel(), (len(centres), held.shape[0]))
    return heads + [()] * len(centres), csr_array(vstack([members[best], near]))


def _may_be_rules(sample: Sample, first: Ints, second: Ints, together: Floats, settings: FinderSettings) -> Bools:
    """Take pairs of terms, and the passages that hold both. A term that is paired with itself stands alone."""
    uses = np.diff(sample.held.indptr)
    lift = together * len(sample.faults) / (uses[first] * uses[second])
    may_pair = (sample.leads[first] | sample.leads[second]) & (lift >= _PAIR_LIFT)
    may_pair |= (sample.alone[first] | sample.alone[second]) & (lift >= _PHRASE_LIFT)
    return np.where(first == second, sample.alone[first], may_pair & (settings.longest_rule > 1))


def _describe(sample: Sample, dense: Bools, head: Columns, aim: Floats, settings: FinderSettings) -> Group:
    """Add rules to the head, by their F1 against the aim [N]. Each term costs as much as one wrong passage."""
    seed = Group([head] * bool(head), np.asarray(dense[list(head)].all(axis=0) & bool(head)))
    rules, members = list(seed.rules), seed.members.copy()
    hits = sample.held.T @ aim
    terms = np.argsort(-hits / (np.diff(sample.held.indptr) + aim.sum()) * (hits > 1), kind="stable")[:_TERMS_TRIED]
    rows = np.flatnonzero(dense[terms].any(axis=0))
    held, wanted, own = dense[terms][:, rows].astype(np.float32), aim[rows], np.eye(len(terms))
    is_allowed = _may_be_rules(sample, terms[:, None], terms, held @ held.T, settings)
    right, size = aim[members].sum(), aim.sum() + members.sum() + len(head)
    while len(rules) < settings.most_rules:
        left = held * ~members[rows]
        more, more_right = left @ held.T, (left * wanted) @ held.T
        is_precise = more_right >= settings.least_precision * (more + 1) * bool(rules)
        scores = 2 * (right + more_right) / (size + more + 2 - own) * (is_allowed & is_precise & (more > 1))
        if scores.max() <= 2 * right / size + settings.least_gain:
            break
        rule = set(np.unravel_index(scores.argmax(), scores.shape))
        matched = left[list(rule)].prod(axis=0)
        narrower = 2 * (right + held @ (matched * wanted)) / (size + held @ matched + len(rule) + 1)
        if len(rule) < settings.longest_rule and narrower.max() > scores.max() + settings.least_gain:
            rule, matched = rule | {narrower.argmax()}, matched * held[narrower.argmax()]
        right, size, members[rows[matched > 0]] = right + matched @ wanted, size + matched.sum() + len(rule), True
        rules.append(tuple(sorted(terms[list(rule)].tolist())))
    # If the aim is just a subject, as "driver" is, more rules would only spell that word out.
    subjects = 2 * hits / (np.diff(sample.held.indptr) + aim.sum()) * ~sample.alone
    if subjects.max() > _SUBJECT * 2 * right / size:
        return seed
    return Group(_widest(rules), members)


def _widest(rules: Sequence[Columns]) -> list[Columns]:
    """Leave out each rule that a shorter one covers."""
    return [rule for rule in dict.fromkeys(rules) if not any(set(other) < set(rule) for other in rules)]


def _cover(sample: Sample, groups: Sequence[Group], known: int, settings: FinderSettings) -> Ints:
    """Solve facility location: add the best group while one is worth it, and then drop those that no longer are."""
    if not groups:
        return np.arange(0)
    measures = _Measures(sample, members := _members(groups))
    group, passage = members.nonzero()
    fit = measures.likeness()[group, passage] / np.sqrt(measures.coherence[group]) - settings.fair_fit
    cost = settings.least_worth + settings.least_lead * (members @ sample.weights)
    cost += _MISFIT_COST * np.bincount(group, -fit.clip(max=0), len(groups))
    order = np.lexsort((-fit, passage))
    order = order[fit[order] > 0]
    group, passage, fit = group[order], passage[order], fit[order] * sample.weights[passage[order]]
    is_kept, explained = np.arange(len(groups)) < known, np.zeros(members.shape[1])
    while True:
        np.maximum.at(explained, passage[is_kept[group]], fit[is_kept[group]])
        if (gain := np.bincount(group, (fit - explained[passage]).clip(min=0), len(groups)) - cost).max() <= 0:
            break
        is_kept[gain.argmax()] = True
    while True:
        kept = np.flatnonzero(is_kept[group])
        is_best = starts_a_run(passage[kept])
        lead = is_best * (fit[kept] - np.roll(fit[kept] * ~is_best, -1))
        worth = np.bincount(group[kept], lead, len(groups)) - cost
        worth[:known] = 0
        if (worth * is_kept).min() >= 0:
            return np.flatnonzero(is_kept)
        is_kept[(worth * is_kept).argmin()] = False


def _join_twins(sample: Sample, groups: list[Group], settings: FinderSettings) -> list[Group]:
    """Twins have close centres, for their spread. A known group is never the one to go."""
    members = _members(groups)
    shared, sums = (members @ members.T).toarray(), members @ sample.vectors
    sizes = shared.diagonal().clip(min=1)
    cosines = (sums @ sums.T - shared) / (sizes * sizes[:, None] - shared).clip(min=1)  # means, of distinct passages
    within = (cosines.diagonal() + cosines.diagonal()[:, None]) / 2
    distance = 2 * (within - cosines) / np.maximum(np.sqrt(within.clip(min=1e-3)) - within, 0.1)
    is_nested = shared >= _MOSTLY * np.minimum(sizes, sizes[:, None])
    distance[is_nested & (np.maximum(cosines.diagonal(), cosines.diagonal()[:, None]) >= _ONE_WORDING)] = 0
    are_twins = np.triu(distance <= settings.twin_distance, 1)
    are_twins |= np.triu(shared >= _MOSTLY * (sizes + sizes[:, None]) / 2, 1)
    left = dict(enumerate(groups))
    for pair in np.argwhere(are_twins)[np.argsort(distance[are_twins], kind="stable")].tolist():
        stays, goes = sorted(pair, key=lambda at: (groups[at].known is None, -sizes[at]))
        if stays in left and goes in left and groups[goes].known is None:
            twin, own = left.pop(goes), left[stays]
            left[stays] = Group(_widest(own.rules + twin.rules), own.members | twin.members, own.known)
    return list(left.values())
