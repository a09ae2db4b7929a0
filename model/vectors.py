"""Word vectors from a market's own text, and clusters of vectors."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from model.arrays import Ints
from model.levels import LEVELS

_MOST_ENTRIES = 400_000  # a sample of this size shows which common terms occur together
_SUBSPACE_ROUNDS = 3
_SMOOTHING = 0.3
_RESTARTS = 8
_LLOYD_ROUNDS = 15


def word_vectors(
    contexts: csr_array,
    terms: Ints,
    dimensions: int,
    generator: torch.Generator,
    device: torch.device,
    levels: Ints | None = None,
) -> Tensor:
    """Return unit vectors for these terms that factorise mutual information, as word2vec does implicitly.

    With `levels`, chance is reckoned within each, so "rude" and "refund" are not close merely for being complaints.
    """
    sample = slice(None, None, 1 + contexts.nnz // _MOST_ENTRIES)
    levels = np.zeros(contexts.shape[0], dtype=np.int64) if levels is None else levels
    information = _mutual_information(csr_array(contexts[sample][:, terms]), levels[sample], device)
    return _factorised(information, dimensions, generator)


def cluster_centres(vectors: Tensor, weights: Tensor, clusters: int, generator: torch.Generator) -> Tensor:
    """Return [clusters, dimensions], from the best of several runs of weighted spherical k-means++."""
    runs = (_k_means(vectors, weights, clusters, generator) for _ in range(_RESTARTS))
    return max(runs, key=lambda centres: float((vectors @ centres.T).amax(dim=1) @ weights))


def _mutual_information(contexts: csr_array, levels: Ints, device: torch.device) -> Tensor:
    """Return the positive pointwise mutual information of each pair of terms."""
    present = contexts.sign()
    weight = 1 / np.sqrt(present.sum(axis=1) + 3)
    together = torch.tensor((present.T @ (present * weight[:, None])).toarray(), device=device).fill_diagonal_(0)
    partners = np.eye(LEVELS, dtype=np.float32)[levels] * (weight * (present.sum(axis=1) - 1))[:, None]
    margins = together.new_tensor(present.T @ partners)  # [V, L]
    by_chance = (margins / margins.sum(dim=0).clamp(min=1)) @ margins.T
    information = ((together + _SMOOTHING) / (by_chance + _SMOOTHING)).log().clamp(min=0)
    information.diagonal().copy_(information.amax(dim=1))
    return information


def _factorised(information: Tensor, dimensions: int, generator: torch.Generator) -> Tensor:
    """Return unit vectors from the leading eigenvectors, found by subspace iteration."""
    basis = torch.randn(len(information), 2 * dimensions, generator=generator).to(information.device)
    for _ in range(_SUBSPACE_ROUNDS):
        basis = torch.linalg.qr(information @ (information @ basis)).Q
    values, vectors = torch.linalg.eigh(basis.T @ information @ basis)
    return normalize(basis @ vectors[:, -dimensions:] * values[-dimensions:].clamp(min=0).sqrt(), dim=1)


def _k_means(vectors: Tensor, weights: Tensor, clusters: int, generator: torch.Generator) -> Tensor:
    picks, distance = [], torch.ones_like(weights)
    for _ in range(clusters):
        picks.append(int(torch.multinomial((weights * distance**2).cpu() + 1e-9, 1, generator=generator)))
        distance = torch.minimum(distance, 1 - vectors @ vectors[picks[-1]])
    centres = vectors[picks]
    for _ in range(_LLOYD_ROUNDS):
        members = one_hot((vectors @ centres.T).argmax(dim=1), clusters) * weights[:, None]
        centres = normalize(members.T @ vectors, dim=1)
    return centres
