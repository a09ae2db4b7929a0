"""Tell which reviews say something that can be read. The rest get no polarity, rather than an average one."""

import numpy as np

from model.arrays import Bools
from model.text.keys import KeyCounts
from model.text.ngrams import ngram_keys
from model.text.tokens import Tokens
from model.text.words import Role

_FAMILIAR_AFTER = 2  # rated reviews
_SAYS_SOMETHING = (Role.CONTENT, Role.FILLER, Role.NEGATOR, Role.EMOJI)


def says_something(tokens: Tokens) -> Bools:
    """Mark the reviews with more than punctuation and grammar: not "n/a", "..." or a brand's name alone."""
    return tokens.count(tokens.having(*_SAYS_SOMETHING)) > 0


def legible(tokens: Tokens, rated: KeyCounts) -> Bools:
    """Mark the reviews with at least a third of their informative words in the dictionary or in `rated` reviews."""
    keys = ngram_keys(tokens.lemma_keys)
    familiar = np.array([word.known for word in tokens.words]) | (rated.of(keys) >= _FAMILIAR_AFTER)
    informative = tokens.having(*_SAYS_SOMETHING)
    return np.asarray(3 * tokens.count(informative & familiar[tokens.word]) >= tokens.count(informative).clip(min=1))
