"""Group passages by what they mean, and describe each group by its words. This finds topics and problems alike.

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

NB = 12
_PAIR_LIFT, _PHRASE_LIFT = 2, 8  # times as often as by chance
_TERMS_TRIED = 24
_SHARPNESS = 16  # of the edge of a seed's aim
_MOST_FAULT = 0.6  # beyond it, a passage is no surer to name a fault
_MISFIT_COST, _BREADTH_COST = 0.5, 2.5
_LEAST_PRECISION = 0.5  # of each rule after a group's first
_MOSTLY = 0.6  # of a twin's passages

Columns = tuple[int, ...]  # a rule, as columns of the sample's terms


class Sample(NamedTuple):
    """N passages, and T terms."""

    vectors: Floats  # [N, W] of unit length, around the market's centre
    held: csc_array  # [N, T]
    is_key: Bools  # [T] each rule needs such a term
    is_strong: Bools  # [T] and one of several terms must be such, unless they make a set phrase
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
    seeds = _Measures(sample, _seeds(sample, settings))
    aims = expit(_SHARPNESS * (seeds.likeness() / seeds.coherence[:, None] - settings.reach))
    dense = sample.held.T.astype(bool).toarray()
    described = {frozenset(each.rules): each for each in (_describe(sample, dense, aim, settings) for aim in aims)}
    if not (found := [each for each in described.values() if each.members.sum() >= settings.least_passages]):
        return []
    merit = _Measures(sample, _members(found)).merit(settings)
    old = [Group([], members, at) for at, members in enumerate(known.toarray() > 0)]
    groups = old + [group for group, own in zip(found, merit, strict=True) if own >= 0]
    groups = _join_twins(sample, [groups[at] for at in _cover(sample, groups, len(old), settings)], settings)
    if not groups:
        return []
    members = _members(groups)
    worth = members @ sample.weights * _Measures(sample, members).coherence
    return [groups[at] for at in np.argsort(-worth, kind="stable")[:most] if groups[at].rules]


def coherence(sample: Sample, members: csr_array) -> Floats:
    return np.asarray(_Measures(sample, members).coherence)


def _members(groups: Sequence[Group]) -> csr_array:
    places = [np.flatnonzero(group.members) for group in groups]
    rows = np.repeat(np.arange(len(groups)), list(map(len, places)))
    return count_matrix(rows, np.concatenate(places), (len(groups), len(groups[0].members)))


def _seeds(sample: Sample, settings: FinderSettings) -> csr_array:
    held, uses = sample.held, sample.held.sum(axis=0)
    seeds = [held[:, sample.is_key & (uses >= settings.least_passages)].T]
    if settings.longest_rule > 1:
        pairs = triu(held.T @ held, 1).tocoo()
        (first, second), together = pairs.coords, pairs.data
        is_seed = (together >= settings.least_passages) & (sample.is_key[first] | sample.is_key[second])
        is_seed &= together * held.shape[0] >= _PAIR_LIFT * uses[first] * uses[second]
        seeds.append((held[:, first[is_seed]] * held[:, second[is_seed]]).T)
    measures = _Measures(sample, members := csr_array(vstack(seeds)))
    promise = (measures.merit(settings) + measures.coherence / 10) * np.sqrt(measures.sizes)
    best = np.argsort(-promise, kind="stable")[: min(settings.most_seeds, np.count_nonzero(promise > 0))]
    return csr_array(vstack([members[best], _neighbourhoods(sample, settings)]))


def _neighbourhoods(sample: Sample, settings: FinderSettings) -> csr_array:
    """Return some passages, each with those nearest to it. They may share no word."""
    size, passages = min(NB, len(sample.vectors)), np.flatnonzero(sample.faults > 0)[: settings.neighbourhoods]
    nearest = np.argpartition(-sample.vectors[passages] @ sample.vectors.T, size - 1, axis=1)[:, :size]
    return count_matrix(np.arange(len(passages)).repeat(size), nearest.ravel(), (len(passages), len(sample.vectors)))


def _describe(sample: Sample, dense: Bools, aim: Floats, settings: FinderSettings) -> Group:
    """Choose rules greedily, by their F1 against the aim [N]. Each term costs as much as one wrong passage."""
    hits = sample.held.T @ aim
    promise = hits / (np.diff(sample.held.indptr) + aim.sum()) * (hits > 1)
    terms = np.argsort(-promise, kind="stable")[:_TERMS_TRIED]
    rows = np.flatnonzero(dense[terms].any(axis=0))
    held, is_key, own = dense[terms][:, rows].astype(np.float32), sample.is_key[terms], np.eye(len(terms))
    uses, is_strong = held.sum(axis=1), sample.is_strong[terms]
    may_pair = is_strong | is_strong[:, None] | (held @ held.T * len(aim) >= _PHRASE_LIFT * uses * uses[:, None])
    is_allowed = (is_key | is_key[:, None]) & ((own > 0) | (may_pair & (settings.longest_rule > 1)))
    rules, left, right, size, best = list[Columns](), np.ones(len(rows), np.float32), 0.0, aim.sum(), 0.0
    while len(rules) < settings.most_rules:
        more, more_right = (held * left) @ held.T, (held * (left * aim[rows])) @ held.T
        scores = 2 * (right + more_right) / (size + more + 2 - own) * is_allowed * (more > 1)
        scores *= more_right >= _LEAST_PRECISION * (more + 1) * bool(rules)
        if scores.max() < best + settings.least_gain:
            break
        rule, best = set(np.unravel_index(scores.argmax(), scores.shape)), scores.max()
        matched = left * held[list(rule)].prod(axis=0)
        narrower = 2 * (right + held @ (matched * aim[rows])) / (size + held @ matched + len(rule) + 1)
        if len(rule) < settings.longest_rule and narrower.max() >= best + settings.least_gain:
            rule, best, matched = rule | {narrower.argmax()}, narrower.max(), matched * held[narrower.argmax()]
        right, size, left = right + matched @ aim[rows], size + matched.sum() + len(rule), left - matched
        rules.append(tuple(terms[sorted(rule)].tolist()))
    members = np.zeros(len(aim), dtype=bool)
    members[rows[left == 0]] = True
    return Group(rules, members)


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
    """Twins have close centres for their spread, or the same passages. Known groups stay apart."""
    members = np.array([group.members for group in groups], dtype=np.float32).reshape(-1, len(sample.vectors))
    sums, shared = members @ sample.vectors, members @ members.T
    is_old, is_left = np.array([group.known is not None for group in groups]), np.ones(len(groups), dtype=bool)
    while is_left.sum() > 1:
        sizes = shared.diagonal().clip(min=1)
        cosines = (sums @ sums.T - shared) / (sizes * sizes[:, None] - shared).clip(
            min=1
        )  # means, of distinct passages
        within = (cosines.diagonal() + cosines.diagonal()[:, None]) / 2
        distance = 2 * (within - cosines) / np.maximum(np.sqrt(within.clip(min=1e-3)) - within, 0.1)
        distance[shared > _MOSTLY * (sizes + sizes[:, None]) / 2] = -np.inf
        distance[np.tri(len(groups), dtype=bool) | ~(is_left & is_left[:, None]) | (is_old & is_old[:, None])] = np.inf
        if distance.min() > settings.twin_distance:
            break
        first, second = map(int, np.unravel_index(distance.argmin(), distance.shape))
        larger, smaller = sorted((groups[first], groups[second]), key=lambda group: -group.members.sum())
        rules = dict.fromkeys(larger.rules + smaller.rules)
        widest = [rule for rule in rules if not any(set(other) < set(rule) for other in rules)]
        groups[first] = Group(widest, larger.members | smaller.members, groups[first].known)
        members[first], is_left[second] = groups[first].members, False
        sums[first] = members[first] @ sample.vectors
        shared[first] = shared[:, first] = members @ members[first]
    return [group for group, kept in zip(groups, is_left, strict=True) if kept]
