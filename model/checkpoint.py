"""A model as bytes: its arrays in safetensors, and the rest as JSON. Never pickle."""

import json
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple, get_origin, get_type_hints

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from model.dbtm import Model

FORMAT = 2


class Checkpoint(NamedTuple):
    description: str  # JSON
    arrays: bytes


def save(model: Model) -> Checkpoint:
    arrays: dict[str, Tensor] = {}
    plain: dict[str, Any] = {"format": FORMAT}

    def visit(value: Any, path: str) -> None:
        if is_dataclass(value):
            for field in fields(value):
                visit(getattr(value, field.name), f"{path}.{field.name}")
        elif isinstance(value, Tensor | np.ndarray):
            arrays[path] = torch.asarray(value, device="cpu", copy=True).contiguous()
        else:
            plain[path] = value

    visit(model, "model")
    return Checkpoint(json.dumps(plain), safetensors.torch.save(arrays))


def load(checkpoint: Checkpoint, device: torch.device) -> Model:
    plain, arrays = json.loads(checkpoint.description), safetensors.torch.load(checkpoint.arrays)
    if plain["format"] != FORMAT:
        raise ValueError(f"The stored model has format {plain['format']}, and this release reads format {FORMAT}.")

    def build(kind: Any, path: str) -> Any:
        if path in plain:
            return plain[path]
        if path in arrays:
            return arrays[path].numpy() if get_origin(kind) is np.ndarray else arrays[path].to(device)
        return kind(**{name: build(hint, f"{path}.{name}") for name, hint in get_type_hints(kind).items()})

    model: Model = build(Model, "model")
    return model
