"""Tell nouns by where they stand, without a parser."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints
from model.text.keys import count_matrix
from model.text.languages import Language
from model.text.tokens import Tokens
from model.text.words import Role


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
        forms, suffix = [word.form for word in tokens.words], language.phrasing.noun_suffix if language.phrasing else ""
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


def noun_shares(stems: Stems) -> Floats:
    """Return the share of each stem's uses that stand where only a noun can. In a language without cues, all do."""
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
    return np.asarray(uses_as_noun / uses.clip(min=1))
