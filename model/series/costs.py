"""What the complaints about each topic cost a brand, by least squares."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Floats

_RIDGE = 1.0  # reviews: keeps apart two complaints that always come together
_USUAL_VARIANCE = 0.3  # of a review's value


class Costs(NamedTuple):
    cost: Floats  # [K] how much higher the mean value would be without those complaints
    error: Floats  # [K] its standard error


def estimate_costs(complains: csr_array, values: Floats) -> Costs:
    """A complaint's price is how much lower its reviews are than those with the same other complaints.

    `complains` is [D, K]. Errors are White's, with the noise in each complaint's rate added.
    """
    rates = complains.mean(axis=0)
    centred, ridge = values - values.mean(), _RIDGE * np.eye(len(rates))

    def scatter(weights: Floats) -> Floats:
        """Of the complaints about their rates. Centring them first would fill the matrix."""
        across = np.outer(complains.T @ weights - weights.sum() * rates / 2, rates)
        return np.asarray((complains.T @ (complains * weights[:, None])).toarray() - across - across.T)

    inverse = np.linalg.inv(scatter(np.ones(len(values))) + ridge)
    prices = -inverse @ (complains.T @ centred)
    residuals = centred + complains @ prices - rates @ prices
    # A handful of reviews can be fitted exactly, so each price starts from some doubt.
    variance = np.diag(inverse @ (scatter(residuals**2) + _USUAL_VARIANCE * ridge) @ inverse)
    return Costs(prices * rates, np.sqrt(variance * rates**2 + prices**2 * rates * (1 - rates) / len(values)))
