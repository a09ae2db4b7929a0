"""Mask brand names: left in, they would pin a brand to its past and become topics."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from model.arrays import Bools, Ints
from model.text.keys import joined
from model.text.languages import Language
from model.text.tokens import Tokens, spellings
from model.text.words import Role, analyse

_MASK = "@"


class Names(NamedTuple):
    """Marks for each token."""

    is_name: Bools
    is_own: Bools  # a name of the brand that its review is about
    is_sure: Bools  # that, or no everyday word: in other brands' reviews, "vanilla" is a flavour

    @property
    def goes_on(self) -> Bools:
        """Mark each token of a name but its first."""
        return self.is_name & np.roll(self.is_name, 1)


def find_names(tokens: Tokens, names: Mapping[str, int], brands: Ints, language: Language) -> Names:
    """`names` gives each one's brand, and `brands` each review's."""
    keys = np.array([word.name_key for word in tokens.words])
    is_word = np.array([word.known for word in tokens.words])
    is_name, is_own, is_sure = np.zeros((3, len(tokens.word)), dtype=bool)
    for length, (first_keys, name_keys, owners) in _patterns(tuple(names.items()), language).items():
        starts = np.flatnonzero(np.isin(keys, first_keys)[tokens.word[: max(len(is_name) - length + 1, 0)]])
        said, places = reduce(joined, (keys[tokens.word[starts + step]] for step in range(length))), np.arange(length)
        found = starts[np.isin(said, name_keys)]
        is_name[found[:, None] + places] = True
        is_sure[found[(length > 1) | ~is_word[tokens.word[found]], None] + places] = True
        said_of = joined(said, brands[tokens.review_of_passage[tokens.passage[starts]]])
        is_own[starts[np.isin(said_of, joined(name_keys, owners)), None] + places] = True
    return Names(is_name, is_own, is_sure | is_own)


def mask_names(tokens: Tokens, names: Names, language: Language) -> Tokens:
    """Replace every mention of a name by one and the same token."""
    word = np.where(names.is_sure, len(tokens.words), tokens.word)
    goes_on = names.is_sure & np.roll(names.is_sure, 1)
    return replace(tokens, words=[*tokens.words, analyse(_MASK, language)], word=word).only(~goes_on)


@lru_cache(maxsize=8)
def _patterns(names: tuple[tuple[str, int], ...], language: Language) -> dict[int, tuple[Ints, Ints, Ints]]:
    """Return, by length in tokens, the keys of the names' first tokens and of the whole names, and their brands."""
    by_length = defaultdict(list)
    for name, brand in names:
        for variant in _variants(name, language):
            by_length[len(variant)].append([*(analyse(spelling, language).name_key for spelling in variant), brand])
    columns = {length: np.array(rows).T for length, rows in by_length.items()}
    return {length: (keys[0], reduce(joined, keys[:-1]), keys[-1]) for length, keys in columns.items()}


def _variants(name: str, language: Language) -> Iterator[list[str]]:
    whole = spellings(name)
    words = [spelling for spelling in whole if spelling[0].isalnum()]
    # A brand called "A" or "5" must not take that word out of every review.
    if not words or (len(words) == 1 and analyse(words[0], language).role != Role.CONTENT):
        return
    yield whole
    yield words
    yield ["".join(words)]
    yield ["and" if spelling == "&" else spelling for spelling in whole]
    # "Dazs" alone names its brand; "Best", of "Pets Best", does not.
    yield from ([spelling] for spelling in words if not analyse(spelling, language).known)
