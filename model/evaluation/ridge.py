"""The plain baseline: a ridge regression from TF-IDF n-grams to the rating."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import lsqr

from model.arrays import Floats, Ints
from model.text.keys import find
from model.text.ngrams import Ngrams

_PENALTIES = (0.1, 0.3, 1.0, 3.0)
_VALIDATION_EVERY = 5


@dataclass(frozen=True)
class Ridge:
    keys: Ints  # [F]
    rarity: Floats  # [F] inverse document frequency
    weights: Floats  # [F]
    offset: float

    @classmethod
    def tuned(cls, ngrams: Ngrams, values: Floats) -> Self:
        """Fit with the penalty that does best on a fifth of the reviews."""
        holders = np.diff(ngrams.features.indptr)
        keys, rarity = ngrams.keys[holders > 1], 1 + np.log((1 + len(values)) / (1 + holders[holders > 1]))
        design, targets = _tf_idf(ngrams.features[holders > 1], rarity), values - values.mean()
        held_out = np.arange(len(values)) % _VALIDATION_EVERY == 0

        def error(penalty: float) -> float:
            weights = _solve(design[~held_out], targets[~held_out], penalty)
            return float(np.square(design[held_out] @ weights - targets[held_out]).sum())

        return cls(keys, rarity, _solve(design, targets, min(_PENALTIES, key=error)), float(values.mean()))

    def predict(self, ngrams: Ngrams) -> Floats:
        rows = find(self.keys, ngrams.keys)
        known = rows[rows >= 0]
        design = _tf_idf(ngrams.features[rows >= 0], self.rarity[known])
        return np.asarray(design @ self.weights[known] + self.offset).clip(-1, 1)


def _tf_idf(features: csr_array, rarity: Floats) -> csr_array:
    weighted = (diags_array(rarity) @ features).T
    return csr_array(diags_array(1 / np.sqrt(weighted.power(2).sum(axis=1) + 1e-12)) @ weighted)


def _solve(design: csr_array, targets: Floats, penalty: float) -> Floats:
    return lsqr(design, targets, damp=penalty**0.5, atol=1e-4, btol=1e-4)[0]
