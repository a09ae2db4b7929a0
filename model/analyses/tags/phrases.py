"""Two-word phrases about nouns, found by word order: "brownie chunk", and "creamy base" in "the base is so creamy"."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Ints
from model.text.keys import count_matrix
from model.text.languages import Language, Phrasing
from model.text.tokens import Tokens
from model.text.words import Role

_NO_CUES = Phrasing(False, "", *[frozenset[str]()] * 5)
_LEAST_AS_NOUN = 0.1  # of a word's uses
_DEGREES_SKIPPED = 2


class Use(NamedTuple):
    review: int
    phrase: str  # two words, in the language's order


@dataclass(frozen=True)
class Stems:
    """Tokens without their plural or possessive endings."""

    tokens: Tokens
    language: Language
    names: list[str]
    stem: Ints  # [tokens] index into `names`
    informative: Bools  # [tokens] a content word or a verdict
    suffixed: Bools  # [tokens]

    @classmethod
    def of(cls, tokens: Tokens, language: Language) -> Self:
        forms, suffix = [word.form for word in tokens.words], (language.phrasing or _NO_CUES).noun_suffix
        known = {word.form for word in tokens.words if word.role == Role.CONTENT and len(word.form) > 2}
        stems = [stem if (stem := form.removesuffix(suffix)) in known else form for form in forms]
        names, number = np.unique(stems, return_inverse=True)
        informative = np.array([word.role == Role.CONTENT or word.form in language.verdicts for word in tokens.words])
        suffixed = np.array([stem != form for stem, form in zip(stems, forms, strict=True)])
        return cls(
            tokens, language, names.tolist(), number[tokens.word], informative[tokens.word], suffixed[tokens.word]
        )

    def among(self, words: Collection[str]) -> Bools:
        return np.array([name in words for name in self.names])[self.stem]

    def by_sentence(self) -> csr_array:
        shape = int(self.tokens.first_sentence[-1]), len(self.names)
        return count_matrix(self.tokens.sentence[self.informative], self.stem[self.informative], shape)


def find_nouns(stems: Stems) -> frozenset[str]:
    """Return the words that often stand where only a noun can. In a language without cues, all may be nouns."""
    cues, content = stems.language.phrasing, stems.tokens.role == Role.CONTENT
    if cues is None:
        as_noun = content
    elif cues.noun_first:
        as_noun = (
            stems.suffixed | np.roll(stems.among(cues.after_nouns), -1) | np.roll(stems.among(cues.before_nouns), 1)
        )
    else:
        # "the creamy vanilla base": the last of the words after an article.
        opens = stems.informative & ~np.roll(stems.informative, 1)
        opening = np.maximum.accumulate(np.where(opens, np.arange(len(opens)), 0))
        as_noun = np.roll(stems.among(cues.before_nouns), 1)[opening] & ~np.roll(stems.informative, -1)
    uses, uses_as_noun = (
        np.bincount(stems.stem[content & chosen], minlength=len(stems.names)) for chosen in (True, as_noun)
    )
    return frozenset(stems.names[at] for at in np.flatnonzero(uses_as_noun > _LEAST_AS_NOUN * uses))


def find_phrases(stems: Stems, nouns: Collection[str]) -> list[Use]:
    """A negated phrase is left out: "not creamy" must not become a tag that says "creamy"."""
    cues, tokens = stems.language.phrasing or _NO_CUES, stems.tokens
    is_noun = stems.among(nouns) & (tokens.role == Role.CONTENT)
    noun = np.flatnonzero(is_noun)  # every sentence ends in a token of its own, so none of these is the last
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
    rows = np.unique(np.stack([tokens.review[nouns_at], stems.stem[first], stems.stem[second]], axis=1), axis=0)
    return [Use(review, f"{stems.names[one]} {stems.names[two]}") for review, one, two in rows.tolist() if one != two]
