"""What each review says of each of its topics and problems, from its passages."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints
from model.text.tokens import Tokens
from model.text.words import Role
from model.verdicts import Judged, Verdict

_SHORT_PASSAGE, _LONG_PASSAGE = 8, 30  # words


class Mentions(NamedTuple):
    """Columns, with an entry for each review and each of its topics. Problems are shared out among themselves."""

    review: Ints
    topic: Ints
    share: Floats  # of what the review says on topics
    polarity: Floats  # the mean of its complaints and praise on the topic, and NaN without any
    is_request: Bools  # one of its passages on the topic is
    blame: Floats  # the share of its complaints about topics
    credit: Floats  # and of its praise
    place: Ints  # of the passage to quote
    quote_score: Floats


def find_mentions(tokens: Tokens, about: csr_array, judged: Judged, is_problem: Bools) -> Mentions:
    """`about` [passages, topics] holds the strength of the cues found. What is said of another firm is left out."""
    (verdicts, polarity), (passage, topic) = judged, about.nonzero()
    is_own = verdicts[passage] != Verdict.OTHER_BRAND
    passage, topic, strength = passage[is_own], topic[is_own], about.data[about.data != 0][is_own]
    weight = _shares(np.ones(len(passage)), 2 * passage + is_problem[topic])
    pairs, pair = np.unique(tokens.review_of_passage[passage] * np.int64(about.shape[1]) + topic, return_inverse=True)
    review, said = pairs // about.shape[1], polarity[passage]
    of_problem = is_problem[pairs % about.shape[1]]
    counts, is_request = judged.takes_a_side[passage], np.bincount(pair, verdicts[passage] == Verdict.REQUEST) > 0
    talk, sides = np.bincount(pair, weight), np.bincount(pair, counts)
    mean = np.bincount(pair, np.where(counts, said, 0)) / sides.clip(min=1)
    is_unread = np.bincount(pair, ~np.isnan(said)) == 0
    # A problem takes blame however calmly it is reported, and never credit.
    felt = (talk * np.where(of_problem, side < 0, (side * mean + is_unread).clip(min=0)) for side in (-1, 1))
    share, blame, credit = (_shares(each, 2 * review + of_problem) for each in (talk, *felt))

    lengths = np.bincount(tokens.passage[tokens.role < Role.EMOJI], minlength=len(polarity))[passage].clip(min=1)
    readable = np.minimum(1, np.minimum((lengths / _SHORT_PASSAGE) ** 2, _LONG_PASSAGE / lengths))
    agreeing = np.nan_to_num(said * counts * np.sign(mean[pair]))  # a quote says what its review says of the topic
    merit = readable * np.sqrt(weight) * strength.clip(max=1.5) * (0.3 + agreeing.clip(min=0)) * (agreeing >= 0)
    ranked = np.lexsort((passage, -merit, pair))
    best = ranked[np.unique(pair[ranked], return_index=True)[1]]
    place = passage[best] - tokens.first_passage[review]
    mean = np.where(sides > 0, mean, np.nan)
    return Mentions(review, pairs % about.shape[1], share, mean, is_request, blame, credit, place, merit[best])


def _shares(amounts: Floats | Ints, groups: Ints) -> Floats:
    return np.asarray(amounts / np.bincount(groups, amounts)[groups].clip(min=1e-9))
