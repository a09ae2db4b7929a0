"""The groups within which a brand's reviews are compared: a source's rated ones, and its unrated ones."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import add
from typing import NamedTuple

import numpy as np

from model.series.tallies import Tallies

_MOST_SOURCES, _LEAST_REVIEWS = 20, 5


class Stratum(NamedTuple):
    source: str | None  # None for a brand's small sources, which could never build a baseline apart
    unrated: bool


class SourceCounts(NamedTuple):
    reviews: float = 0
    after_warm_up: float = 0  # of O-dBTM, where ratings are ignored
    rated_after_warm_up: float = 0


class Grouping(NamedTuple):
    """The strata of one source's rated reviews, and of its unrated ones."""

    rated: Stratum
    unrated: Stratum


@dataclass
class Strata:
    """One brand's. Sources match whatever their case, so that none loses its baseline to a capital letter."""

    counts: dict[str, SourceCounts] = field(default_factory=dict)  # by source, so far
    used: dict[str, Grouping] = field(default_factory=dict)  # for the reviews so far
    columns: list[Stratum] = field(default_factory=list)  # in the brand's track

    def __post_init__(self) -> None:
        self._groupings = dict(self.used)

    def regroup(self, coming: Mapping[str, SourceCounts]) -> bool:
        """Group the sources by their whole history. Say whether the reviews so far stay in their strata."""
        counts = _added(self.counts, coming)
        largest = sorted(counts, key=lambda source: (-counts[source].reviews, source))[:_MOST_SOURCES]
        large = {source for source in largest if counts[source].reviews >= _LEAST_REVIEWS}
        for source, count in counts.items():
            name = source if source in large else None
            # Where a source's ratings ended with the warm-up, its texts go on from that baseline.
            gone_unrated = count.after_warm_up > 0 and not count.rated_after_warm_up
            self._groupings[source] = Grouping(Stratum(name, unrated=False), Stratum(name, unrated=not gone_unrated))
        return self.used.items() <= self._groupings.items()

    def add(self, counts: Mapping[str, SourceCounts]) -> None:
        self.counts = _added(self.counts, counts)
        self.used |= {source: self._groupings[source] for source in counts}

    def of(self, source: str, *, unrated: bool) -> Stratum:
        grouping = self._groupings.get(source.casefold())  # a review may be newer than the tallies
        return grouping[unrated] if grouping else Stratum(None, unrated)

    def column(self, stratum: Stratum) -> int:
        if stratum not in self.columns:
            self.columns.append(stratum)
        return self.columns.index(stratum)


def count_sources(tallies: Tallies) -> dict[int, dict[str, SourceCounts]]:
    """Return the counts by brand and source."""
    keys, group = np.unique(tallies.brand * len(tallies.sources) + tallies.source, return_inverse=True)
    ignored, found = ~tallies.uses_ratings, defaultdict[int, dict[str, SourceCounts]](dict)
    terms = tallies.reviews, ignored * tallies.reviews, ignored * tallies.rated.count
    for key, *counts in zip(keys.tolist(), *(np.bincount(group, term).tolist() for term in terms), strict=True):
        brand, source = divmod(key, len(tallies.sources))
        if counts[0]:  # else all its reviews are copies
            found[brand][tallies.sources[source]] = SourceCounts(*counts)
    return found


def _added(counts: Mapping[str, SourceCounts], more: Mapping[str, SourceCounts]) -> dict[str, SourceCounts]:
    sums = {source: SourceCounts(*map(add, counts.get(source, SourceCounts()), each)) for source, each in more.items()}
    return {**counts, **sums}
