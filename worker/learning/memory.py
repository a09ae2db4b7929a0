"""What a process keeps between jobs, to save work. Nothing depends on its being there."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import torch

from model.text.batch import Batch, prepare
from service.base.database import Database
from service.readings.fits import Fit

_MOST_MODELS = 8
_MOST_CHARACTERS = 40_000_000

_Prepared = tuple[tuple[str, ...], str, tuple[str, ...]]  # texts, their language, and the names to mask


class Memory:
    def __init__(self) -> None:
        self._models = OrderedDict[int, tuple[object, Any]]()  # by fit
        self._batches: dict[_Prepared, Batch] = {}
        self._characters = 0
        self._lock = threading.Lock()

    def model_of(self, fit: Fit, device: torch.device) -> Any:
        version, model = self._models.get(fit.id, (None, None))
        return model if version == (fit.checkpoints, device) else None

    def keep_model(self, fit: Fit, device: torch.device, model: object) -> None:
        with self._lock:
            self._models.pop(fit.id, None)
            self._models[fit.id] = (fit.checkpoints, device), model
            if len(self._models) > _MOST_MODELS:
                self._models.popitem(last=False)

    def prepared(self, texts: Sequence[str], language: str, names: Sequence[str], *, keep: bool) -> Batch:
        """The topic model goes through the same batches as the reader has just done, and so can reuse their tokens."""
        key = tuple(texts), language, tuple(names)
        batch = self._batches.pop(key, None) or prepare(*key)
        if keep and (characters := self._characters + sum(map(len, texts))) <= _MOST_CHARACTERS:
            self._batches[key], self._characters = replace(batch), characters  # a copy, which will hold no n-grams
        return batch

    def forget_batches(self) -> None:
        self._batches, self._characters = {}, 0


_MEMORIES = WeakKeyDictionary[Database, Memory]()


def memory_of(db: Database) -> Memory:
    return _MEMORIES.setdefault(db, Memory())
