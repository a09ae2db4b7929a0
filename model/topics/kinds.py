"""What kind of word a term is, in a complaint. Example words teach that, for any language."""

import tomllib
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from importlib.resources import files

import numpy as np
from scipy.linalg import solve

from model.arrays import Bools, Floats, Ints, unit
from model.settings import CONCEPTS
from model.text.words import Word
from model.topics.meaning import Encode


class Kind(IntEnum):
    FAULT = 0  # "cold", "crash"
    FLAW = 1  # "wrong", "slow"
    THING = 2  # "address", "refund"
    ACTION = 3  # "work", "receive"
    PLAIN = 4  # "tell", "yesterday"
    VENTING = 5  # "awful", "scam"


# By the word's own kind: "no refund" and "cannot cancel" are faults, "not work" is a flaw, and "not cold" is nothing.
_NEGATED = np.array([Kind.PLAIN, Kind.FAULT, Kind.FAULT, Kind.FLAW, Kind.PLAIN, Kind.PLAIN])


def kinds_of(words: Sequence[Word], is_negated: Bools, encode: Encode) -> tuple[Ints, Floats]:
    """Return also the words' unit vectors. A word that is like no example is a thing: most rare words are."""
    centre, examples, weights = _kernel_ridge(encode)
    vectors = unit(encode([word.lemma if word.lemma in example_words() else word.form for word in words]) - centre)
    scores = np.square((_kernel(vectors, examples) @ weights).clip(min=0))
    is_sure = scores.max(axis=1) >= CONCEPTS.sure_share * (scores.sum(axis=1) + CONCEPTS.doubt)
    kinds = np.where(is_sure, scores.argmax(axis=1), Kind.THING)
    return np.where(is_negated, _NEGATED[kinds], kinds), vectors


@cache
def _kernel_ridge(encode: Encode) -> tuple[Floats, Floats, Floats]:
    vectors = encode(list(example_words()))
    examples, labels = unit(vectors - vectors.mean(axis=0)), np.eye(len(Kind), dtype=np.float32)
    gram = _kernel(examples, examples) + CONCEPTS.penalty * np.eye(len(examples), dtype=np.float32)
    return vectors.mean(axis=0), examples, solve(gram, labels[list(example_words().values())], assume_a="pos")


def _kernel(first: Floats, second: Floats) -> Floats:
    cosines = first @ second.T
    return np.asarray(cosines * cosines * (1 + cosines) / 2)


@cache
def example_words() -> dict[str, Kind]:
    lists = tomllib.loads((files("model.text") / "lists" / "kinds.toml").read_text(encoding="utf-8"))
    return {word: kind for kind in Kind for word in lists[kind.name.lower()].split()}
