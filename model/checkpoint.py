"""A fitted part as bytes: its arrays in safetensors, and the rest as JSON. Never pickle."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import safetensors.torch
import torch
from torch import Tensor

from model.arrays import Floats, Ints


class Checkpoint(NamedTuple):
    description: str  # JSON
    arrays: bytes  # safetensors


class OtherFormat(Exception):
    """Another release wrote the checkpoint. The part has to be fitted again."""


def pack(version: str, description: Mapping[str, Any], arrays: Mapping[str, Tensor | Floats | Ints]) -> Checkpoint:
    """`version` names the format, and the settings that the part was fitted under."""
    # safetensors refuses tensors that share memory.
    copies = {name: torch.asarray(array, device="cpu", copy=True).contiguous() for name, array in arrays.items()}
    return Checkpoint(json.dumps({"format": version, **description}), safetensors.torch.save(copies))


def unpack(version: str, checkpoint: Checkpoint) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Return the description, and the arrays on the CPU."""
    description = json.loads(checkpoint.description)
    if (stored := description.get("format")) != version:
        raise OtherFormat(f"The checkpoint has format {stored}, and this release reads format {version}.")
    return description, safetensors.torch.load(checkpoint.arrays)
