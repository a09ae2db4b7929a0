"""Store what the English encoder makes of each word, so that no English market has to ask it."""

from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from model.arrays import Floats, unit

_COMPONENTS = 192


def save_meanings(vectors: Floats, folder: Path) -> None:
    """Only directions matter, so each word's vector is scaled to fill a byte."""
    centred = unit(vectors) - unit(vectors).mean(axis=0)
    reduced = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -_COMPONENTS:]
    scaled = 127 * reduced / np.abs(reduced).max(axis=1, keepdims=True)
    save_file({"vectors": np.ascontiguousarray(scaled.round().astype(np.int8))}, folder / "meanings.safetensors")
