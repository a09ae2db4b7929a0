"""Mask brand names: left in, they would pin a brand to its past and become topics."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, reduce

import numpy as np

from model.arrays import Ints
from model.text.keys import joined
from model.text.languages import Language
from model.text.tokens import Tokens, spellings
from model.text.words import Role, analyse

_MASK = "@"


def mask_names(tokens: Tokens, names: Sequence[str], language: Language) -> Tokens:
    """Replace every mention of a name by one and the same token."""
    keys = np.array([word.name_key for word in tokens.words])
    masked = np.zeros(len(tokens.word), dtype=bool)
    for length, (first_keys, name_keys) in _patterns(tuple(names), language).items():
        starts = np.flatnonzero(np.isin(keys, first_keys)[tokens.word[: max(len(masked) - length + 1, 0)]])
        found = np.isin(reduce(joined, (keys[tokens.word[starts + step]] for step in range(length))), name_keys)
        masked[starts[found, None] + np.arange(length)] = True
    word = np.where(masked, len(tokens.words), tokens.word)
    continues_a_name = masked & np.roll(masked, 1)
    return replace(tokens, words=[*tokens.words, analyse(_MASK, language)], word=word).only(~continues_a_name)


@lru_cache(maxsize=8)
def _patterns(names: tuple[str, ...], language: Language) -> dict[int, tuple[Ints, Ints]]:
    """Return, by length in tokens, the keys of the names' first tokens and of the whole names."""
    by_length = defaultdict(list)
    for name in names:
        for variant in _variants(name, language):
            by_length[len(variant)].append([analyse(spelling, language).name_key for spelling in variant])
    columns = {length: np.array(keys).T for length, keys in by_length.items()}
    return {length: (keys[0], reduce(joined, keys)) for length, keys in columns.items()}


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
