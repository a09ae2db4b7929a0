"""Other wordings of a user's phrases, in any language, by the pretrained encoder.

The passages that hold the phrases or their translations show what the topic's passages are like. A word becomes a cue
if the passages that hold it are like those, and if it is not far from the phrases in itself.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints, unit
from model.text.corpus import Corpus
from model.text.keys import count_matrix
from model.text.languages import language
from model.text.words import Role
from model.topics.cues import Cues

Encode = Callable[[Sequence[str]], Floats]

_TRANSLATION = 0.8  # a cosine
_PENALTY = 50
_LIKE_THE_TOPIC, _DOUBTFUL_USES = 0.5, 0.5  # where the usual passage has 0, and the usual match has 1
# The passages of a narrow topic tell less about their other words, which must then be closer in themselves.
_SHARES, _LEAST_COSINES = (0.01, 0.05), (0.4, 0.15)
_TELLING_USES = 5
_MOST_WORDS = 12_000


class Lexicon:
    """The content words of the passages that the encoder has read."""

    def __init__(self, corpus: Corpus, encode: Encode) -> None:
        assert corpus.teacher_outputs
        tokens, self._corpus, self._encode = corpus.tokens, corpus, encode
        self._encoded = corpus.teacher_outputs.is_encoded[tokens.review_of_passage]
        names, lemma = np.unique([word.lemma for word in tokens.words], return_inverse=True)
        content = tokens.role == Role.CONTENT
        shape = len(self._encoded), len(names)
        held = csr_array(
            count_matrix(tokens.passage[content], lemma[tokens.word[content]], shape)[self._encoded].sign()
        )
        uses = held.sum(axis=0)
        common = np.argsort(-uses, kind="stable")[: min(_MOST_WORDS, np.count_nonzero(uses))]
        self._words, self._held = names[common].tolist(), held[:, common]
        vectors = encode(self._words or ["-"])[: len(common)]
        self._centre = vectors.sum(axis=0) / max(len(vectors), 1)
        self._vectors = unit(vectors - self._centre)
        self._passages = without_language(corpus.teacher_outputs.vectors, corpus.codes[corpus.teacher_outputs.review])

    def wordings(self, phrases: Sequence[str]) -> list[str]:
        """Return words for the topic that these phrases name, the commonest first."""
        given = self._encode(phrases) - self._centre
        nearest = (self._vectors @ unit(given).T).max(axis=1)
        is_cue = nearest >= _TRANSLATION
        found = Cues([phrases], self._corpus.languages).find(self._corpus.tokens)
        matches = (found.sum(axis=1) > 0)[self._encoded] | (self._held @ is_cue > 0)
        if matches.any() and not matches.all():
            passages = self._passages - self._passages.mean(axis=0)
            gram = passages.T @ passages + _PENALTY * np.eye(passages.shape[1])
            likeness = passages @ np.linalg.solve(gram, passages.T @ matches)
            uses = self._held.sum(axis=0)
            of_words = self._held.T @ likeness / likeness[matches].mean() / (uses + _DOUBTFUL_USES)
            closeness = np.maximum(nearest, self._vectors @ unit(given.mean(axis=0)))
            is_close = closeness >= np.interp(matches.mean(), _SHARES, _LEAST_COSINES)
            # By itself, the German "Personal" passes for an English word. Enough uses show what it means.
            is_cue |= (of_words >= _LIKE_THE_TOPIC) & (is_close | (uses >= _TELLING_USES))
        return [self._words[at] for at in np.flatnonzero(is_cue)]


def in_context(vectors: Floats, spoken: Ints, corpus: Corpus, by_passage: csr_array) -> Floats:
    """Return terms' vectors [V, W], drawn towards the passages [S, V] that hold them, and free of their languages."""
    assert corpus.teacher_outputs
    outputs, own = corpus.teacher_outputs, without_language(vectors, spoken)
    held = by_passage[outputs.is_encoded[corpus.tokens.review_of_passage]].sign()
    contexts = unit(csr_array(held.T) @ without_language(outputs.vectors, corpus.codes[outputs.review]))
    return unit(own + contexts)


def fit_any_subject(vectors: Floats, encode: Encode) -> Bools:
    """Mark the words that translate English filler and vague nouns, which few other languages have lists of."""
    english, centre = language("en"), vectors.mean(axis=0)
    listed = encode(sorted(english.filler | english.vague | english.function_words))
    return np.asarray((unit(vectors - centre) @ unit(listed - centre).T).max(axis=1) >= _TRANSLATION)


def without_language(vectors: Floats, languages: NDArray[Any]) -> Floats:
    """Take each language's mean off its vectors, or those of one language would all be alike."""
    centred = vectors.copy()
    for each in np.unique(languages):
        centred[languages == each] -= vectors[languages == each].mean(axis=0)
    return unit(centred)
