"""Other wordings of a user's phrases, from the way that the market's reviews use words."""

from collections.abc import Mapping, Sequence

from model.text.languages import Language
from model.topics.cues import words_of

Related = Mapping[str, Sequence[tuple[str, float]]]  # by term, the commonest first: the nouns like it, with cosines

_SURE = 0.6  # a cosine


def wordings(phrases: Sequence[str], related: Related, language: Language) -> tuple[list[str], list[str]]:
    """Return the terms that are sure enough to take without asking, and those to suggest. The likest come first.

    To be like several of the phrases counts for more. A term that is commoner than them all is never sure: "policy"
    often stands beside "cancel", and far more often without it.
    """
    own, unlikeness = {_lemmas(phrase, language) for phrase in phrases}, dict[str, float]()
    rank = {term: at for at, term in enumerate(related)}
    matched = [term for term in related if _lemmas(term, language) in own]
    for other, cosine in (each for term in matched for each in related[term]):
        unlikeness[other] = unlikeness.get(other, 1) * (1 - cosine**2)
    others = sorted((term for term in unlikeness if _lemmas(term, language) not in own), key=unlikeness.__getitem__)
    sure = [term for term in others if unlikeness[term] <= 1 - _SURE**2 and rank[term] > rank[matched[0]]]
    return sure, [term for term in others if term not in sure]


def _lemmas(phrase: str, language: Language) -> tuple[str, ...]:
    return tuple(word.lemma for word in words_of(phrase, language))
