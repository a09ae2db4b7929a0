"""English word vectors that ship with the package, and the weights of the two small models that read some of them.

`python -m training` rebuilds the files.
"""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.resources import files

import numpy as np
from safetensors.numpy import load

from model.arrays import Floats, unit
from model.text.keys import count_matrix
from model.text.languages import language
from model.text.tokens import Tokens, spellings
from model.text.words import Role, Word, key_of

SPECIAL_WORDS = ("<unknown>", "<number>", "<own>", "<rival>", "<edge>")
UNKNOWN, NUMBER, OWN_BRAND, RIVAL_BRAND, EDGE = range(len(SPECIAL_WORDS))
_SHORTEST_TO_CORRECT = 4  # letters
_REPEATS = re.compile(r"(.)\1+")


class WordIndex:
    """Finds a word's row. `words` begins with the special ones, and goes from common to rare."""

    def __init__(self, words: list[str]) -> None:
        self.words, self.rows = words, {word: row for row, word in enumerate(words)}

    def row_as_spelled(self, spelling: str) -> int:
        return self.rows.get(spelling.replace("'", ""), NUMBER if spelling[0].isdigit() else UNKNOWN)

    def row(self, word: Word) -> int:
        """Failing its spelling, take its lemma, or the commonest word that it could be a slip for."""
        for each in (word.spelling, word.form, word.lemma):
            if row := self.row_as_spelled(each):
                return row
        if word.known or word.role != Role.CONTENT or len(word.form) < _SHORTEST_TO_CORRECT:
            return UNKNOWN
        whole, *shortened = _slips(word.form)
        return self._by_slip.get(whole) or min(filter(None, map(self._by_slip.get, shortened)), default=UNKNOWN)

    @cached_property
    def _by_slip(self) -> dict[str, int]:
        """As in SymSpell: two words that are one edit apart are equal once each has lost at most a letter."""
        slips = [(_slips(word), row) for word, row in reversed(self.rows.items()) if len(word) >= _SHORTEST_TO_CORRECT]
        return {slip: row for own, row in slips for slip in own} | {own[0]: row for own, row in slips}


def _slips(word: str) -> list[str]:
    """Return it without doubled letters, and then without each letter but the first, which few get wrong."""
    word = _REPEATS.sub(lambda run: run[1], word)
    return [word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))]


@cache
def word_index() -> WordIndex:
    return WordIndex((files("model.text") / "weights" / "words.txt").read_text(encoding="utf-8").split())


@cache
def weights() -> dict[str, Floats]:
    """`vectors` has a row for each word. It is stored in bytes, with a scale for each column."""
    stored = load((files("model.text") / "weights" / "english.safetensors").read_bytes())
    return stored | {"vectors": stored["vectors"] * stored["scale"]}


def look_up(texts: Sequence[str]) -> Floats:
    """Return unit vectors: the mean of what the English encoder makes of each word. Unknown words are all unlike."""
    table, grammar = _meanings(), language("en").function_words
    split = [[word for word in spellings(text) if word[0].isalpha()] for text in texts]
    split = [[word for word in own if word not in grammar] or own or ["?"] for own in split]
    words, word = np.unique([word for own in split for word in own], return_inverse=True)
    rows = np.array([word_index().row_as_spelled(word) for word in words.tolist()])
    vectors = table[rows].astype(np.float32)
    for at in np.flatnonzero(rows == UNKNOWN):
        vectors[at] = np.random.default_rng(abs(key_of(words[at]))).standard_normal(table.shape[1])
    text = np.repeat(np.arange(len(texts)), list(map(len, split)))
    return unit(count_matrix(text, word, (len(texts), len(words))) @ unit(vectors))


def mean_vectors(tokens: Tokens) -> Floats:
    """As `look_up`, for each passage. It counts every word that is known, and no other."""
    used = np.flatnonzero(np.bincount(tokens.word[tokens.role < Role.BREAK]))
    rows = np.array([word_index().row(tokens.words[at]) for at in used], dtype=np.int64)
    vectors = unit(_meanings()[rows].astype(np.float32)) * (rows >= len(SPECIAL_WORDS))[:, None]
    return unit(count_matrix(tokens.passage, tokens.word, (tokens.passages, len(tokens.words)))[:, used] @ vectors)


@cache
def _meanings() -> Floats:
    return load((files("model.text") / "weights" / "meanings.safetensors").read_bytes())["vectors"]
