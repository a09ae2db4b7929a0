"""The sentiment head's view of text: words and word pairs as written, grammar and negation included."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Ints
from model.text.keys import count_matrix, joined
from model.text.tokens import Tokens


@dataclass(frozen=True)
class Ngrams:
    keys: Ints  # [kinds] sorted
    features: csr_array  # [reviews, kinds] 1 + log count, each row of unit length


def find_ngrams(tokens: Tokens) -> Ngrams:
    words = tokens.spread([word.form_key for word in tokens.words])
    paired = tokens.review[1:] == tokens.review[:-1]
    pairs = joined(words[:-1][paired], words[1:][paired])
    keys, kind = np.unique(np.concatenate([words, pairs]), return_inverse=True)
    reviews = np.concatenate([tokens.review, tokens.review[1:][paired]])
    features = count_matrix(reviews, kind, (tokens.reviews, len(keys)))
    features.data = 1 + np.log(features.data)
    features.data /= np.repeat(np.sqrt(features.power(2).sum(axis=1)), np.diff(features.indptr))
    return Ngrams(keys, features)
