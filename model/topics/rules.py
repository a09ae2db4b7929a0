"""A passage reports a problem if it meets one of the problem's rules: it holds a term, or two close together.

A term is a lemma, or a lemma that is negated. In any language, that is written as in "not arrive".
"""

from collections.abc import Sequence
from itertools import combinations, count
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Ints, starts_a_run
from model.text.keys import KeyCounts, count_matrix, find, joined
from model.text.terms import NEGATION_REACH
from model.text.tokens import Tokens
from model.text.words import Role, Word, key_of
from model.topics.kinds import Kind, thesaurus

Rule = Sequence[str]

AND, _NOT = " + ", "not "
REACH = 8  # tokens, between the terms of a rule
_MOST_TERMS, _ENOUGH = 4, 0.5  # of a sentence: a rule needs this share of what its terms tell
_THE_WHOLE = "app", "application", "product", "company"  # unlike a part, it tells no fault from another
_ALONE = Kind.FAULT, Kind.SUBJECT  # such a word says something by itself


def lemma_of(term: str) -> str:
    return term.removeprefix(_NOT)


class Uses(NamedTuple):
    """Each use of a term, in the text's order."""

    term: Ints
    position: Ints  # in the tokens
    passage: Ints

    def where(self, chosen: Bools) -> Self:
        return type(self)(*(each[chosen] for each in self))

    def renamed(self, terms: Ints) -> Self:
        """Give each use another term. Those with -1 are left out."""
        return self._replace(term=terms).where(terms >= 0)

    def meetings(self, terms: int) -> tuple[Ints, Ints]:
        """Return each rule that is met, as `lower * terms + higher`, and where. A single term is paired with itself."""
        rules, passages = [self.term * (terms + 1)], [self.passage]
        for step in count(1):
            gap = self.position[step:] - self.position[:-step]
            if not (is_near := (gap <= REACH) & (self.passage[step:] == self.passage[:-step])).any():
                break
            at = np.flatnonzero(is_near & (gap > 0))
            first, second = self.term[at], self.term[at + step]
            rules.append(np.minimum(first, second) * terms + np.maximum(first, second))
            passages.append(self.passage[at])
        return np.concatenate(rules), np.concatenate(passages)


class Terms:
    """Every term of some passages, and which passages hold it."""

    def __init__(self, tokens: Tokens) -> None:
        uses, is_negated = _uses(tokens)
        self.keys, first, column = np.unique(uses.term, return_index=True, return_inverse=True)
        self.uses, self.is_negated = uses._replace(term=column), is_negated[first]
        self.held = csr_array(count_matrix(uses.passage, column, (tokens.passages, len(self.keys))).sign())
        spellings = count_matrix(column, tokens.word[uses.position], (len(self.keys), len(tokens.words)))
        self.words: list[Word] = [tokens.words[at] for at in _commonest(spellings)]

    def name(self, column: int) -> str:
        return _NOT * bool(self.is_negated[column]) + _spelled(self.words[column])

    @property
    def stated(self) -> list[int]:
        """Return the columns, but for the plain form of each word that is negated."""
        names = list(map(self.name, range(len(self.keys))))
        return [at for at, name in enumerate(names) if _NOT + name not in names]


