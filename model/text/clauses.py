"""Cut an English sentence where one clause ends and the next begins, though no full stop says so."""

from functools import cache, lru_cache
from itertools import pairwise

import numpy as np

from model.arrays import Floats, Ints
from model.settings import STUDENT
from model.text.embeddings import EDGE, weights, word_index
from model.text.tokens import spellings

_LEAST_WORDS = 2  # of a clause
_TERSE = 3  # words, as in "slow delivery, friendly staff"
_RUN_ON = 6  # words, at least
_SUBORDINATORS = frozenset(("if", "when", "whenever", "unless", "because", "since", "after", "with", "without"))
_NEGATIONS = frozenset(("no", "not", "never", "didn't", "doesn't", "don't", "wasn't", "isn't", "won't", "can't"))


def cut_clauses(sentence: str, *, is_punctuated: bool) -> list[str]:
    """A sentence stays whole unless it runs on without a stop, is a list, or both praises and faults."""
    words = sentence.rstrip(".!?").lower().replace(",", "").replace("\u2019", "'").split(" ")
    runs_on = len(words) >= _RUN_ON and not is_punctuated
    if not (runs_on or _turns(words, words) or (", " in sentence and _is_list(sentence))):
        return [sentence]

    spelled, cuts = list(map(_rows, chunks := sentence.split(" "))), [0]
    firsts, rows = np.cumsum([0, *map(len, spelled)]), [row for own in spelled for row in own]
    odds = np.append(clause_odds(rows), -np.inf)[firsts[:-1]] if rows else np.zeros(0)
    at_a_turn = STUDENT.turn_odds if is_punctuated else STUDENT.run_on_turn_odds
    for at in np.flatnonzero(odds > at_a_turn).tolist():
        before, after = words[cuts[-1] : at], words[at:]
        if min(len(before), len(after)) < _LEAST_WORDS or odds[at] < odds[at - 1 : at + _LEAST_WORDS].max():
            continue
        is_plain = odds[at] > STUDENT.clause_odds and after[0] not in ("and", "or")
        if before[0] not in _SUBORDINATORS and (is_plain or _turns(before, after) or _turns(after, before)):
            cuts.append(at)
    clauses = (" ".join(chunks[start:end]).strip() for start, end in pairwise([*cuts, len(chunks)]))
    return list(filter(None, clauses))


def clause_odds(rows: list[int]) -> Floats:
    """Return the log odds that each word begins a clause. The model is a perceptron with one hidden layer."""
    model = weights()
    inputs = model["vectors"][windows(rows)].reshape(len(rows), -1)
    hidden = np.maximum(inputs @ model["clauses.0.weight"].T + model["clauses.0.bias"], 0)
    return np.asarray(hidden @ model["clauses.2.weight"][0] + model["clauses.2.bias"])


def windows(rows: list[int]) -> Ints:
    """Return, for the gap before each word, the words on both sides of it."""
    edge = [EDGE] * STUDENT.clause_window
    return np.asarray(np.array(edge + rows + edge)[np.arange(len(rows))[:, None] + np.arange(2 * len(edge))])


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
