"""Reviews' polarities and passages' verdicts against hidden ratings, in all and by language.

Nobody has rated a passage. So a verdict counts as right if it sides with its review's rating, where that is clear.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from model.arrays import Bools, Floats
from model.pipeline import AnyReader
from model.reading.reader import Reader
from model.reading.verdicts import judge
from model.text.corpus import Corpus

_CLEAR = 0.5  # a rating this far from the middle: 1, 2, 4 or 5 stars


@dataclass(frozen=True)
class LanguageFigures:
    language: str | None  # None for all
    texts: int
    correlation: float | None  # with the hidden ratings
    level_error: float  # the mean polarity, less the mean rating
    passages_with_verdict: float
    verdicts_right: float | None


@dataclass(frozen=True)
class MixedFigures:
    """Of simulated mixed reviews: a clear complaint and a clear praise, read as one text."""

    reviews: int
    verdicts_right: float | None
    right_by_whole_review: float | None  # had those passages been given their review's polarity


class Readings(NamedTuple):
    """An entry for each review."""

    codes: NDArray[np.str_]
    values: Floats
    polarity: Floats
    passages: Floats  # [4, D] how many it has, how many have a verdict, and how many of those are judged, and right

    @classmethod
    def of(cls, corpus: Corpus, reader: AnyReader, polarity: Floats) -> Self:
        review, values = corpus.tokens.review_of_passage, corpus.values
        read = judge(corpus.using(values=np.full(len(corpus), np.nan), polarity=polarity), reader)
        by_passage, has_verdict = read.polarity, read.takes_a_side
        judged = has_verdict & (np.abs(values[review]) >= _CLEAR)
        marks = np.ones_like(judged), has_verdict, judged, judged & (by_passage * values[review] > 0)
        return cls(corpus.codes, values, polarity, np.array([np.bincount(review, each, len(values)) for each in marks]))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls._make(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True))

    def by_language(self, languages: Sequence[str]) -> Iterator[tuple[LanguageFigures, Bools]]:
        """Yield the figures of all texts that were read, and of each language if there are several, with the texts."""
        for code in [None, *languages] if len(languages) > 1 else [None]:
            chosen = ~np.isnan(self.polarity) & (code is None or self.codes == code)
            if chosen.any():
                polarity, values = self.polarity[chosen], self.values[chosen]
                passages, verdicts, judged, right = self.passages[:, chosen].sum(axis=1).tolist()
                accuracy = correlation(polarity, values), float((polarity - values).mean())
                shares = verdicts / max(passages, 1), right / judged if judged else None
                yield LanguageFigures(code, len(values), *accuracy, *shares), chosen


def judge_mixed(reader: Reader, rated_batches: Sequence[Corpus]) -> MixedFigures:
    """Read neighbouring reviews two by two. A passage that merely echoes its review is then often wrong."""
    reviews, marks = 0, []
    for corpus in rated_batches:
        tokens, sides = corpus.unmasked, np.sign(corpus.values) * (np.abs(corpus.values) >= _CLEAR)
        firsts = np.arange(0, len(corpus), 2)
        joined = replace(tokens, first_passage=tokens.first_passage[[*firsts, -1]])
        hidden = np.full(len(firsts), np.nan)
        each_first = {name: getattr(corpus, name)[firsts] for name in ("codes", "ids", "brands")}
        pairs = replace(corpus, unmasked=joined, values=hidden, **each_first)
        is_mixed = np.minimum.reduceat(sides, firsts) * np.maximum.reduceat(sides, firsts) < 0
        whole, pair = reader.predict(pairs), pairs.tokens.review_of_passage
        read = judge(pairs.using(polarity=whole), reader)
        judged = is_mixed[pair] & read.takes_a_side
        marks.append((np.stack([read.polarity, whole[pair]]) * sides[tokens.review_of_passage] > 0)[:, judged])
        reviews += int(is_mixed.sum())
    right = np.hstack(marks)
    return MixedFigures(reviews, *(right.mean(axis=1).tolist() if right.size else (None, None)))


def correlation(read: Floats, values: Floats) -> float | None:
    """Return Pearson's, over those that were read."""
    pairs = np.stack([read, values])[:, ~np.isnan(read)]
    return float(np.corrcoef(pairs)[0, 1]) if pairs.size and np.ptp(pairs, axis=1).all() else None
