"""A topic's words at any polarity. Nothing here imports torch."""

from collections.abc import Mapping, Sequence
from math import exp
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from model.text.privacy import masked

if TYPE_CHECKING:
    from torch import Tensor

_Figure = TypeVar("_Figure", float, "Tensor")

MOST_WORDS = 30


class Keyword(NamedTuple):
    term: str
    base: float
    slope: float
    complaint_penalty: float
    praise_penalty: float
    languages: str = ""  # those that use it, with spaces between them; empty in a market of one


Keywords = Sequence[Keyword]
Related = Mapping[str, Sequence[tuple[str, float]]]  # by term, the commonest first: the nouns like it, with cosines


def relevance_at(
    polarity: float, base: _Figure, slope: _Figure, complaint_penalty: _Figure, praise_penalty: _Figure
) -> _Figure:
    return base + polarity * slope - polarity**2 * (praise_penalty if polarity > 0 else complaint_penalty)


def words_at(keywords: Keywords, polarity: float, count: int, language: str = "") -> list[tuple[str, float]]:
    """Return the leading terms, each weighed against the first."""
    spoken = (word for word in keywords if not (language and word.languages) or language in word.languages.split())
    relevance = {word.term: relevance_at(polarity, *word[1:5]) for word in spoken}
    ranked = sorted(relevance, key=relevance.__getitem__, reverse=True)[:count]
    return [(masked(term), exp(relevance[term] - relevance[ranked[0]])) for term in ranked]
