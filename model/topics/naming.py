"""Name a subject in its reviews' own words: "Waiting period", or "App and website"."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from model.arrays import Bools
from model.text.corpus import Corpus
from model.text.languages import Language
from model.text.scripts import as_written
from model.text.words import Role
from model.topics.cues import words_of

_TERMS_TRIED, _USES_READ = 8, 100
_USUAL, _WORTH_NAMING = 0.3, 0.25  # shares of the commonest term's uses
_OFTEN = 0.06  # of the rarer term's uses
_MOST_WORDS = 4


class _Wording(NamedTuple):
    uses: int
    text: str
    lemmas: set[str]
    longer: Counter[str]  # its uses with one more word, of those that were read


class Namer:
    def __init__(self, corpus: Corpus, as_noun: Bools, anchors: Set[str]) -> None:
        """`as_noun` marks tokens. `anchors` are taken: "car" must not grow into another subject's "cable car"."""
        self._tokens, self._as_noun = corpus.tokens, as_noun
        self._anchors = anchors
        self._lemmas = corpus.tokens.lemma_keys[corpus.tokens.word]
        self._links = corpus.tokens.spread(
            [word.form in word.language.phrasing.between_nouns for word in corpus.tokens.words]
        )
        self._may_end = np.isin(corpus.tokens.word, corpus.tokens.word[as_noun])

    def name(self, terms: Sequence[str], language: Language) -> str:
        """Name it by the first term, and by the commonest of the others if that is worth naming."""
        anchor, *tried = (self._wording(term, language) for term in terms[:_TERMS_TRIED])
        apart = (each for each in tried if each.lemmas.isdisjoint(anchor.lemmas))
        other = max(apart, key=attrgetter("uses"), default=anchor)
        first, second = sorted((anchor, other), key=attrgetter("uses"), reverse=True)
        both = f"{first.text} {language.conjunction} {second.text}"
        if other is not anchor and (joint := _joint(first, second, language)):
            text = joint
        elif " " in terms[0] and anchor.uses >= _WORTH_NAMING * first.uses / 2:
            text = anchor.text
        elif other is anchor or second.uses < _WORTH_NAMING * first.uses or len(both.split()) > _MOST_WORDS:
            text = first.text
        else:
            text = both
        return as_written(text[:1].upper() + text[1:])

    def _wording(self, term: str, language: Language) -> _Wording:
        """Return its commonest spelling as a noun, with the word that usually comes with it, if there is one."""
        words = words_of(term, language)
        starts = np.flatnonzero(self._lemmas[: 1 - len(words) or None] == words[0].lemma_key)
        for step, word in enumerate(words[1:], start=1):
            starts = starts[self._lemmas[starts + step] == word.lemma_key]
        spans = [(start, start + len(words)) for start in starts[:_USES_READ].tolist()]
        extended = (self._spelled(*span) for each in spans for span in self._extended(*each))
        longer = Counter(text for text in extended if text not in self._anchors)
        if len(words) == 1 and max(longer.values(), default=0) >= max(_USUAL * len(spans), 1):
            text = longer.most_common(1)[0][0]
        else:
            nouns = {self._spelled(*span) for span in spans if self._as_noun[slice(*span)].any()}
            forms = Counter(self._spelled(*span) for span in spans)
            text = max(forms, key=lambda form: (form in nouns, forms[form]), default=term)
        return _Wording(len(starts), text, _content(text, language), longer)

    def _extended(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        """Yield the span with one more word on either side, as in "waiting period" and "peace of mind"."""
        for before in (start - 1, start - 2) if self._links[start - 1] else (start - 1,):
            if self._tokens.role[before] == Role.CONTENT:  # the last token is none
                yield before, stop
        after = stop + self._links[stop]
        if self._may_end[after]:
            yield start, after + 1

    def _spelled(self, start: int, stop: int) -> str:
        return " ".join(self._tokens.words[word].form for word in self._tokens.word[start:stop].tolist())


def _joint(first: _Wording, second: _Wording, language: Language) -> str | None:
    """Return the phrase that often holds both, such as "value for money"."""
    least = _OFTEN * min(second.uses, _USES_READ)
    usual = (text for text, uses in second.longer.most_common() if uses >= least)
    return next((text for text in usual if _content(text, language) == first.lemmas | second.lemmas), None)


def _content(text: str, language: Language) -> set[str]:
    return {word.lemma for word in words_of(text, language) if word.role == Role.CONTENT}
