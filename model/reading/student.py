"""A small network that gives an English passage its verdict from its words alone, in any market.

It is a bidirectional LSTM, pooled by its maximum. With each word's part of the gates looked up, and passages of all
lengths stepped together, it runs over twice as fast as `nn.LSTM`, which trains it.
"""

import threading
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from model.arrays import Floats, Ints, ranges
from model.settings import STUDENT
from model.text.embeddings import weights
from model.text.keys import digests
from model.verdicts import Verdict

_BATCH_PASSAGES = 4096
_SPREAD = np.int64(0x2545F4914F6CDD1D)  # makes keys of small numbers
_KEPT = np.zeros(1_000_003, dtype=[("key", np.int64), ("logits", np.float32, len(Verdict))])  # 28 MB, once used
_LOCK = threading.Lock()


class _Direction(NamedTuple):
    """tanh x is 2 σ(2x) - 1, and σ is far quicker. So the candidate's gate is doubled, and one σ serves all four."""

    by_word: Tensor  # [words, 4 · width]
    by_state: Tensor  # [width, 4 · width]

    def pooled(self, rows: Ints, firsts: Ints, lengths: Ints, step: int) -> Tensor:
        """The longest passage comes first, so those that go on are always the leading ones."""
        state, cell = torch.zeros(2, len(lengths), len(self.by_state))
        most = torch.full_like(state, -1)
        for at, going in enumerate(np.searchsorted(-lengths, -np.arange(lengths[0])).tolist()):
            gates = self.by_word.index_select(0, torch.from_numpy(rows[firsts[:going] + step * at]))
            enter, forget, candidate, output = gates.addmm_(state[:going], self.by_state).sigmoid_().chunk(4, dim=1)
            cell = (cell[:going] * forget).sub_(enter).addcmul_(enter, candidate, value=2)
            state = (2 * cell).sigmoid_().mul_(2).sub_(1).mul_(output)
            most[:going].clamp_(min=state)
        return most


def read_english(rows: Ints, lengths: Ints) -> Floats:
    """Return each passage's logits. `rows` holds their words end to end, as rows of the word vectors.

    A fit reads its sample again as it goes through the slices, so the latest logits are kept, by their words' digests.
    """
    passage = np.arange(len(lengths)).repeat(lengths)
    places = ranges(np.ones_like(lengths), lengths)
    keys = digests((rows + (places << 32)) * _SPREAD, passage, len(lengths))
    with _LOCK:
        logits, is_new = _KEPT["logits"][keys % len(_KEPT)], _KEPT["key"][keys % len(_KEPT)] != keys
    logits[is_new] = _read(rows[is_new[passage]], lengths[is_new])
    with _LOCK:
        _KEPT["key"][keys % len(_KEPT)], _KEPT["logits"][keys % len(_KEPT)] = keys, logits
    return np.asarray(logits)


@torch.inference_mode()
def _read(rows: Ints, lengths: Ints) -> Floats:
    starts, read = lengths.cumsum() - lengths, lengths.clip(max=STUDENT.most_words)
    order = np.argsort(-read, kind="stable")[: np.count_nonzero(read)]
    logits, (forward, backward) = np.zeros((len(lengths), len(Verdict)), dtype=np.float32), _directions()
    for some in (order[start : start + _BATCH_PASSAGES] for start in range(0, len(order), _BATCH_PASSAGES)):
        first, words = starts[some], read[some]
        both = forward.pooled(rows, first, words, 1), backward.pooled(rows, first + words - 1, words, -1)
        logits[some] = np.hstack(both) @ weights()["head.weight"].T + weights()["head.bias"]
    return logits


@cache
def _directions() -> tuple[_Direction, _Direction]:
    stored, doubled = weights(), np.repeat(np.array([1, 1, 2, 1], dtype=np.float32), STUDENT.state_width)

    def direction(name: str) -> _Direction:
        bias = stored[f"lstm.bias_ih_{name}"] + stored[f"lstm.bias_hh_{name}"]
        by_word, by_state = stored["vectors"] @ stored[f"lstm.weight_ih_{name}"].T, stored[f"lstm.weight_hh_{name}"].T
        return _Direction(torch.from_numpy((by_word + bias) * doubled), torch.from_numpy(by_state * doubled))

    return direction("l0"), direction("l0_reverse")
