"""The pretrained models. They are hundreds of times slower than our own readers."""

import threading
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from model.arrays import Floats
from model.levels import POLARITIES
from model.reading.bert import Bert
from model.reading.idioms import put_plainly
from model.text.words import key_of

_REVIEW_TOKENS, _PASSAGE_TOKENS = 128, 64
_KEPT_VECTORS = 30_000  # 23 MB


class Teachers(Protocol):
    def rate(self, texts: Sequence[str]) -> Floats:
        """Return each text's expected stars, from -1 to 1."""

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return unit vectors, in one space for all languages."""


class Encoder:
    """It keeps its latest vectors, by their texts' digests."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self._model, self._kept, self._lock = (
            Bert(folder, _PASSAGE_TOKENS, device),
            dict[int, Floats](),
            threading.Lock(),
        )

    def encode(self, texts: Sequence[str]) -> Floats:
        def pooled(states: Tensor, mask: Tensor) -> Tensor:
            return normalize((states.float() * mask[..., None]).sum(dim=1), dim=1).half()

        keys = list(map(key_of, texts))
        with self._lock:
            if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in self._kept}:
                self._kept.update(zip(new, self._model.run(list(new.values()), pooled), strict=True))
            vectors = np.array([self._kept[key] for key in keys], dtype=np.float32)
            for key in list(islice(self._kept, max(len(self._kept) - _KEPT_VECTORS, 0))):
                del self._kept[key]
        return vectors


class Pretrained:
    def __init__(self, star_folder: Path, encoder: Encoder, device: torch.device) -> None:
        self._star_model, self.encode = Bert(star_folder, _REVIEW_TOKENS, device), encoder.encode

    def rate(self, texts: Sequence[str]) -> Floats:
        def chances(states: Tensor, _: Tensor) -> Tensor:
            pooled = self._star_model.dense(states[:, 0], "pooler.dense").tanh()
            return self._star_model.dense(pooled, "classifier").float().softmax(dim=1)

        return np.asarray(self._star_model.run(list(map(put_plainly, texts)), chances) @ np.array(POLARITIES))
