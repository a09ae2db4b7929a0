"""Find what a market's reviews are about: each subject is an anchor term, and the terms that are used like it."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.special import rel_entr

from model.arrays import Bools, Floats, Ints
from model.levels import nearest_level
from model.minimums import TooLittleText
from model.text.batch import Batch
from model.text.keys import count_matrix, largest
from model.text.nouns import Stems, noun_shares
from model.text.vocabulary import Vocabulary
from model.text.words import Role
from model.topics.cues import words_of
from model.topics.naming import Namer
from model.topics.widening import Related
from model.vectors import word_vectors

_MOST_TERMS, _MOST_DIMENSIONS, _MOST_CUES, _MOST_RELATED = 1500, 100, 40, 25
_LEAST_REVIEWS, _LEAST_SHARE, _MOST_SHARE = 8, 0.003, 0.3  # of an anchor. One that is commoner would catch all.
_RELATED, _ALIKE, _SYNONYMOUS = 0.35, 0.5, 0.75  # cosines
_SHARED_WORD = 0.3  # added to the cosine of "response" and "quick response"
_SURE_NOUN, _LEAST_NOUN = 0.3, 0.1
_MOSTLY, _LEAST_LIFT = 0.6, 2  # a twin: so many of its reviews are another subject's, and so far beyond chance
_FEW_TERMS = 20
_ON_ITS_OWN = 0.5  # of a word's uses. "Cream" mostly stands in "ice cream", and so anchors nothing.


class Subjects(NamedTuple):
    cues: list[list[str]]  # each subject's, its anchor first
    names: list[str]
    continued: list[int | None]  # for each of the `earlier` lists of words, the subject that it has anchored
    related: Related


class Terms:
    """The commonest terms of a sample, and what makes one a good anchor."""

    def __init__(
        self, batch: Batch, vocabulary: Vocabulary, values: Floats, brands: Sequence[str], device: torch.device
    ) -> None:
        self.batch, counts, values = batch, batch.count(vocabulary), np.nan_to_num(values)
        common = largest(uses := counts.by_sentence.sign().sum(axis=0), _MOST_TERMS)
        if not counts.by_sentence.nnz:
            raise TooLittleText("Topics need subjects that several reviews name, and these reviews name none.")
        self.names, self.words = [vocabulary.terms[at] for at in common], float(counts.by_sentence.sum())
        self.reviews, self.uses = csr_array(counts.by_review[:, common].sign()), uses[common].clip(min=1)
        self._share = self.reviews.sum(axis=0).clip(min=1) / len(values)
        levels, dimensions = nearest_level(values)[batch.tokens.review_of_sentence], self._dimensions()
        generator = torch.Generator().manual_seed(0)
        self.vectors = word_vectors(counts.by_sentence, common, dimensions, generator, device, levels).cpu().numpy()

        words = [words_of(name, batch.language) for name in self.names]
        self._lemmas = [{word.lemma for word in each} for each in words]
        self._letters = np.array([name.replace(" ", "") for name in self.names])
        heads = [each[0 if _noun_comes_first(batch) else -1] for each in words]
        self.nouns = _noun_shares(batch, [head.lemma for head in heads])
        is_negated = np.array([any(word.role == Role.NEGATOR for word in each) for each in words])
        self.is_specific = ~is_negated & np.array([head.lemma not in batch.language.vague for head in heads])
        is_phrase = np.array([len(each) > 1 for each in words])
        occurrences, everywhere = _lemma_counts(batch)
        is_part = ~is_phrase & (self.uses < [_ON_ITS_OWN * occurrences[head.lemma] for head in heads])
        # "Pet insurance" names the whole market.
        self.is_specific &= ~(is_phrase & [each - everywhere <= batch.language.vague for each in self._lemmas])
        in_common = set[str]().union(*compress(self._lemmas, is_phrase & (self._share > _MOST_SHARE / 2)))
        self.is_specific &= ~(is_part & [head.lemma in in_common for head in heads])
        self.is_specific &= self.uses >= _LEAST_REVIEWS / 2  # else its vector is chance
        merit = self._merit(values, brands) * np.where(is_phrase, 1.5, ~is_part)
        # A subject has many wordings, and an idiom has one.
        self.merit = np.sqrt(merit * np.maximum(merit, (self.vectors @ self.vectors.T >= _ALIKE) @ merit))

    def like(self, anchor: int, among: Bools) -> list[int]:
        """Return the anchor and those used like it. One that is no noun, or far commoner, must be all but a synonym."""
        own = self._lemmas[anchor]
        is_nested = np.array([own <= other or other < own for other in self._lemmas])
        is_same = self._letters == self._letters[anchor]  # "preexisting" and "pre existing"
        likeness = self.vectors @ self.vectors[anchor] + _SHARED_WORD * is_nested + is_same
        is_plain = (self.nouns >= _LEAST_NOUN) & (self.uses <= 2 * self.uses[anchor])
        is_alike = among & (likeness >= np.where(is_plain, _ALIKE, _SYNONYMOUS)) & (self._share <= _MOST_SHARE / 2)
        ranked = np.flatnonzero(is_alike)[np.argsort(-(likeness * self.uses)[is_alike], kind="stable")].tolist()
        return [anchor, *(term for term in ranked if term != anchor)]

    def reviews_with(self, terms: Sequence[int]) -> Bools:
        return np.asarray(self.reviews @ np.isin(np.arange(len(self.names)), terms) > 0)

    def related(self) -> Related:
        cosines = self.vectors @ self.vectors.T * (self.is_specific & (self.nouns >= _LEAST_NOUN))
        np.fill_diagonal(cosines, 0)
        nearest = np.argsort(-cosines, kind="stable")[:, :_MOST_RELATED]
        return {
            self.names[term]: [
                (self.names[other], round(cosine, 2))
                for other, cosine in zip(nearest[term].tolist(), cosines[term, nearest[term]].tolist(), strict=True)
                if cosine >= _RELATED
            ]
            for term in np.argsort(-self.uses, kind="stable").tolist()
        }

    def _dimensions(self) -> int:
        """With as many as there are terms, no two terms would be alike."""
        return int(np.clip(len(self.names) // 15, 2, _MOST_DIMENSIONS))

    def _merit(self, values: Floats, brands: Sequence[str]) -> Floats:
        """Prefer common nouns that a review dwells on, that lean to complaint, and that are not one brand's alone."""
        reviews, room = self._share * len(values), self.reviews.T @ self.reviews.sum(axis=1)
        dwelling = _beyond_frequency(np.log((self.uses - reviews + 1) / room.clip(min=1) / self._share), self.uses)
        lean = self.reviews.T @ values / reviews - values.mean()
        _, brand = np.unique(brands, return_inverse=True)
        by_brand = (count_matrix(brand, np.arange(len(brand)), (brand.max() + 1, len(brand))) @ self.reviews).toarray()
        usual = by_brand.sum(axis=1, keepdims=True) / by_brand.sum()
        partiality = rel_entr((by_brand + 10 * usual) / (reviews + 10), usual).sum(axis=0)
        merit = self.uses**0.6 * np.exp(0.5 * dwelling - lean - partiality) * (self.nouns / _SURE_NOUN).clip(0.1, 1)
        is_fit = self.is_specific & (reviews >= _LEAST_REVIEWS) & (self._share >= _LEAST_SHARE)
        # Where a market has but a few subjects, each is in a good part of its reviews.
        is_good = is_fit & (self._share <= _MOST_SHARE) & (self.nouns >= _LEAST_NOUN)
        return np.asarray(merit * (is_good if np.count_nonzero(is_good) >= _FEW_TERMS else is_fit))


