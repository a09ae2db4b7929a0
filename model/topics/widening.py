"""Other wordings of a user's phrases, from the way that the market's reviews use words."""

from collections.abc import Sequence
from functools import lru_cache

from model.text.languages import Language
from model.topics.cues import words_of
from model.topics.keywords import Related

_LEADING_CUES = 10
_SURE = 0.9  # a cosine. Less would take what the phrases are said of: "carpet" for "dirty".
_SHORTEST_STEM = 4  # letters


def wordings(phrases: Sequence[str], related: Related, language: Language) -> tuple[list[str], list[str]]:
    """Return the terms that are sure enough to take without asking, and those to suggest. The likest come first.

    Sure are those that are derived from a phrase, as "cancellation" is, and near synonyms. To be like several of the
    phrases counts for more. A term that is commoner than them all is no synonym: "policy" often stands beside "cancel",
    and far more often without it.
    """
    own, unlikeness = {_lemmas(phrase, language) for phrase in phrases}, dict[str, float]()
    rank = {term: at for at, term in enumerate(related)}
    matched = [term for term in related if _lemmas(term, language) in own]
    for other, cosine in (each for term in matched for each in related[term]):
        unlikeness[other] = unlikeness.get(other, 1) * (1 - cosine**2)
    others = sorted((term for term in unlikeness if _lemmas(term, language) not in own), key=unlikeness.__getitem__)
    sure = [term for term in others if unlikeness[term] <= 1 - _SURE**2 and rank[term] > rank[matched[0]]]
    words = [lemmas[0] for lemmas in own if len(lemmas) == 1 and len(lemmas[0]) > _SHORTEST_STEM]
    derived = (term for term in related if term not in matched and any(_derives(term, word, related) for word in words))
    sure = list(dict.fromkeys([*derived, *sure]))
    return sure, [term for term in others if term not in sure]


def _derives(term: str, word: str, related: Related) -> bool:
    """Say whether it is the word with an ending, like "tasty". A compound, like "suitcase", is not."""
    stem = word.removesuffix("e")
    is_longer = " " not in term and term.startswith(stem) and len(term) >= len(word)
    return is_longer and related.keys().isdisjoint((term[len(stem) :], term[len(word) :]))


@lru_cache(maxsize=20_000)
def _lemmas(phrase: str, language: Language) -> tuple[str, ...]:
    return tuple(word.lemma for word in words_of(phrase, language))


def of_twins(cues: Sequence[str], found: Sequence[Sequence[str]]) -> list[str]:
    """Return the leading cues of each found topic that has most of those among `cues`."""
    leading, own = (each[:_LEADING_CUES] for each in found), set(cues)
    return [cue for each in leading if 2 * len(own.intersection(each)) > len(each) for cue in each]
