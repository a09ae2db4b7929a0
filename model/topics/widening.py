"""Other wordings of a user's phrases, from the way that the market's reviews use words."""

from collections import Counter
from collections.abc import Mapping, Sequence

from model.text.languages import Language
from model.topics.cues import words_of

Related = Mapping[str, Sequence[tuple[str, float]]]  # by term, the commonest first: the nouns like it, with cosines

SURE = 0.6  # a term so like the phrases is taken without asking


def wordings(phrases: Sequence[str], related: Related, language: Language) -> list[tuple[str, float]]:
    """Return terms with their likeness, the likest first. To be like several of the phrases counts for more."""
    own, unlikeness = {lemmas_of(phrase, language) for phrase in phrases}, dict[str, float]()
    for term in (term for term in related if lemmas_of(term, language) in own):
        for other, cosine in related[term]:
            unlikeness[other] = unlikeness.get(other, 1) * (1 - cosine**2)
    likeness = Counter({term: (1 - left) ** 0.5 for term, left in unlikeness.items()})
    return [(term, figure) for term, figure in likeness.most_common() if lemmas_of(term, language) not in own]


def lemmas_of(phrase: str, language: Language) -> tuple[str, ...]:
    return tuple(word.lemma for word in words_of(phrase, language))
