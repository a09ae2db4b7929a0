"""Tests that hold for rare events, where the normal approximation cries wolf."""

import numpy as np
from scipy.special import rel_entr

from model.arrays import Floats


def share_z(before: Floats | float, of_before: Floats | float, now: Floats | float, of_now: Floats | float) -> Floats:
    """Return z for a change in a share: the signed root of its deviance. With nothing to compare, it is 0."""
    common = np.clip(np.add(before, now) / np.maximum(np.add(of_before, of_now), 1e-9), 1e-12, 1 - 1e-12)
    deviance = sum(
        2 * (rel_entr(count, total * common) + rel_entr(np.maximum(total - count, 0), total * (1 - common)))
        for count, total in ((before, of_before), (now, of_now))
    )
    return np.asarray(np.sign(now * of_before - before * of_now) * np.sqrt(np.maximum(deviance, 0)))
