"""Find the sentences that a platform adds to reviews, such as "This review was collected as part of a promotion"."""

import numpy as np

from model.arrays import Bools, Ints, starts_a_run
from model.text.keys import digests
from model.text.tokens import Tokens
from model.text.words import Role

_LEAST_WORDS, _LEAST_TEXTS, _LEAST_SHARE, _IN_ONE_PLACE = 6, 15, 0.004, 0.9
_LEAST_REST = 4  # words: a platform adds its sentence to a text that says something without it


def passage_digests(tokens: Tokens) -> Ints:
    """Return a key for each passage, equal where two have the same words."""
    return digests(tokens.form_keys[tokens.word], tokens.passage, tokens.passages)


def find_boilerplate(tokens: Tokens, in_title: Bools) -> Ints:
    """Return the digests of passages that many texts have in one place. `in_title` [S] marks those left out.

    People repeat each other too, but only in short sentences, or anywhere in their texts.
    """
    is_word, review = tokens.role < Role.EMOJI, tokens.review_of_passage
    words = np.bincount(tokens.passage[is_word], minlength=tokens.passages)
    in_brackets = tokens.spread([word.form in "([" for word in tokens.words])[starts_a_run(tokens.passage)] > 0
    # Texts that differ only in their numbers count once.
    wordings = digests(tokens.form_keys[tokens.word[is_word]], tokens.review[is_word], tokens.reviews)
    is_first_of_its_kind = np.isin(review, np.unique(wordings, return_index=True)[1])
    place = np.arange(tokens.passages) - (tokens.first_passage[:-1] + np.bincount(review, in_title).astype(int))[review]
    rest = np.bincount(review, words * ~in_title)[review] - words
    chosen = is_first_of_its_kind & ~in_title & (rest >= _LEAST_REST) & (in_brackets | (words >= _LEAST_WORDS))

    keys, kind, uses = np.unique(passage_digests(tokens)[chosen], return_inverse=True, return_counts=True)
    from_the_end = np.arange(tokens.passages) - tokens.first_passage[1:][review]
    pairs = np.stack([np.tile(kind, 2), np.append(place[chosen], from_the_end[chosen])])
    is_common = uses[pairs[0]] >= max(_LEAST_TEXTS, _LEAST_SHARE * tokens.reviews)
    (kinds, _), in_place = np.unique(pairs[:, is_common], axis=1, return_counts=True)
    return np.unique(keys[kinds[in_place >= _IN_ONE_PLACE * uses[kinds]]])
