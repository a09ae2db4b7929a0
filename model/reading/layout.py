"""What a review's layout says of its passages: which heading each stands under, and how a list marks it."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from model.arrays import Bools, Ints, ranges
from model.text.headings import CON_MARKS, HEADINGS, PRO_MARKS, Section
from model.text.tokens import Tokens, spellings

_LONGEST_HEADING = 8  # tokens, with a date
_NOTHINGS = frozenset(("none", "nothing", "nil", "n", "na", "aucun", "rien", "keine", "nichts", "nada", "ninguno"))


class Layout(NamedTuple):
    section: Ints  # [S]
    side: Ints  # [S] 1 for one of the pros, -1 for one of the cons, and else 0
    in_heading: Bools  # [tokens]


def read_layout(tokens: Tokens) -> Layout:
    spelled = np.array([word.spelling for word in tokens.words], dtype=object)
    starts = np.searchsorted(tokens.passage, np.arange(tokens.passages))

    def among(words: Iterable[str], places: Ints | slice = starts) -> Bools:
        return np.fromiter(map(frozenset(words).__contains__, spelled), bool)[tokens.word[places]]

    # Each passage ends in word 0, so each has a first token, and a token at which a heading would end.
    stops = np.flatnonzero(among((":", "-", spelled[0]), slice(None)))
    lengths = stops[np.searchsorted(stops, starts)] - starts
    may_head = (lengths <= _LONGEST_HEADING) & among(words[0] for words in _headings())
    heading, taken = np.zeros((2, tokens.passages), dtype=np.int64)
    for at in np.flatnonzero(may_head):
        *words, stop = spelled[tokens.word[starts[at] : starts[at] + lengths[at] + 1]]
        heading[at] = _section(tuple(words), stop)
        taken[at] = (len(words) + (stop != spelled[0])) * bool(heading[at])
    in_heading = np.zeros(len(tokens.word), dtype=bool)
    in_heading[ranges(starts, taken)] = True

    review = tokens.review_of_passage
    section = heading[latest(heading > 0, tokens)]
    side = (section == Section.PROS).astype(np.int64) - (section == Section.CONS)
    is_pro, is_con = among(PRO_MARKS), among(CON_MARKS)
    has_pluses = np.bincount(review, among("+"), tokens.reviews)[review] > 0
    is_con |= among("-") & has_pluses  # else a dash is only a bullet
    side = np.where(side, side, is_pro.astype(np.int64) - is_con) * ~among(_NOTHINGS, starts + taken)
    return Layout(section, side, in_heading)


def latest(marked: Bools, tokens: Tokens) -> Ints:
    """Return for each passage the last marked one up to it in its review, or else that review's first."""
    places = np.where(marked, np.arange(len(marked)), tokens.first_passage[tokens.review_of_passage])
    return np.maximum.accumulate(places)


def _section(words: tuple[str, ...], stop: str) -> Section:
    headings = _headings()
    is_dated = any(word[0].isdigit() for word in words) and stop == ":"
    if is_dated and headings.get(words[:1]) == Section.UPDATE:
        return Section.UPDATE
    return headings.get((*words, stop)) or headings.get(words, Section.NONE)


@cache
def _headings() -> dict[tuple[str, ...], Section]:
    return {tuple(spellings(heading)): section for heading, section in HEADINGS.items()}
