"""A corpus's terms and passages, and what they mean: by the pretrained encoder, or by the built-in word vectors."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints
from model.text.corpus import Corpus
from model.text.embeddings import look_up, word_index
from model.text.keys import digests, joined
from model.text.words import Role
from model.topics.kinds import thesaurus
from model.topics.meaning import Encode
from model.topics.rules import Terms

Read = Callable[[Ints], list[str]]  # the texts of some of a corpus's passages

_ORDINARY_WORDS = 6000  # the commonest
_TERMS_OF_A_REPEAT = 12


class Space:
    def __init__(self, corpus: Corpus, read: Read, encoder: Encode | None) -> None:
        self.corpus, self.read, self.encoder, self.terms = corpus, read, encoder, Terms(corpus.tokens)
        self.name_parts, tokens = _parts_of_names(corpus.masks.brand_names), corpus.tokens
        lists = ((word.lemma, word.language.vague, word.language.venting, self.name_parts) for word in self.terms.words)
        self.is_key = np.array([all(lemma not in each for each in own) for lemma, *own in lists], dtype=bool)
        self.is_key &= np.array([word.role == Role.CONTENT for word in self.terms.words], dtype=bool)
        is_light = np.array([word.lemma in word.language.light for word in self.terms.words], dtype=bool)
        self.is_key &= self.terms.is_negated | ~is_light
        self.is_english = list(corpus.masks.languages) == ["en"]
        self.lengths = np.bincount(tokens.passage[tokens.role < Role.EMOJI], minlength=tokens.passages)

    @property
    def encode(self) -> Encode:
        return self.encoder or look_up

    @property
    def encode_words(self) -> Encode:
        """What the encoder makes of English words is built in."""
        return look_up if self.is_english else self.encode

    @cached_property
    def by_review(self) -> csr_array:
        """Return [reviews, terms]."""
        return csr_array(self.corpus.by_review(self.terms.held).sign())

    @cached_property
    def is_original(self) -> Bools:
        """Mark the reviews that repeat no earlier one. Short ones agree by chance, so only a long one can repeat.

        A term that no other review holds is passed over, since a repeat often differs by a number or a slip.
        """
        shared = csr_array(self.by_review[:, self.by_review.sum(axis=0) > 1]).sorted_indices()
        sizes = np.diff(shared.indptr)
        keys = digests(shared.indices.astype(np.int64), np.repeat(np.arange(len(sizes)), sizes), len(sizes))
        is_original = sizes < _TERMS_OF_A_REPEAT
        is_original[np.unique(keys, return_index=True)[1]] = True
        return np.asarray(is_original)

    def draw(self, among: Bools, most: int) -> Ints:
        """Digests decide, so the machine and the order of arrival do not."""
        places = np.flatnonzero(among)
        review = self.corpus.tokens.review_of_passage[places]
        lots = joined(self.corpus.passage_digests[places], self.corpus.fingerprints[review])
        return places[np.argsort(lots, kind="stable")[:most]]

    def meanings(self, passages: Ints) -> Floats:
        """Brands' names and handles are left out."""
        names = sorted((name for name in self.corpus.masks.brand_names if len(name) > 1), key=len, reverse=True)
        spelled = "|".join(r"\W?".join(map(re.escape, name.split())) for name in names) or "(?!)"
        brands = re.compile(rf"@\w+|\b(?:{spelled})(?:'?s)?\b", re.IGNORECASE)
        return self.encode([brands.sub(" ", text) for text in self.read(passages)])


def _parts_of_names(names: Sequence[str]) -> set[str]:
    """Return the longer names' own words: "Uber" of "UberEats", but not "Cash" of "Cash App"."""
    split = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().split() for name in names)
    forms = ({word, word.removesuffix("s")} for words in split if len(words) > 1 for word in words)
    ordinary = thesaurus().keys() & word_index().words[:_ORDINARY_WORDS]
    return set[str]().union(*(each for each in forms if each.isdisjoint(ordinary)))
