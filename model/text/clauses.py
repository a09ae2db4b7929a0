"""Cut an English sentence where one clause ends and the next begins, though no full stop says so."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from model.arrays import Ints
from model.settings import STUDENT
from model.text.embeddings import EDGE, weights, word_index
from model.text.tokens import spellings

_BATCH_WORDS = 1024
_LEAST_WORDS = 2  # of a clause
_TERSE = 3  # words, as in "slow delivery, friendly staff"
_RUN_ON = 6  # words, at least
_SUBORDINATORS = frozenset(("if", "when", "whenever", "unless", "because", "since", "after", "with", "without"))
_NEGATIONS = frozenset(("no", "not", "never", "didn't", "doesn't", "don't", "wasn't", "isn't", "won't", "can't"))


class Sentence(NamedTuple):
    text: str
    is_punctuated: bool


def cut_clauses(sentences: Iterable[Sentence]) -> dict[Sentence, list[str]]:
    """Return the clauses of those that run on without a stop, are a list, or both praise and fault."""
    doubtful = list(filter(_may_be_cut, dict.fromkeys(sentences)))
    edge, firsts = [EDGE] * STUDENT.clause_window, list[int]()
    rows = edge.copy()
    for sentence in doubtful:
        for chunk in sentence.text.split(" "):
            # A chunk without a word begins nothing. It would tie with the next, and rounding would settle that.
            firsts.append(len(rows) if (own := _rows(chunk)) else 0)
            rows += own
        rows += edge
    odds = iter(_clause_odds(np.array(rows), np.array(firsts, dtype=np.int64)))
    return {each: _clauses(each, list(islice(odds, each.text.count(" ") + 1))) for each in doubtful}


def windows(rows: Ints, places: Ints) -> Ints:
    """Return the words on both sides of the gap before each place. Sentences have a window of `EDGE` around them."""
    return np.asarray(rows[places[:, None] + np.arange(-STUDENT.clause_window, STUDENT.clause_window)])


def _may_be_cut(sentence: Sentence) -> bool:
    words = _words(sentence.text)
    runs_on = len(words) >= _RUN_ON and not sentence.is_punctuated
    return runs_on or _turns(words, words) or (", " in sentence.text and _is_list(sentence.text))


def _words(sentence: str) -> list[str]:
    return sentence.rstrip(".!?").lower().replace(",", "").replace("\u2019", "'").split(" ")


def _clause_odds(rows: Ints, places: Ints) -> Iterator[float]:
    """Yield the log odds that a clause begins at each place. The model is a perceptron with one hidden layer."""
    model = weights()
    for some in (places[start : start + _BATCH_WORDS] for start in range(0, len(places), _BATCH_WORDS)):
        inputs = model["vectors"].take(windows(rows, some), axis=0).reshape(len(some), -1)
        hidden = np.maximum(inputs @ model["clauses.0.weight"].T + model["clauses.0.bias"], 0)
        odds = hidden @ model["clauses.2.weight"][0] + model["clauses.2.bias"]
        yield from np.where(rows[some] == EDGE, -np.inf, odds).tolist()


def _clauses(sentence: Sentence, odds: list[float]) -> list[str]:
    at_a_turn = STUDENT.turn_odds if sentence.is_punctuated else STUDENT.run_on_turn_odds
    words, chunks, cuts = _words(sentence.text), sentence.text.split(" "), [0]
    for at in [at for at, each in enumerate(odds) if each > at_a_turn]:
        before, after = (list(filter(None, side)) for side in (words[cuts[-1] : at], words[at:]))
        if min(len(before), len(after)) < _LEAST_WORDS or odds[at] < max(odds[at - 1 : at + _LEAST_WORDS]):
            continue
        is_plain = odds[at] > STUDENT.clause_odds and after[0] not in ("and", "or")
        if before[0] not in _SUBORDINATORS and (is_plain or _turns(before, after) or _turns(after, before)):
            cuts.append(at)
    clauses = (" ".join(chunks[start:end]).strip() for start, end in pairwise([*cuts, len(chunks)]))
    return list(filter(None, clauses))


@lru_cache(maxsize=50_000)
def _rows(chunk: str) -> list[int]:
    return list(map(word_index().row_as_spelled, spellings(chunk)))


def _turns(praising: list[str], faulting: list[str]) -> bool:
    praise, blame = _sides()
    return not praise.isdisjoint(praising) and not blame.isdisjoint(faulting)


def _is_list(sentence: str) -> bool:
    return all(part.count(" ") < _TERSE for part in sentence.split(", ", 2)[:2])


@cache
def _sides() -> tuple[frozenset[str], frozenset[str]]:
    """Return the words that are praise on their own, and those that are blame or a negation."""
    words, side = np.array(list(word_index().rows), dtype=object), weights()["sides"]
    return frozenset(words[side > 0]), frozenset(words[side < 0]) | _NEGATIONS
