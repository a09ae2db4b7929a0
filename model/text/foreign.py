"""Tell which reviews are in another language, by their function words."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Ints
from model.text.keys import count_matrix
from model.text.languages import CURATED, LANGUAGES, language
from model.text.tokens import Tokens, tokenize
from model.text.words import Role

_LEAST_VOTES = 2
_LEAST_FOREIGN_SHARE = 0.1
_SAMPLE = 2000
_FAVOUR = 1.25  # for a curated language: Indonesian and Malay share nearly all their grammar


def foreign_reviews(tokens: Tokens) -> Bools:
    """Mark the reviews with more of some other language's grammar than of their market's."""
    own, others = _votes(tokens)
    most = others.max(axis=1).toarray()
    plainly_foreign = (most >= _LEAST_VOTES) & (most > own)
    # "Excelente servicio" has no grammar to go by, but its words are those of the plainly foreign reviews.
    known = np.array([word.known for word in tokens.words])
    uses = np.bincount(tokens.word, minlength=len(known))
    foreign_uses = np.bincount(tokens.word[plainly_foreign[tokens.review]], minlength=len(known))
    foreign_word = ~known & (foreign_uses >= np.maximum(_LEAST_VOTES, _LEAST_FOREIGN_SHARE * uses))
    is_word = tokens.role < Role.EMOJI
    words, known_words = tokens.count(is_word), tokens.count(is_word & known[tokens.word])
    mostly_unknown = (most > own) & (words > 3 * known_words + 2)
    return np.asarray(plainly_foreign | mostly_unknown | (tokens.count(foreign_word[tokens.word]) > known_words))


def prevailing_language(texts: Sequence[str], expected: str) -> str:
    """Return the language that most of the text is in: `expected`, unless another clearly outvotes it."""
    own, others = _votes(tokenize(texts[:: 1 + len(texts) // _SAMPLE], language(expected)))
    totals = others.sum(axis=0)
    best = np.where(np.isin(LANGUAGES, CURATED), _FAVOUR * totals, totals).argmax()
    return LANGUAGES[best] if totals.max() > max(2 * own.sum(), min(len(texts), _SAMPLE) / 4) else expected


def _votes(tokens: Tokens) -> tuple[Ints, csr_array]:
    """Count each review's own function words, and its unknown words that are function words elsewhere."""
    homes = _function_word_homes()
    pairs = [(at, home) for at, word in enumerate(tokens.words) if not word.known for home in homes.get(word.form, ())]
    words, languages = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    votes = count_matrix(words, languages, (len(tokens.words), len(LANGUAGES)))
    unknown = (np.diff(votes.indptr) > 0)[tokens.word]
    uses = count_matrix(tokens.review[unknown], tokens.word[unknown], (tokens.reviews, len(tokens.words)))
    # "a", "y" and "e" are words in many languages.
    grammar = np.array([word.role == Role.FUNCTION and len(word.form) > 1 for word in tokens.words])
    return tokens.count(grammar[tokens.word]), uses @ votes


@cache
def _function_word_homes() -> dict[str, list[int]]:
    homes = defaultdict(list)
    for position, code in enumerate(LANGUAGES):
        for word in language(code).function_words:
            homes[word].append(position)
    return dict(homes)
