"""A passage is about the topics whose cues it holds. A cue is a word or phrase, in any inflection."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Ints
from model.text.keys import count_matrix, find, joined
from model.text.languages import Language
from model.text.tokens import Tokens, spellings
from model.text.words import Word, analyse, key_of

LONGEST_CUE = 6  # words
_FADING = 0.15  # of a cue's strength, with its place in its topic's list


def words_of(cue: str, language: Language) -> list[Word]:
    return [analyse(spelling, language) for spelling in spellings(cue, language)]


class Cues:
    def __init__(self, by_topic: Sequence[Sequence[str]], languages: Sequence[Language]) -> None:
        """Each topic's most telling cues come first."""
        strengths = defaultdict[int, dict[tuple[int, int], float]](dict)  # by length, and then by key and topic
        openers = set[int]()  # the keys that a cue can begin with
        for topic, cues in enumerate(by_topic):
            for (place, cue), language in product(reversed(list(enumerate(cues))), languages):
                words = words_of(cue, language)
                openers |= {key_of(cue), *(word.lemma_key for word in words[:1])}
                for length, key in _keys(cue, words):
                    strengths[length][key, topic] = 1 / (1 + _FADING * place)
        self._topics, self._openers = len(by_topic), np.fromiter(openers, np.int64)
        self._tables = [(length, *self._table(strengths[length])) for length in sorted(strengths)]

    def find(self, tokens: Tokens) -> csr_array:
        """Return [passages, topics]: the strength of the cues found."""
        lemmas, word, passages = tokens.lemma_keys, tokens.word, tokens.passages
        found = count_matrix(word[:0], word[:0], (passages, self._topics))
        openings = np.flatnonzero(np.isin(lemmas, self._openers)[word])
        for length, keys, topics in self._tables:
            first = openings[openings <= len(word) - length]
            kinds = find(keys, reduce(joined, (lemmas[word[first + step]] for step in range(length))))
            uses = count_matrix(tokens.passage[first[kinds >= 0]], kinds[kinds >= 0], (passages, len(keys)))
            found = csr_array(found + uses.sign() @ topics)
        return found

    def _table(self, strengths: dict[tuple[int, int], float]) -> tuple[Ints, csr_array]:
        keys, topics = np.array(list(strengths)).T
        distinct, rows = np.unique(keys, return_inverse=True)
        return distinct, csr_array((list(strengths.values()), (rows, topics)), shape=(len(distinct), self._topics))


def _keys(cue: str, words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """Yield lengths and keys. A cue may be a lemma already, which by itself would be cut or lemmatised otherwise."""
    if words and " " not in cue:
        yield 1, key_of(cue)
    if words:
        yield len(words), int(reduce(joined, np.array([[word.lemma_key] for word in words]))[0])
