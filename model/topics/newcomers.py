"""Find a subject that is new: words that many reviews suddenly use, and that no topic explains."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from model.arrays import Bools, Floats, Ints
from model.forgetting import kept_share
from model.significance import share_z
from model.text.corpus import Corpus
from model.text.keys import KeyCounts, count_matrix, joined
from model.text.nouns import as_nouns
from model.text.words import Role
from model.topics.naming import Namer
from model.verdicts import VERDICT_FROM

_MOST_KEYS = 150_000
_TEXTS = 0  # in the place of a word: the count of all texts
_LEAST_PAST, _LEAST_OWN_PAST = 300, 50  # texts of the market, and of a brand
_TIMES = 8  # the usual share
_LEAST_REVIEWS, _LEAST_SHARE, _Z = 8, 0.015, 5.5  # of the word that leads a subject
_LEAST_REVIEWS_OF_A_CUE, _Z_OF_A_CUE = 3, 3.0
_LEAST_NOUN, _MOSTLY, _EXPLAINED = 0.15, 0.5, 0.8  # shares of a word's uses
_TOGETHER, _ALIKE = 0.25, 0.3  # a share of the rarer word's reviews, and a cosine
_MOST_CUES, _LEADING_CUES = 20, 2


class Newcomer(NamedTuple):
    cues: list[str]
    name: str
    review: int  # the first that has it, of those among which it was found
    earlier_share: float  # of the market's reviews before it, that held a cue


class Known(NamedTuple):
    about: csr_array  # [passages, topics]
    polarity: Floats
    co_cues: Mapping[str, Sequence[str]]  # for each cue of a fitted topic, all of that topic's


class Words:
    """Which content words each of a corpus's reviews holds."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.brands, tokens = corpus, corpus.brands, corpus.tokens
        self.keys, self._example, self._column = np.unique(tokens.lemma_keys, return_index=True, return_inverse=True)
        self._is_fit = np.array([w.role == Role.CONTENT and w.lemma not in w.language.vague for w in tokens.words])
        self.by_review = self._held(tokens.review, tokens.reviews)

    @cached_property
    def by_passage(self) -> csr_array:
        return self._held(self.corpus.tokens.passage, self.corpus.tokens.passages)

    @cached_property
    def as_noun(self) -> Bools:
        return as_nouns(self.corpus.tokens, self.corpus.languages)

    @cached_property
    def columns(self) -> dict[str, int]:
        return {self.lemma(column): column for column in range(len(self.keys))}

    @cached_property
    def is_thing(self) -> Bools:
        """Whether each word stands as a noun often enough."""
        columns, size = self._column[self.corpus.tokens.word], len(self.keys)
        uses, as_noun = (np.bincount(each, minlength=size) for each in (columns, columns[self.as_noun]))
        return np.asarray(as_noun / uses.clip(min=1) >= _LEAST_NOUN)

    def lemma(self, column: int) -> str:
        return self.corpus.tokens.words[int(self._example[column])].lemma

    def _held(self, rows: Ints, count: int) -> csr_array:
        word = self.corpus.tokens.word
        fit = self._is_fit[word]
        return csr_array(count_matrix(rows[fit], self._column[word[fit]], (count, len(self.keys))).sign())


@dataclass(frozen=True)
class Past:
    """How many of the earlier reviews held each word, in the market and in each brand."""

    counts: KeyCounts = field(default_factory=KeyCounts)

    def plus(self, words: Words, chosen: Bools, days: float) -> Self:
        brands, row = np.unique(words.brands[chosen], return_inverse=True)
        members = count_matrix(row, np.flatnonzero(chosen), (len(brands), len(chosen)))
        by_brand, in_all = (members @ words.by_review).tocoo(), words.by_review.T @ chosen.astype(np.float32)
        parts = [
            (joined(brands[by_brand.row], words.keys[by_brand.col]), by_brand.data),
            (joined(brands, np.full_like(brands, _TEXTS)), np.bincount(row)),
            (words.keys[in_all > 0], in_all[in_all > 0]),
            (np.array([_TEXTS]), np.array([chosen.sum()])),
        ]
        keys, counts = (np.concatenate(each) for each in zip(*parts, strict=True))
        order, keep = keys.argsort(), kept_share(days, self.of(np.array([_TEXTS]))[0], chosen.sum())
        return type(self)(self.counts.plus(keys[order], counts[order], keep=keep, cap=_MOST_KEYS)[0])

    def of(self, keys: Ints, brand: int | None = None) -> Floats:
        return self.counts.of(keys if brand is None else joined(np.full_like(keys, brand), keys))


def find_newcomers(past: Past, words: Words, periods: Ints, known: Known) -> Iterator[Newcomer]:
    """Hold each of `periods` [D] against all before it."""
    taken = np.zeros(len(words.keys), dtype=bool)
    for period in np.unique(periods).tolist():
        for group, columns, z in _new_words(past, words, periods == period):
            free = ~taken[columns]
            if cues := _subject(words, group, columns[free], z[free], known):
                taken[cues] = True
                yield _described(past, words, group, cues)
        if period < periods.max():
            past = past.plus(words, periods == period, days=0)


