"""What each review says of each of its topics and problems, from its passages."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints
from model.text.tokens import Tokens
from model.text.words import Role

_SHORT_PASSAGE, _LONG_PASSAGE = 8, 30  # words


class Mentions(NamedTuple):
    """Columns, with an entry for each review and each of its topics. Problems are shared out among themselves."""

    review: Ints
    topic: Ints
    share: Floats  # of what the review says on topics
    polarity: Floats  # the mean of its passages on the topic
    blame: Floats  # the share of its complaints about topics
    credit: Floats  # and of its praise
    place: Ints  # of the passage to quote
    quote_score: Floats


def find_mentions(tokens: Tokens, about: csr_array, polarity: Floats, is_problem: Bools) -> Mentions:
    """`about` [passages, topics] holds the strength of the cues found. `polarity` is NaN where nothing was read."""
    passage, topic = about.nonzero()
    strength, weight = about.data[about.data != 0], _shares(np.ones(len(passage)), 2 * passage + is_problem[topic])
    pairs, pair = np.unique(tokens.review_of_passage[passage] * np.int64(about.shape[1]) + topic, return_inverse=True)
    review, said = pairs // about.shape[1], polarity[passage]
    of_problem = is_problem[pairs % about.shape[1]]
    talk, mean = np.bincount(pair, weight), np.bincount(pair, said) / np.bincount(pair)
    # A problem takes blame however calmly it is reported, and never credit.
    felt = (talk * np.where(of_problem, side < 0, np.nan_to_num(side * mean, nan=1).clip(min=0)) for side in (-1, 1))
    share, blame, credit = (_shares(each, 2 * review + of_problem) for each in (talk, *felt))

    lengths = np.bincount(tokens.passage[tokens.role < Role.EMOJI], minlength=len(polarity))[passage].clip(min=1)
    readable = np.minimum(1, np.minimum((lengths / _SHORT_PASSAGE) ** 2, _LONG_PASSAGE / lengths))
    agreeing = np.nan_to_num(said * np.sign(mean[pair]))  # a quote says what its review says of the topic
    merit = readable * np.sqrt(weight) * strength.clip(max=1.5) * (0.3 + agreeing.clip(min=0)) * (agreeing >= 0)
    ranked = np.lexsort((passage, -merit, pair))
    best = ranked[np.unique(pair[ranked], return_index=True)[1]]
    place = passage[best] - tokens.first_passage[review]
    return Mentions(review, pairs % about.shape[1], share, mean, blame, credit, place, merit[best])


def _shares(amounts: Floats | Ints, groups: Ints) -> Floats:
    return np.asarray(amounts / np.bincount(groups, amounts)[groups].clip(min=1e-9))
