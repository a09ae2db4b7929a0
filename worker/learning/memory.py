"""What a process keeps between jobs, to save work. Nothing depends on its being there."""

import threading
from collections import OrderedDict
from typing import Any
from weakref import WeakKeyDictionary

import torch

from service.base.database import Database
from service.readings.fits import Fit

_MOST_MODELS = 8


class Memory:
    def __init__(self) -> None:
        self._models = OrderedDict[int, tuple[object, Any]]()  # by fit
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


_MEMORIES = WeakKeyDictionary[Database, Memory]()


def memory_of(db: Database) -> Memory:
    return _MEMORIES.setdefault(db, Memory())
