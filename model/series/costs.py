"""What the complaints about each topic cost a brand, by least squares."""

from typing import NamedTuple

import numpy as np

from model.arrays import Bools, Floats

_RIDGE = 1.0  # reviews: keeps apart two complaints that always come together
_USUAL_VARIANCE = 0.3  # of a review's value


class Costs(NamedTuple):
    cost: Floats  # [K] how much higher the mean value would be without those complaints
    error: Floats  # [K] its standard error


def estimate_costs(complains: Bools, values: Floats) -> Costs:
    """A complaint's price is how much lower its reviews are than those with the same other complaints.

    `complains` is [D, K]. Errors are White's, with the noise in each complaint's rate added.
    """
    rates = complains.mean(axis=0)
    design, centred = complains - rates, values - values.mean()
    inverse = np.linalg.inv(design.T @ design + _RIDGE * np.eye(len(rates)))
    prices = -inverse @ design.T @ centred
    scores = design * (centred + design @ prices)[:, None]
    # A handful of reviews can be fitted exactly, so each price starts from some doubt.
    variance = np.diag(inverse @ (scores.T @ scores + _RIDGE * _USUAL_VARIANCE * np.eye(len(rates))) @ inverse)
    return Costs(prices * rates, np.sqrt(variance * rates**2 + prices**2 * rates * (1 - rates) / len(values)))