class Rules:
    def __init__(self, by_problem: Sequence[Sequence[Rule]]) -> None:
        terms = [term for own in by_problem for rule in own for term in (rule[0], rule[-1])]
        lemmas = {term: key_of(lemma_of(term)) for term in set(terms)}
        keys = np.array([lemmas[term] for term in terms], dtype=np.int64)
        keys = np.where([term.startswith(_NOT) for term in terms], _negated(keys), keys)
        self._terms, column = np.unique(keys, return_inverse=True)
        lower, higher = np.sort(column.reshape(-1, 2)).T
        self._rules, rule = np.unique(lower * len(self._terms) + higher, return_inverse=True)
        owners = np.repeat(np.arange(len(by_problem)), list(map(len, by_problem)))
        self._by_rule = count_matrix(rule, owners, (len(self._rules), len(by_problem)))
        self._by_term = count_matrix(column, owners.repeat(2), (len(self._terms), len(by_problem))).sign()

    def find(self, tokens: Tokens) -> csr_array:
        """Return [passages, problems]. Strength is 0.5, plus the share of words that are the problem's."""
        uses, passages = _uses(tokens)[0], tokens.passages
        uses = uses.renamed(find(self._terms, uses.term))
        rule, passage = uses.meetings(len(self._terms))
        rule = find(self._rules, rule)
        met = count_matrix(passage[rule >= 0], rule[rule >= 0], (passages, len(self._rules)))
        held = count_matrix(uses.passage, uses.term, (passages, len(self._terms))).sign()
        found = csr_array((met @ self._by_rule).sign() * (held @ self._by_term))
        lengths = np.bincount(tokens.passage[tokens.role == Role.CONTENT], minlength=passages)
        found.data = 0.5 + found.data / np.maximum(np.repeat(lengths, np.diff(found.indptr)), found.data)
        return found


def rules_of_a_sentence(sentence: Tokens, market: Tokens) -> list[list[str]]:
    """Return the pairs of its telling terms that hold most of what it says. Rare terms tell most."""
    own, usual = Terms(sentence), Terms(market)
    uses = KeyCounts(usual.keys, usual.held.sum(axis=0).astype(float)).of(own.keys)
    terms = [at for at in own.stated if own.words[at].role == Role.CONTENT]
    used = [at for at in terms if uses[at] > 1]  # a single one would be the bare subject of a new fault
    terms = sorted(used if len(used) > 1 else terms, key=uses.__getitem__)[:_MOST_TERMS]
    telling = [at for at in terms if own.words[at].lemma not in _THE_WHOLE]
    if any(own.words[at].lemma not in thesaurus() or thesaurus()[own.words[at].lemma].kind in _ALONE for at in telling):
        terms = telling  # few reviews of an app say that it is the app that logs them out
    tells = np.log((usual.held.shape[0] + 2) / (uses + 1))
    rules = [list(rule) for rule in combinations(terms, min(2, len(terms))) if rule]
    return [sorted(map(own.name, rule)) for rule in rules if tells[rule].sum() >= _ENOUGH * tells[terms].sum()]


def _uses(tokens: Tokens) -> tuple[Uses, Bools]:
    """Give terms by their keys, and mark the negated ones. A negated word counts as itself too."""
    words = np.flatnonzero(tokens.having(Role.CONTENT, Role.FILLER))
    # A negation passes over fillers: "did not get a refund" has "not get" and "not refund".
    stops = np.flatnonzero(~tokens.having(Role.FUNCTION, Role.FILLER))
    before = stops[stops.searchsorted(words) - 1]
    is_denied = (tokens.role[before] == Role.NEGATOR) & (words - before <= NEGATION_REACH)
    is_obstacle = np.array([word.lemma in word.language.obstacles for word in tokens.words], dtype=bool)
    is_to = np.array([word.form == "to" for word in tokens.words], dtype=bool)
    is_denied |= is_to[tokens.word[words - 1]] & is_obstacle[tokens.word[np.maximum(words - 2, 0)]]
    position = words.repeat(1 + is_denied)
    is_negated, word = ~starts_a_run(position), tokens.word[position]
    keys = np.where(tokens.role[position] == Role.FILLER, tokens.form_keys[word], tokens.lemma_keys[word])
    keys[is_negated] = _negated(keys[is_negated])
    return Uses(keys, position, tokens.passage[position]), is_negated


def _spelled(word: Word) -> str:
    """A filler keeps its form: "later" is not "late"."""
    return word.form if word.role == Role.FILLER else word.lemma


def _negated(keys: Ints) -> Ints:
    return joined(keys, np.ones_like(keys))


def _commonest(counts: csr_array) -> list[int]:
    """Return each row's largest column. None is empty."""
    order = np.lexsort((-counts.data, np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))))
    return list(counts.indices[order[counts.indptr[:-1]]].tolist())
