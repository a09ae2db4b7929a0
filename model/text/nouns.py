"""Tell nouns by where they stand, without a parser."""

from collections.abc import Collection, Sequence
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
        forms, suffix = [word.form for word in tokens.words], language.phrasing.noun_suffix
        known = {word.form for word in tokens.words if word.role == Role.CONTENT and len(word.form) > 2}
        known = {form for form in known if not (suffix and form.endswith(suffix))}  # "proces" is a slip, and no stem
        stems = [stem if (stem := form.removesuffix(suffix)) in known else form for form in forms]
        names, number = np.unique(stems, return_inverse=True)
        informative = np.array([word.role == Role.CONTENT or word.form in language.verdicts for word in tokens.words])
        suffixed = np.array([stem != form for stem, form in zip(stems, forms, strict=True)])
        return cls(
            tokens, language, names.tolist(), number[tokens.word], informative[tokens.word], suffixed[tokens.word]
        )

    def among(self, words: Collection[str]) -> Bools:
        return np.array([name in words for name in self.names])[self.stem]

    def by_passage(self) -> csr_array:
        shape = self.tokens.passages, len(self.names)
        return count_matrix(self.tokens.passage[self.informative], self.stem[self.informative], shape)


def stands_as_noun(stems: Stems) -> Bools:
    """Mark the tokens that stand where only a noun can. In a language without cues, all but its verbs do."""
    cues, content = stems.language.phrasing, stems.tokens.role == Role.CONTENT
    if not cues.tells_nouns:
        is_verb = [bool(cues.verb_suffix) and word.form.endswith(cues.verb_suffix) for word in stems.tokens.words]
        return np.asarray(content & ~np.array(is_verb)[stems.tokens.word])
    if cues.noun_first:
        beside = np.roll(stems.among(cues.after_nouns), -1) | np.roll(stems.among(cues.before_nouns), 1)
        return np.asarray(content & (stems.suffixed | beside))
    # "the creamy vanilla base": the last of the words after an article, up to a verb as in "the vet stated".
    plain = [word.form == word.lemma or word.form.endswith(cues.noun_suffix) for word in stems.tokens.words]
    within = stems.informative & (np.array(plain)[stems.tokens.word] | ~np.roll(stems.informative, 1))
    opening = np.maximum.accumulate(np.where(within & ~np.roll(within, 1), np.arange(len(within)), 0))
    is_last = within & ~np.roll(within, -1)
    return np.asarray(content & is_last & np.roll(stems.among(cues.before_nouns), 1)[opening])


def noun_shares(stems: Stems) -> Floats:
    """Return the share of each stem's uses that stand as a noun."""
    uses, uses_as_noun = (
        np.bincount(stems.stem[chosen], minlength=len(stems.names))
        for chosen in (stems.tokens.role == Role.CONTENT, stands_as_noun(stems))
    )
    return np.asarray(uses_as_noun / uses.clip(min=1))


def as_nouns(tokens: Tokens, languages: Sequence[Language]) -> Bools:
    """`stands_as_noun`, for tokens in several languages."""
    return np.asarray(
        np.any([stands_as_noun(Stems.of(tokens, each)) & tokens.are_in(each) for each in languages], axis=0)
    )
