"""From phrases to tags. Nothing here imports torch."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from model.text.languages import Language

_MOST_GENERIC = 0.4  # η: of a topic's phrases


class TopicPhrase(NamedTuple):
    phrase: str
    topic: int
    uses: int  # in reviews


@dataclass(frozen=True)
class TagFilter:
    generic_words: frozenset[str]
    unwanted: Collection[str]  # phrases that users have marked

    @classmethod
    def of(cls, language: Language, marks: Mapping[str, str | None]) -> Self:
        """The words of each phrase that is marked "generic" join the language's generic words."""
        learned = {word for phrase, mark in marks.items() if mark == "generic" for word in phrase.split()}
        return cls(language.verdicts.union(learned, language.phrasing.generic), marks)

    def is_generic(self, phrase: str) -> bool:
        return self.generic_words.issuperset(phrase.split())

    def specific_topics(self, of_category: Iterable[TopicPhrase]) -> set[int]:
        uses, generic = Counter[int](), Counter[int]()
        for each in of_category:
            uses[each.topic] += each.uses
            generic[each.topic] += each.uses * self.is_generic(each.phrase)
        return {topic for topic in uses if generic[topic] <= _MOST_GENERIC * uses[topic]}

    def tags(self, of_product: Iterable[TopicPhrase], topics: Collection[int]) -> list[TopicPhrase]:
        """Return the product's commonest phrase on each of the topics, the commonest first."""
        best: dict[int, TopicPhrase] = {}
        for each in sorted(of_product, key=lambda each: (-each.uses, each.phrase)):
            if each.topic in topics and each.phrase not in self.unwanted and not self.is_generic(each.phrase):
                best.setdefault(each.topic, each)
        return list(best.values())
