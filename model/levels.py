"""The five polarities that a review can have."""

import numpy as np

from model.arrays import Floats, Ints

POLARITIES = (-1.0, -0.5, 0.0, 0.5, 1.0)  # g_l
LEVELS = len(POLARITIES)


def nearest_level(values: Floats) -> Ints:
    """Return the index of the polarity nearest to each value in [-1, 1]."""
    return np.rint((values + 1) * 2).astype(np.int64)
