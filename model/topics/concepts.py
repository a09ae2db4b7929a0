"""Pool the terms of a market's complaints that mean the same, and find which of those concepts stand together."""

from itertools import compress

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints, starts_a_run, unit
from model.settings import CONCEPTS
from model.text.keys import count_matrix
from model.text.words import Role
from model.topics.kinds import Kind, senses_of
from model.topics.space import Space

_RULES_KEPT = 80  # of a problem


class Concepts:
    """K concepts, the commonest first, and the P patterns that the chosen passages meet: one concept, or two."""

    def __init__(self, space: Space, among: Bools) -> None:
        self.space, self.passages, terms = space, int(among.sum()), space.terms
        uses = _counts(space, among)
        columns = np.argsort(-uses, kind="stable")[: min(CONCEPTS.most_terms, np.count_nonzero(uses > 1))]
        words, is_negated = [terms.words[at] for at in columns], terms.is_negated[columns]
        senses = senses_of(words, is_negated, space.encode)
        kinds = np.array([each.kind for each in senses])
        # "Get" names nothing, but "not get" does, and "keeps" is a flaw.
        kinds[~space.is_key[columns] & (kinds < Kind.PLAIN) & (kinds != Kind.FLAW)] = Kind.PLAIN
        firsts = dict[tuple[int, str], int]()
        joined = [
            firsts.setdefault((kind, each.name), at) for at, (kind, each) in enumerate(zip(kinds, senses, strict=True))
        ]
        heads, concept = np.unique(joined, return_inverse=True)
        vectors = space.encode_words([words[at].form for at in heads])
        self.heads, self.kinds, self.vectors = columns[heads], kinds[heads], unit(vectors - vectors.mean(axis=0))
        self.vectors[[not senses[at].is_understood for at in heads]] = 0  # else all such words would be alike
        self.of_term = np.full(len(uses), -1)
        self.of_term[columns] = concept
        self.held = csr_array((terms.held @ count_matrix(columns, concept, (len(uses), len(heads)))).sign())
        self.uses = self.held.T @ among.astype(np.float32)

        self._uses = terms.uses.where(among[terms.uses.passage] & (self.of_term[terms.uses.term] >= 0))
        pattern, passage = self._uses.renamed(self.of_term[self._uses.term]).meetings(len(heads))
        pattern, passage = np.divmod(np.sort(pattern * len(among) + passage), len(among))
        is_first = starts_a_run(pattern)
        members = csr_array(count_matrix(is_first.cumsum() - 1, passage, (is_first.sum(), len(among))).sign())
        is_repeated = np.diff(members.indptr) > 1
        self._patterns, self.members = pattern[is_first][is_repeated], members[is_repeated]  # [P], and [P, passages]
        self.first, self.second = np.divmod(self._patterns, max(len(heads), 1))
        self.lift = np.diff(self.members.indptr) * self.passages / (self.uses[self.first] * self.uses[self.second])

    def passages_of(self, patterns: Ints | list[int]) -> Ints:
        ends = self.members.indptr
        return np.unique(np.concatenate([self.members.indices[ends[at] : ends[at + 1]] for at in patterns]))

    def rules(self, groups: list[list[int]]) -> list[list[list[str]]]:
        """Spell out each group of patterns as the terms that the market uses for them, the commonest first."""
        terms, groups = self.space.terms, list(map(self._widest, groups))
        rules, uses = np.unique(self._uses.meetings(len(terms.keys))[0], return_counts=True)
        pairs = np.stack(np.divmod(rules[np.argsort(-uses, kind="stable")], len(terms.keys)), axis=1)
        lower, higher = np.sort(self.of_term[pairs]).T
        is_plain = (lower != higher) | (pairs[:, 0] == pairs[:, 1])  # else they are two terms of one concept
        patterns = lower * len(self.kinds) + higher
        is_wanted = is_plain & np.isin(patterns, self._patterns[[at for own in groups for at in own]])
        pairs, patterns = pairs[is_wanted], patterns[is_wanted]
        spelled = (pairs[np.isin(patterns, self._patterns[own])][:_RULES_KEPT].tolist() for own in groups)
        return [[sorted(set(map(terms.name, pair))) for pair in own] for own in spelled]

    def _widest(self, patterns: list[int]) -> list[int]:
        """Leave out each pair that one of the single concepts covers."""
        first, second = self.first[patterns], self.second[patterns]
        is_covered = np.isin([first, second], first[first == second]).any(axis=0) & (first != second)
        return list(compress(patterns, ~is_covered))


def repeats(space: Space, among: Bools) -> bool:
    """Say whether there is any concept: a term that two of these passages hold."""
    return bool((_counts(space, among) > 1).any())


def _counts(space: Space, among: Bools) -> Floats:
    """Outside English, fillers are a stop list's words. Most of those are grammar, and count only when negated."""
    terms = space.terms
    is_grammar = np.array([word.role == Role.FILLER and word.language.code != "en" for word in terms.words], dtype=bool)
    return np.asarray(terms.held.T @ among.astype(np.float32) * (~is_grammar | terms.is_negated))
