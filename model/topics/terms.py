"""The commonest terms of a sample: which are used alike, and which would make a good anchor for a subject."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.special import rel_entr

from model.arrays import Bools, Floats, Ints
from model.levels import nearest_level
from model.minimums import TooLittleText
from model.text.corpus import Corpus
from model.text.keys import count_matrix, largest
from model.text.languages import Language
from model.text.nouns import as_nouns
from model.text.words import Role
from model.topics.cues import words_of
from model.topics.keywords import Related
from model.topics.meaning import Encode, fit_any_subject, in_context
from model.vectors import word_vectors

_MOST_TERMS, _MOST_DIMENSIONS, _MOST_RELATED = 1500, 100, 25
_LEAST_REVIEWS, _LEAST_SHARE, _MOST_SHARE = 8, 0.003, 0.3  # of an anchor. One that is commoner would catch all.
_PASSAGES = 3.5  # in the review of usual length that those shares are for
_TOWERING = 2.5  # times the third commonest noun: so "app" names a market of apps, and no subject in it
_RELATED, _ALIKE, _CLOSE, _SYNONYMOUS = 0.35, 0.5, 0.6, 0.75  # cosines
_SHARED_WORD = 0.3  # added to the cosine of "response" and "quick response"
_SURE_NOUN, _LEAST_NOUN = 0.3, 0.1
_USUAL_NOUN = 0.45  # what English shows at the upper quintile. Other languages mark their nouns less often.
_ONE_LANGUAGE, _BEYOND_ITS_SHARE = 0.85, (0.15, 0.35)  # where there are many, half is a lot for one
_FEW_TERMS = 20
_ON_ITS_OWN = 0.5  # of a word's uses. "Cream" mostly stands in "ice cream", and so anchors nothing.


class SubjectTerms:
    def __init__(self, corpus: Corpus, device: torch.device, encode: Encode | None = None) -> None:
        """With `encode`, terms are alike by their meaning. No passage shows that "prix" is used like "prijs"."""
        self.corpus, vocabulary, values = corpus, corpus.vocabulary, np.nan_to_num(corpus.values_or_polarity)
        counts = corpus.count(vocabulary)
        common = largest(uses := counts.by_passage.sign().sum(axis=0), _MOST_TERMS * min(len(corpus.languages), 3))
        if not counts.by_passage.nnz:
            raise TooLittleText("Topics need subjects that several reviews name, and these reviews name none.")
        self.names, self.words = [vocabulary.terms[at] for at in common], float(counts.by_passage.sum())
        self.reviews, self.uses = csr_array(counts.by_review[:, common].sign()), uses[common].clip(min=1)
        self._share = self.reviews.sum(axis=0).clip(min=1) / len(values)
        # Most long reviews of a resort speak of its beach, but few of their passages do.
        self._breadth = np.minimum(self._share, _PASSAGES * self.uses / counts.by_passage.shape[0])
        self._by_language, self._by_meaning = corpus.by_language(self.reviews), encode is not None
        self._spoken = self._by_language.argmax(axis=1)
        if encode:
            self.vectors = in_context(
                meanings := encode(self.names), self._spoken, corpus, counts.by_passage[:, common]
            )
        else:
            levels, generator = nearest_level(values)[corpus.tokens.review_of_passage], torch.Generator().manual_seed(0)
            vectors = word_vectors(counts.by_passage, common, self._dimensions(), generator, device, levels)
            self.vectors = vectors.cpu().numpy()

        self.languages = [corpus.languages[at] for at in self._spoken]
        words = list(map(words_of, self.names, self.languages))
        self._lemmas = [{word.lemma for word in each} for each in words]
        self._letters = np.array([name.replace(" ", "") for name in self.names])
        heads = [each[0 if each[0].language.phrasing.noun_first else -1] for each in words]
        self.as_noun = as_nouns(corpus.tokens, corpus.languages)
        self.nouns = _noun_shares(corpus, self.as_noun, [head.lemma for head in heads])
        if encode:  # a translation can show what the few cues of a term's own language do not
            synonyms = self.vectors @ self.vectors.T >= _SYNONYMOUS
            self.nouns = np.minimum(
                self.nouns, synonyms @ (self.uses * self.nouns) / (synonyms @ self.uses).clip(min=1)
            )
        self._action_nouns = _action_nouns(self.names, self.nouns, corpus.languages[0])
        self.nouns[list(self._action_nouns)] = _SURE_NOUN
        self._known = np.array([all(word.known for word in each) for each in words])
        is_negated = np.array([any(word.role == Role.NEGATOR for word in each) for each in words])
        self.is_specific = ~is_negated & np.array([head.lemma not in head.language.vague for head in heads])
        if encode:
            self.is_specific &= ~fit_any_subject(meanings, encode)
        is_phrase = np.array([len(each) > 1 for each in words])
        occurrences, everywhere = _lemma_counts(corpus)
        is_part = ~is_phrase & (self.uses < [_ON_ITS_OWN * occurrences[head.lemma] for head in heads])
        # "Pet insurance" names the whole market.
        self.is_specific &= ~(
            is_phrase
            & [each - everywhere <= head.language.vague for each, head in zip(self._lemmas, heads, strict=True)]
        )
        in_common = set[str]().union(*compress(self._lemmas, is_phrase & (self._breadth > _MOST_SHARE / 2)))
        self.is_specific &= ~(is_part & [head.lemma in in_common for head in heads])
        self.is_specific &= self.uses >= _LEAST_REVIEWS / 2  # else its vector is chance
        merit = self._merit(values) * np.where(is_phrase, 1.5, ~is_part)
        # A subject has many wordings, and an idiom has one.
        self.merit = np.sqrt(merit * np.maximum(merit, (self.vectors @ self.vectors.T >= _ALIKE) @ merit))

    def like(self, anchor: int, among: Bools) -> list[int]:
        """Return the anchor and those used like it. One that is no noun, or far commoner, must be all but a synonym."""
        own = self._lemmas[anchor]
        is_nested = np.array([own <= other or other < own for other in self._lemmas])
        is_same = self._letters == self._letters[anchor]  # "preexisting" and "pre existing"
        is_same[[each for pair in self._action_nouns.items() if anchor in pair for each in pair]] = True
        likeness = self.vectors @ self.vectors[anchor] + _SHARED_WORD * is_nested + is_same
        is_plain = (self.nouns >= _LEAST_NOUN) & (self.uses <= 2 * self.uses[anchor])
        least = np.where(is_plain, np.where(self.nouns >= _SURE_NOUN, _ALIKE, _CLOSE), _SYNONYMOUS)
        is_alike = among & (likeness >= least) & (self._breadth <= _MOST_SHARE / 2)
        ranked = np.flatnonzero(is_alike)[np.argsort(-(likeness * self.uses)[is_alike], kind="stable")].tolist()
        return [anchor, *(term for term in ranked if term != anchor)]

    def for_a_name(self, members: Sequence[int]) -> tuple[list[str], Language]:
        """Return a group's anchor, and the plain nouns that are close enough to stand beside it.

        They are in the first of the market's languages that the group has a close term in.
        """
        is_close = self.vectors @ self.vectors[members[0]] >= _CLOSE
        is_close[members[0]] = True
        spoken = min(self._spoken[term] for term in members if is_close[term])
        own = [term for term in members if is_close[term] and self._spoken[term] == spoken]
        anchor, *others = (self._action_nouns.get(term, term) for term in own)
        nouns = (term for term in others if self.nouns[term] >= _SURE_NOUN and self._known[term])
        return [self.names[term] for term in dict.fromkeys([anchor, *nouns])], self.languages[anchor]

    def likeness(self, ours: Sequence[int], theirs: Sequence[int]) -> float:
        """Return the cosine of two groups."""
        first, second = (self.uses[terms] @ self.vectors[terms] for terms in (ours, theirs))
        return float(first @ second / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-9))

    def is_untranslated(self, terms: Sequence[int]) -> bool:
        """Say whether they keep to one language far more than the market does. The encoder does not know such words."""
        own, usual = (
            uses / uses.sum() for uses in (self._by_language[terms].sum(axis=0), self._by_language.sum(axis=0))
        )
        least, most = usual[own.argmax()] + np.array(_BEYOND_ITS_SHARE)
        return bool(self._by_meaning and own.max() >= np.clip(_ONE_LANGUAGE, least, most))

    def reviews_with(self, terms: Sequence[int]) -> Bools:
        return np.asarray(self.reviews @ np.isin(np.arange(len(self.names)), terms) > 0)

    def related(self) -> Related:
        cosines = self.vectors @ self.vectors.T * (self.is_specific & (self.nouns >= _LEAST_NOUN))
        np.fill_diagonal(cosines, 0)
        nearest = torch.as_tensor(cosines).topk(min(_MOST_RELATED, len(cosines))).indices.numpy()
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

    def _merit(self, values: Floats) -> Floats:
        """Prefer common nouns that a review dwells on, that lean to complaint, and that are not one brand's alone."""
        reviews, room = self._share * len(values), self.reviews.T @ self.reviews.sum(axis=1)
        dwelling = _beyond_frequency(np.log((self.uses - reviews + 1) / room.clip(min=1) / self._share), self.uses)
        lean = self.reviews.T @ values / reviews - values.mean()
        _, brand = np.unique(self.corpus.brands, return_inverse=True)
        by_brand = (count_matrix(brand, np.arange(len(brand)), (brand.max() + 1, len(brand))) @ self.reviews).toarray()
        usual = by_brand.sum(axis=1, keepdims=True) / by_brand.sum()
        partiality = rel_entr((by_brand + 10 * usual) / (reviews + 10), usual).sum(axis=0)
        merit = self.uses**0.6 * np.exp(0.5 * dwelling - lean - partiality) * (self.nouns / _SURE_NOUN).clip(0.1, 1)
        is_fit = self.is_specific & (reviews >= _LEAST_REVIEWS) & (self._share >= _LEAST_SHARE)
        # Where a market has but a few subjects, each is in a good part of its reviews.
        is_good = is_fit & (self.nouns >= _LEAST_NOUN)
        is_good &= self._breadth <= min(_MOST_SHARE, _TOWERING * np.sort(self._breadth * is_good)[-3:][0])
        return np.asarray(merit * (is_good if np.count_nonzero(is_good) >= _FEW_TERMS else is_fit))