def find_subjects(
    terms: Terms, count: int | None, kept: Sequence[Sequence[str]] = (), earlier: Sequence[Sequence[str]] = ()
) -> Subjects:
    """Without a `count`, the amount of text decides. There are fewer where more would be twins.

    The cues of `kept` topics are taken. Each list of `earlier` words anchors a subject first, if one of them can.
    """
    wanted = (count or int(np.clip(round(terms.words ** (1 / 3) / 1.5), 5, 60))) - len(kept)
    names, groups = np.array(terms.names), _Groups(terms)
    for cues in kept:
        groups.add(np.flatnonzero(np.isin(names, cues)).tolist())
    continued = [groups.anchor(np.isin(names, words), may_join=False) for words in earlier]
    while groups.anchor(groups.free, may_join=True, may_found=len(groups.members) - len(kept) < wanted) is not None:
        pass
    cues = [names[members[:_MOST_CUES]].tolist() for members in groups.members[len(kept) :]]
    namer = Namer(terms.batch, frozenset(names[terms.nouns >= _SURE_NOUN].tolist()))
    places = [None if at is None else at - len(kept) for at in continued]
    return Subjects(cues, list(map(namer.name, cues)), places, terms.related())


class _Groups:
    def __init__(self, terms: Terms) -> None:
        self._terms, self.free = terms, terms.is_specific.copy()
        self.members: list[list[int]] = []
        self._reviews = np.zeros((0, terms.reviews.shape[0]), dtype=bool)  # [groups, D]

    def add(self, members: list[int]) -> None:
        self.members.append(members)
        self.free[members] = False
        self._reviews = np.vstack([self._reviews, self._terms.reviews_with(members)])

    def anchor(self, among: Bools, *, may_join: bool, may_found: bool = True) -> int | None:
        """Take the best free term, with those like it, and return their group. Twins join the group they repeat."""
        terms, merit = self._terms, self._terms.merit * (self.free & among)
        if not merit.any():
            return None
        members = terms.like(int(merit.argmax()), self.free)
        reviews = terms.reviews_with(members)
        within, sizes = self._reviews[:, reviews].mean(axis=1), self._reviews.mean(axis=1)
        within *= within >= _LEAST_LIFT * sizes
        if may_join and within.max(initial=0) >= _MOSTLY:
            self.members[twin := int(within.argmax())] += members
            self.free[members] = False
            self._reviews[twin] |= reviews
            return twin
        if not may_found:
            return None
        self.add(members)
        return len(self.members) - 1


