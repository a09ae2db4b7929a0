"""The reader's view of text, grammar included: which lemmas and word pairs each review holds.

A lemma counts as another after a negator, and once more in the first passage, which is often a title or a verdict.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Ints, starts_a_run
from model.text.keys import joined
from model.text.terms import NEGATION_REACH
from model.text.tokens import Tokens
from model.text.words import Role, key_of

_REVIEW_BITS = 24  # a use is a key with its review in the low bits, so that one sort groups and orders them all
_REVIEW_MASK = (1 << _REVIEW_BITS) - 1
_NEGATED, _OPENING = key_of("negated"), key_of("opening")


@dataclass(frozen=True)
class Ngrams:
    keys: Ints  # [kinds] sorted
    features: csr_array  # [kinds, reviews] equal within a review, and of unit length

    def document_frequency(self, chosen: Bools) -> Ints:
        """Count the chosen reviews that hold each n-gram."""
        return np.add.reduceat(chosen[self.features.indices], self.features.indptr[:-1], dtype=np.int32)


def find_ngrams(tokens: Tokens) -> Ngrams:
    lemmas = tokens.lemma_keys[tokens.word]
    lemmas[_negated(tokens)] ^= _NEGATED
    opening = tokens.passage == np.maximum.accumulate(tokens.passage * starts_a_run(tokens.review))
    forms = tokens.form_keys[tokens.word]
    # Every review ends in the same token, so a pair across two of them says only how the second begins.
    pairs = joined(np.roll(forms, 1), forms)

    uses = np.concatenate([lemmas, pairs, lemmas[opening] ^ _OPENING])
    uses &= ~_REVIEW_MASK
    uses |= np.concatenate([tokens.review, tokens.review, tokens.review[opening]])
    uses.sort()
    uses = uses[starts_a_run(uses)]
    reviews, keys = (uses & _REVIEW_MASK).astype(np.int32), ngram_keys(uses)
    starts = np.flatnonzero(starts_a_run(keys))
    scale = np.bincount(reviews, minlength=tokens.reviews).clip(min=1).astype(np.float32) ** -0.5
    offsets = np.append(starts, len(uses)).astype(np.int32)
    return Ngrams(keys[starts], csr_array((scale[reviews], reviews, offsets), shape=(len(starts), tokens.reviews)))


def ngram_keys(keys: Ints) -> Ints:
    return keys >> _REVIEW_BITS


def _negated(tokens: Tokens) -> Ints:
    """Return the positions within reach of a negator."""
    reached = [np.flatnonzero(tokens.role == Role.NEGATOR)]
    for _ in range(NEGATION_REACH):
        following = reached[-1] + 1
        reached.append(following[~np.isin(tokens.role[following], (Role.BREAK, Role.NEGATOR))])
    return np.concatenate(reached[1:])