def _beyond_frequency(figures: Floats, uses: Floats | Ints) -> Floats:
    """Return by how many standard deviations each term's figure exceeds that of terms as common."""
    design = np.vander(np.log(uses), 3)
    residuals = figures - design @ np.linalg.lstsq(design, figures, rcond=None)[0]
    return np.asarray((residuals / (residuals.std() + 1e-3)).clip(-3, 2))


def _lemma_counts(corpus: Corpus) -> tuple[Counter[str], set[str]]:
    """Return how often each lemma is used, and those that too many reviews hold."""
    tokens = corpus.tokens
    names, lemma = np.unique([word.lemma for word in tokens.words], return_inverse=True)
    counts = count_matrix(lemma[tokens.word], tokens.review, (len(names), tokens.reviews))
    everywhere = names[np.diff(counts.indptr) > _MOST_SHARE * tokens.reviews]
    return Counter(dict(zip(names.tolist(), counts.sum(axis=1).tolist(), strict=True))), set(everywhere.tolist())


def _noun_shares(corpus: Corpus, as_noun: Bools, lemmas: Sequence[str]) -> Floats:
    """All inflections count: "the state" is a noun, but "stated" shows that the lemma seldom is."""
    names, lemma = np.unique([word.lemma for word in corpus.tokens.words], return_inverse=True)
    uses, nouns = (np.bincount(lemma[corpus.tokens.word], weights, len(names)) for weights in (None, as_noun))
    shares = (nouns / uses.clip(min=1))[names.searchsorted(lemmas).clip(max=len(names) - 1)]
    return np.asarray(shares * max(1, _USUAL_NOUN / max(np.quantile(shares, 0.8), _LEAST_NOUN)))


def _action_nouns(names: Sequence[str], nouns: Floats, language: Language) -> dict[int, int]:
    """Return, by each verb that has one among the terms, its noun."""
    place, suffixes = (
        {name: at for at, name in enumerate(names)},
        language.phrasing.action_suffixes,
    )
    return {
        verb: noun
        for verb in np.flatnonzero(nouns < _LEAST_NOUN).tolist()
        for stem in (names[verb], names[verb].removesuffix("e"), names[verb].removesuffix("y") + "i")
        for suffix in suffixes
        if (noun := place.get(stem + suffix)) is not None and nouns[noun] >= _LEAST_NOUN
    }
