"""Name a subject in its reviews' own words: "Waiting period", or "App and website"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from model.text.batch import Batch
from model.text.words import Role
from model.topics.cues import words_of

_CUES_TRIED, _USES_READ = 8, 100
_REACH = 3  # tokens, as in "peace of mind"
_USUAL, _WORTH_NAMING = 0.35, 0.3  # shares of the commonest cue's uses
_MOST_WORDS = 4


class _Wording(NamedTuple):
    uses: int
    text: str
    lemmas: set[str]


class Namer:
    def __init__(self, batch: Batch, nouns: frozenset[str]) -> None:
        self._tokens, self._language, self._nouns = batch.tokens, batch.language, nouns
        self._lemmas = batch.tokens.spread([word.lemma_key for word in batch.tokens.words])

    def name(self, cues: Sequence[str]) -> str:
        """Name it by its anchor, and by its commonest other noun if that is worth naming."""
        anchor, tried = self._wording(cues[0]), list(map(self._wording, cues[1:_CUES_TRIED]))
        others = (each for each, cue in zip(tried, cues[1:], strict=False) if cue in self._nouns)
        other = max((each for each in others if each.lemmas.isdisjoint(anchor.lemmas)), default=anchor)
        first, second = sorted((anchor, other), reverse=True)
        if both := [each for each in tried if other is not anchor and each.lemmas == anchor.lemmas | other.lemmas]:
            text = both[0].text  # "premium increases"
        elif " " in cues[0] and cues[0] in self._nouns and anchor.uses >= _WORTH_NAMING * first.uses / 2:
            text = anchor.text
        elif other is anchor or second.uses < _WORTH_NAMING * first.uses:
            text = first.text
        elif cues[0] not in self._nouns or len(f"{first.text} {second.text}".split()) > _MOST_WORDS:
            text = other.text if cues[0] not in self._nouns else first.text
        else:
            text = f"{first.text} {self._language.conjunction} {second.text}"
        return text[:1].upper() + text[1:]

    def _wording(self, cue: str) -> _Wording:
        """Return its commonest spelling, with the word that usually comes with it, if there is one."""
        words = words_of(cue, self._language)
        starts = np.flatnonzero(self._lemmas[: 1 - len(words) or None] == words[0].lemma_key)
        for step, word in enumerate(words[1:], start=1):
            starts = starts[self._lemmas[starts + step] == word.lemma_key]
        spans = [(start, start + len(words)) for start in starts[:_USES_READ].tolist()]
        longer = Counter(self._spelled(*span) for each in spans for span in self._extended(*each)).most_common(1)
        if len(words) == 1 and longer and longer[0][1] >= _USUAL * len(spans):
            text = longer[0][0]
        else:
            forms = Counter(self._spelled(*span) for span in spans)
            # Of a noun, "changes" rather than "changed".
            text = max((cue, f"{cue}s") if cue in self._nouns else forms or [cue], key=forms.__getitem__)
        content = {word.lemma for word in words_of(text, self._language) if word.role == Role.CONTENT}
        return _Wording(len(starts), text, content)

    def _extended(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        role = self._tokens.role
        if start and role[start - 1] == Role.CONTENT:
            yield start - 1, stop
        for end in range(stop, min(stop + _REACH - 1, len(role))):
            if role[end] == Role.CONTENT:
                yield start, end + 1
            if role[end] != Role.FUNCTION:
                break

    def _spelled(self, start: int, stop: int) -> str:
        return " ".join(self._tokens.words[word].form for word in self._tokens.word[start:stop].tolist())