def _new_words(past: Past, words: Words, chosen: Bools) -> Iterator[tuple[Bools, Ints, Floats]]:
    """Yield each brand's reviews, and then all of them, with the words that are new in them and those words' z."""
    in_all = words.by_review.T @ chosen.astype(np.float32)
    columns = np.flatnonzero(in_all >= _LEAST_REVIEWS_OF_A_CUE)
    keys = np.append(words.keys[columns], _TEXTS)
    *before, texts = past.of(keys).tolist()
    if texts < _LEAST_PAST or in_all.max(initial=0) < _LEAST_REVIEWS:
        return
    held, groups = words.by_review[:, columns].T, []
    for brand in np.unique(words.brands[chosen]).tolist():
        if (own := past.of(keys, brand))[-1] >= _LEAST_OWN_PAST:  # else all its words would be new
            group = chosen & (words.brands == brand)
            rates = np.maximum(own[:-1] / own[-1], (np.array(before) + 0.5) / texts)
            groups.append((group, held @ group.astype(np.float32), rates * group.sum()))
    whole = [tuple(np.sum(each, axis=0, dtype=each[0].dtype) for each in zip(*groups, strict=True))] * (len(groups) > 1)
    for group, counts, usual in (*groups, *whole):
        new = np.flatnonzero((counts >= _LEAST_REVIEWS_OF_A_CUE) & (counts >= _TIMES * usual))
        z = share_z(usual[new] / group.sum() * texts, texts, counts[new], group.sum())
        if (z >= _Z).any():
            yield group, columns[new[z >= _Z_OF_A_CUE]], z[z >= _Z_OF_A_CUE]


def _subject(words: Words, group: Bools, columns: Ints, z: Floats, known: Known) -> list[int]:
    """Return the word that best leads a new subject, if any does, and the new words that go with it."""
    among = group[words.corpus.tokens.review_of_passage]
    passages = csr_array(words.by_passage[:, columns].T * among)  # [C, S]
    uses, reviews = passages.sum(axis=1), csr_array(words.by_review[:, columns].T * group)
    counts = reviews.sum(axis=1)
    is_free = (passages @ known.about.sign()).toarray().max(axis=1, initial=0) < _EXPLAINED * uses
    is_free |= _are_misplaced(words, columns, passages, known)
    # A praised agent's name is no subject, but "covid" is, though it seldom stands as a noun.
    is_thing = words.is_thing[columns]
    is_complaint = passages @ (known.polarity <= -VERDICT_FROM) >= _MOSTLY * uses
    is_common = (counts >= max(_LEAST_REVIEWS, _LEAST_SHARE * group.sum())) & (z >= _Z)
    if not (may_lead := is_free & is_common & (is_thing | is_complaint)).any():
        return []
    leader = int((counts * may_lead * (1 + is_thing)).argmax())
    # Synonyms such as "bag" and "luggage" seldom meet, but keep the same company.
    together = (reviews @ reviews.T).toarray() / np.minimum(counts, counts[:, None])
    rarity = np.log(len(among) / words.by_passage.sum(axis=0).clip(min=1))
    company = np.sqrt((passages @ words.by_passage).toarray()) * rarity
    company /= np.linalg.norm(company, axis=1, keepdims=True)
    _, part = connected_components((together >= _TOGETHER) | (company @ company.T >= _ALIKE))
    others = np.flatnonzero((part == part[leader]) & is_free)
    ranked = [leader, *(at for at in others[np.argsort(-counts[others], kind="stable")].tolist() if at != leader)]
    return list(columns[ranked[:_MOST_CUES]].tolist())


def _are_misplaced(words: Words, columns: Ints, passages: csr_array, known: Known) -> Bools:
    """A fit that saw a new subject may have made its words cues of an old topic, though they seldom meet its others."""
    new, found = list(map(words.lemma, columns)), np.zeros(len(columns), dtype=bool)
    for at, lemma in enumerate(new):
        co_cues = " ".join(known.co_cues.get(lemma, ())).split()
        if co_cues and not set(co_cues[:_LEADING_CUES]) & set(new):
            old = [words.columns[word] for word in co_cues if word in words.columns and word not in new]
            held = passages[[at]].nonzero()[1]
            found[at] = (words.by_passage[held][:, old].sum(axis=1) > 0).mean() < _TOGETHER
    return found


def _described(past: Past, words: Words, group: Bools, cues: Sequence[int]) -> Newcomer:
    review = int((group & (words.by_review[:, cues].sum(axis=1) > 0)).argmax())
    leader, *others = cues
    nouns = [leader, *(column for column in others if words.is_thing[column])]
    namer, language = Namer(words.corpus, words.as_noun, set()), words.corpus.codes[review]
    rules = next(each for each in words.corpus.languages if each.code == language)
    name, before = namer.name(list(map(words.lemma, nouns)), rules), past.of(np.append(words.keys[cues], _TEXTS))
    return Newcomer(list(map(words.lemma, cues)), name, review, float(1 - np.prod(1 - before[:-1] / before[-1])))
