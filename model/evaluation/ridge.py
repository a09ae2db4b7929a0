"""The plain baseline: a ridge regression from TF-IDF n-grams to the rating."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from scipy.sparse.linalg import lsqr

from model.arrays import Floats, Ints
from model.text.keys import count_matrix, find
from model.text.ngrams import Ngrams

_PENALTIES = (0.1, 0.3, 1.0, 3.0)
_FOLDS = 5


@dataclass(frozen=True)
class Ridge:
    keys: Ints  # [F]
    idf: Floats  # [F] inverse document frequency
    weights: Floats  # [F]
    offset: float

    @classmethod
    def tuned(cls, batches: Sequence[Ngrams], values: Floats) -> tuple[Self, Floats]:
        """Fit with the penalty that does best in cross-validation. Return that validation's predictions too."""
        keys, features = _pooled(batches)
        frequency = np.diff(features.indptr)
        keys, idf = keys[frequency > 1], 1 + np.log((1 + len(values)) / (1 + frequency[frequency > 1]))
        design, targets = _tf_idf(features[frequency > 1], idf), values - values.mean()
        folds = np.arange(len(values)) % _FOLDS

        def held_out(fold: int, penalty: float) -> Floats:
            return np.asarray(design[folds == fold] @ _solve(design[folds != fold], targets[folds != fold], penalty))

        best = min(_PENALTIES, key=lambda penalty: np.square(held_out(0, penalty) - targets[folds == 0]).sum())
        predictions = np.empty(len(values))
        for fold in range(_FOLDS):
            predictions[folds == fold] = held_out(fold, best) + values.mean()
        return cls(keys, idf, _solve(design, targets, best), float(values.mean())), predictions.clip(-1, 1)

    def predict(self, ngrams: Ngrams) -> Floats:
        rows = find(self.keys, ngrams.keys)
        known = rows[rows >= 0]
        design = _tf_idf(ngrams.features[rows >= 0], self.idf[known])
        return np.asarray(design @ self.weights[known] + self.offset).clip(-1, 1)


def _pooled(batches: Sequence[Ngrams]) -> tuple[Ints, csr_array]:
    keys, blocks = np.unique(np.concatenate([corpus.keys for corpus in batches])), []
    for corpus in batches:
        moved = count_matrix(find(keys, corpus.keys), np.arange(len(corpus.keys)), (len(keys), len(corpus.keys)))
        blocks.append(moved @ corpus.features)
    return keys, csr_array(hstack(blocks))


def _tf_idf(features: csr_array, idf: Floats) -> csr_array:
    weighted = (diags_array(idf) @ features).T
    return csr_array(diags_array(1 / np.sqrt(weighted.power(2).sum(axis=1) + 1e-12)) @ weighted)


def _solve(design: csr_array, targets: Floats, penalty: float) -> Floats:
    return lsqr(design, targets, damp=penalty**0.5, atol=1e-4, btol=1e-4)[0]
