"""The groups within which a brand's reviews are compared: a source's rated ones, and its unrated ones."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

_MOST_SOURCES, _LEAST_REVIEWS = 20, 5

Feed = tuple[int, str]  # a brand's number, and a source


class Stratum(NamedTuple):
    source: str | None  # None for a brand's small sources, which could never build a baseline apart
    unrated: bool


class Strata:
    """Sources match whatever their case, so that none loses its baseline to a capital letter."""

    def __init__(self, reviews: Mapping[Feed, float], gone_unrated: Collection[Feed]) -> None:
        """The ratings of the `gone_unrated` ended with O-dBTM's warm-up. Their texts go on from that baseline."""
        counts: dict[int, Counter[str]] = defaultdict(Counter)
        for (brand, source), count in sorted(reviews.items()):
            counts[brand][source.casefold()] += int(count)
        self._sources = {
            brand: [source for source, count in by_source.most_common(_MOST_SOURCES) if count >= _LEAST_REVIEWS]
            for brand, by_source in counts.items()
        }
        self._gone_unrated = {(brand, source.casefold()) for brand, source in gone_unrated}

    def number(self, brand: int, source: str, *, unrated: bool) -> int:
        sources, key = self._sources.get(brand, []), source.casefold()
        place = sources.index(key) if key in sources else len(sources)
        return 2 * place + (unrated and (brand, key) not in self._gone_unrated)

    def of(self, brand: int) -> list[Stratum]:
        return [
            Stratum(source, unrated) for source in [*self._sources.get(brand, []), None] for unrated in (False, True)
        ]
