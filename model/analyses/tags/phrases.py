"""Two-word phrases about nouns, found by word order: "brownie chunk", and "creamy base" in "the base is so creamy"."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from model.text.nouns import Stems, noun_shares
from model.text.words import Role

_LEAST_AS_NOUN = 0.1  # of a word's uses
_DEGREES_SKIPPED = 2


class Use(NamedTuple):
    review: int
    phrase: str  # two words, in the language's order
    passage: int = 0  # the review's first that holds it


def find_nouns(stems: Stems) -> frozenset[str]:
    return frozenset(stems.names[at] for at in np.flatnonzero(noun_shares(stems) > _LEAST_AS_NOUN))


def find_phrases(stems: Stems, nouns: Collection[str]) -> list[Use]:
    """A negated phrase is left out: "not creamy" must not become a tag that says "creamy"."""
    cues, tokens = stems.language.phrasing, stems.tokens
    is_noun = stems.among(nouns) & (tokens.role == Role.CONTENT)
    noun = np.flatnonzero(is_noun)  # every passage ends in a token of its own, so none of these is the last
    beside = noun + 1 if cues.noun_first else noun - 1
    adjacent = stems.informative[beside] & (tokens.role[np.minimum(noun, beside) - 1] != Role.NEGATOR)

    linked, degree = stems.among(cues.links)[noun + 1], stems.among(cues.degrees)
    said = noun + 1 + linked
    for _ in range(_DEGREES_SKIPPED):
        said += degree[said]
    is_said = (linked | cues.noun_first) & (said > noun + 1) & stems.informative[said] & ~is_noun[said]
    is_said &= cues.noun_first | ~is_noun[noun - 1]  # "the ice cream is good" says nothing of cream

    nouns_at, modifiers_at = (
        np.concatenate([noun[adjacent], noun[is_said]]),
        np.concatenate([beside[adjacent], said[is_said]]),
    )
    first, second = (nouns_at, modifiers_at) if cues.noun_first else (modifiers_at, nouns_at)
    reviews = tokens.review[nouns_at]
    places = tokens.passage[nouns_at] - tokens.first_passage[reviews]
    rows = np.stack([reviews, stems.stem[first], stems.stem[second], places], axis=1)[np.argsort(places)]
    rows = rows[np.unique(rows[:, :3], axis=0, return_index=True)[1]].tolist()
    return [Use(review, f"{stems.names[one]} {stems.names[two]}", at) for review, one, two, at in rows if one != two]
