"""A small network that gives an English passage its verdict from its words alone, in any market."""

import threading
from collections.abc import Iterator
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from model.arrays import Floats, Ints, ranges
from model.settings import STUDENT
from model.text.embeddings import weights
from model.text.keys import digests
from model.verdicts import Verdict

_BATCH_WORDS = 8192
_SPREAD = np.int64(0x2545F4914F6CDD1D)  # makes keys of small numbers
_KEPT = np.zeros(1_000_003, dtype=[("key", np.int64), ("logits", np.float32, len(Verdict))])  # 28 MB, once used
_LOCK = threading.Lock()


class Student(nn.Module):
    """A bidirectional LSTM, pooled by its maximum."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(STUDENT.word_width, STUDENT.state_width, bidirectional=True)
        self.dropout, self.head = nn.Dropout(0.2), nn.Linear(2 * STUDENT.state_width, len(Verdict))

    def forward(self, vectors: Tensor) -> Tensor:
        """From [words, passages, width] to logits [passages, verdicts]."""
        logits: Tensor = self.head(self.dropout(self.lstm(vectors)[0].amax(dim=0)))
        return logits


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


def _read(rows: Ints, lengths: Ints) -> Floats:
    student, vectors = _trained(), torch.from_numpy(weights()["vectors"])
    logits = np.zeros((len(lengths), len(Verdict)), dtype=np.float32)
    with torch.inference_mode():
        for passages, places in batches_by_length(lengths, _BATCH_WORDS):
            logits[passages] = student(nn.functional.embedding(torch.from_numpy(rows[places]), vectors)).numpy()
    return logits


def batches_by_length(lengths: Ints, words: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield passages of one length, which need no padding, and the places [length, passages] of their words."""
    starts, read = lengths.cumsum() - lengths, lengths.clip(max=STUDENT.most_words)
    for length in np.unique(read[read > 0]):
        alike = np.flatnonzero(read == length)
        for some in np.array_split(alike, -(-len(alike) * length // words)):
            yield some, starts[some] + np.arange(length)[:, None]


@cache
def _trained() -> Student:
    student = Student().eval()
    student.load_state_dict({name: torch.tensor(weights()[name]) for name in student.state_dict()})
    return student
