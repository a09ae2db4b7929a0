"""From phrases to tags. Nothing here imports torch."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import log
from typing import NamedTuple, Self

from model.text.languages import Language

TOPICS = 14  # of each category
_MOST_GENERIC = 0.4  # η: of a topic's phrases
_LEAST_USES = 2
_NAMES_LEAD, _LEAST_USES_OF_A_NAME = 3, 30  # the first is over the category's next phrase
_USUAL_WEIGHT = 0.1  # of a use at the category's own rate: so the tags of a whole category are its commonest phrases


class TopicPhrase(NamedTuple):
    phrase: str
    topic: int  # numbered across categories
    uses: int  # in reviews

    @property
    def category(self) -> int:
        return self.topic // TOPICS


@dataclass(frozen=True)
class TagFilter:
    generic_words: frozenset[str]
    unwanted: Collection[str]  # phrases that users have marked

    @classmethod
    def of(cls, language: Language, marks: Mapping[str, str | None]) -> Self:
        """The words of each phrase that is marked "generic" join the language's generic words."""
        learned = {word for phrase, mark in marks.items() if mark == "generic" for word in phrase.split()}
        return cls(language.verdicts.union(learned, language.phrasing.generic), marks)

    def candidates(self, of_market: Sequence[TopicPhrase]) -> list[TopicPhrase]:
        """Return the phrases that can become tags."""
        specific = [each for each in of_market if not self.generic_words.issuperset(each.phrase.split())]
        uses, specific_uses = (_uses_by("topic", some) for some in (of_market, specific))
        topics = {topic for topic in uses if uses[topic] - specific_uses[topic] <= _MOST_GENERIC * uses[topic]}
        return [each for each in _without_names(specific) if each.topic in topics and each.phrase not in self.unwanted]

    def tags(self, of_product: Sequence[TopicPhrase], of_market: Sequence[TopicPhrase]) -> list[str]:
        """Return the phrase on each topic that most sets the product apart in its category, in that order."""
        own_total, total = (_uses_by("category", some) for some in (of_product, of_market))
        shares = {(each.phrase, each.topic): each.uses / total[each.category] for each in self.candidates(of_market)}

        def weight(each: TopicPhrase) -> float:
            lift = each.uses / own_total[each.category] / shares[each.phrase, each.topic]
            return each.uses * (log(lift) + _USUAL_WEIGHT)

        usable = (each for each in of_product if each.uses >= _LEAST_USES and (each.phrase, each.topic) in shares)
        best: dict[int, str] = {}
        for each in sorted(usable, key=lambda each: (-weight(each), each.phrase)):
            best.setdefault(each.topic, each.phrase)
        return list(dict.fromkeys(best.values()))


def _uses_by(group: str, phrases: Iterable[TopicPhrase]) -> Counter[int]:
    uses = Counter[int]()
    for each in phrases:
        uses[getattr(each, group)] += each.uses
    return uses


def _without_names(phrases: Iterable[TopicPhrase]) -> Iterator[TopicPhrase]:
    """A phrase that is far commoner than any other names its category, as "ice cream" does.

    Those that overlap it, such as "cream flavor" and "vanilla ice", are mostly pieces of a longer one.
    """
    for _, group in groupby(sorted(phrases, key=lambda each: each.topic), lambda each: each.category):
        top, *others = sorted(group, key=lambda each: -each.uses)
        if top.uses < max(_LEAST_USES_OF_A_NAME, _NAMES_LEAD * others[0].uses if others else 0):
            yield from (top, *others)
        else:
            first, last = top.phrase.split()
            yield from (
                each for each in others if not (each.phrase.startswith(f"{last} ") or each.phrase.endswith(f" {first}"))
            )