def _beyond_frequency(figures: Floats, uses: Floats | Ints) -> Floats:
    """Return by how many standard deviations each term's figure exceeds that of terms as common."""
    design = np.vander(np.log(uses), 3)
    residuals = figures - design @ np.linalg.lstsq(design, figures, rcond=None)[0]
    return np.asarray((residuals / (residuals.std() + 1e-3)).clip(-3, 2))


def _lemma_counts(batch: Batch) -> tuple[Counter[str], set[str]]:
    """Return how often each lemma is used, and those that too many reviews hold."""
    tokens = batch.tokens
    names, lemma = np.unique([word.lemma for word in tokens.words], return_inverse=True)
    counts = count_matrix(lemma[tokens.word], tokens.review, (len(names), tokens.reviews))
    everywhere = names[np.diff(counts.indptr) > _MOST_SHARE * tokens.reviews]
    return Counter(dict(zip(names.tolist(), counts.sum(axis=1).tolist(), strict=True))), set(everywhere.tolist())


def _noun_comes_first(batch: Batch) -> bool:
    return bool(batch.language.phrasing and batch.language.phrasing.noun_first)


def _noun_shares(batch: Batch, lemmas: Sequence[str]) -> Floats:
    stems = Stems.of(batch.tokens, batch.language)
    shares = dict(zip(stems.names, noun_shares(stems).tolist(), strict=True))
    return np.array([shares.get(lemma, shares.get(f"{lemma}s", 0)) for lemma in lemmas])
