"""Tell a real jump in a brand's score from noise and drift."""

import numpy as np

from model.arrays import Bools, Floats

LEAST_REVIEWS = 10
_LEAST_Z = 3.0
_LEAST_CHANGE = 0.1
_LARGE_CHANGE = 0.25  # half a star in five


def is_jump(change: Floats, noise_variance: Floats, drift_variance: Floats) -> Bools:
    """Drift raises the bar for small changes only, or a volatile market would hide its real falls."""
    size = np.abs(change)
    variance = noise_variance + np.where(size < _LARGE_CHANGE, drift_variance, 0)
    return np.asarray((size >= _LEAST_CHANGE) & (size > _LEAST_Z * np.sqrt(variance)))
