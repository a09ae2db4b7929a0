"""A passage reports a problem if it holds all the terms of one of the problem's rules.

A term is a lemma, or a lemma that is negated. In any language, that is written as in "not arrive".
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Ints
from model.text.keys import KeyCounts, count_matrix, find, joined
from model.text.terms import Candidates
from model.text.words import Role, Word, key_of

Rule = Sequence[str]

AND, _NOT = " + ", "not "
_MOST_TERMS, _LONGEST_RULE, _ENOUGH = 4, 3, 0.5  # of a sentence: a rule needs this share of what its terms tell


def lemma_of(term: str) -> str:
    return term.removeprefix(_NOT)


class Terms:
    """Every term of some passages, and which passages hold it."""

    def __init__(self, candidates: Candidates) -> None:
        word, negated, passage = _uses(candidates)
        self._words = candidates.tokens.words
        self.keys, first, column = np.unique(_keys(candidates, word, negated), return_index=True, return_inverse=True)
        self._word, self._is_negated = word[first], negated[first]
        self.held = csr_array(count_matrix(passage, column, (candidates.tokens.passages, len(self.keys))).sign())

    def word(self, column: int) -> Word:
        return self._words[int(self._word[column])]

    def name(self, column: int) -> str:
        return _NOT * bool(self._is_negated[column]) + self.word(column).lemma


class Rules:
    def __init__(self, by_problem: Sequence[Sequence[Rule]]) -> None:
        rules = [set(rule) for own in by_problem for rule in own]
        terms = [term for rule in rules for term in rule]
        keys = np.array([key_of(lemma_of(term)) for term in terms], dtype=np.int64)
        keys = np.where([term.startswith(_NOT) for term in terms], _negated(keys), keys)
        self._keys, column = np.unique(keys, return_inverse=True)
        self._sizes = np.array(list(map(len, rules)), dtype=np.int64)
        places, owners = np.arange(len(rules)), np.repeat(np.arange(len(by_problem)), list(map(len, by_problem)))
        self._needs = count_matrix(column, np.repeat(places, self._sizes), (len(self._keys), len(rules)))
        self._owners = count_matrix(places, owners, (len(rules), len(by_problem)))

    def find(self, candidates: Candidates) -> csr_array:
        """Return [passages, problems]. Strength grows with the share of a passage's words that are the problem's."""
        word, negated, passage = _uses(candidates)
        column, passages = find(self._keys, _keys(candidates, word, negated)), candidates.tokens.passages
        held = count_matrix(passage[column >= 0], column[column >= 0], (passages, len(self._keys))).sign()
        met = csr_array(held @ self._needs)
        met.data = (met.data == self._sizes[met.indices]).astype(np.float32)
        met.eliminate_zeros()
        found = csr_array((met @ self._owners).sign() * (held @ (self._needs @ self._owners).sign()))
        lengths = np.bincount(candidates.passage, minlength=passages)
        found.data = 0.5 + found.data / np.maximum(np.repeat(lengths, np.diff(found.indptr)), found.data)
        return found


def rules_of_a_sentence(sentence: Candidates, market: Candidates) -> list[list[str]]:
    """Return the smallest sets of its telling terms that hold most of what it says. Rare terms tell most."""
    own, usual = Terms(sentence), Terms(market)
    uses = KeyCounts(usual.keys, usual.held.sum(axis=0).astype(float)).of(own.keys)
    names = {at: own.name(at) for at in range(len(own.keys)) if own.word(at).role == Role.CONTENT}
    terms = [at for at, name in names.items() if _NOT + name not in names.values()]
    terms = sorted([at for at in terms if uses[at] > 1] or terms, key=uses.__getitem__)[:_MOST_TERMS]
    tells, rules = np.log((usual.held.shape[0] + 2) / (uses + 1)), list[set[int]]()
    for length in range(min(2, len(terms)), _LONGEST_RULE + 1) if terms else ():
        for rule in map(set, combinations(terms, length)):
            if tells[list(rule)].sum() >= _ENOUGH * tells[terms].sum() and not any(each < rule for each in rules):
                rules.append(rule)
    return [sorted(names[at] for at in rule) for rule in rules]


def _uses(candidates: Candidates) -> tuple[Ints, Bools, Ints]:
    """Return each use's word, whether it is negated, and its passage. A negated word counts as itself too."""
    tokens, negated = candidates.tokens, candidates.position[candidates.opening != candidates.position]
    places = np.append(np.flatnonzero(tokens.role < Role.EMOJI), negated)
    return tokens.word[places], np.arange(len(places)) >= len(places) - len(negated), tokens.passage[places]


def _keys(candidates: Candidates, word: Ints, negated: Bools) -> Ints:
    keys = candidates.tokens.lemma_keys
    return np.asarray(np.stack([keys, _negated(keys)])[negated.astype(np.int8), word])


def _negated(keys: Ints) -> Ints:
    return joined(keys, np.ones_like(keys))
