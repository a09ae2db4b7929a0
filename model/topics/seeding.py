"""A starting β from clusters of word vectors. From a random start, topics come out as duplicates."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from model.arrays import Ints
from model.levels import LEVELS
from model.text.keys import largest

_MOST_TERMS = 1000  # rarer ones start level in every topic, and the first sweeps place them
_MOST_ENTRIES = 400_000  # a sample of this size shows which of those keep company
_DIMENSIONS_PER_TOPIC = 3
_SUBSPACE_ROUNDS = 3
_SMOOTHING = 0.3
_RESTARTS = 8
_LLOYD_ROUNDS = 15
_SHARPNESS = 10.0


def seed_beta(contexts: csr_array, levels: Ints, topics: int, device: torch.device, seed: int = 0) -> Tensor:
    """Return β [V, K] from the terms that share contexts."""
    frequency = contexts.sum(axis=0)
    common = largest(frequency, _MOST_TERMS)
    sample = slice(None, None, 1 + contexts.nnz // _MOST_ENTRIES)
    information = _mutual_information(csr_array(contexts[sample][:, common]), levels[sample], device)
    generator = torch.Generator().manual_seed(seed)
    vectors = _word_vectors(information, _DIMENSIONS_PER_TOPIC * topics, generator)
    weights = vectors.new_tensor(np.sqrt(frequency[common]))
    closeness = vectors.new_zeros(len(frequency), topics)
    closeness[common] = max(
        (_cluster(vectors, weights, topics, generator) for _ in range(_RESTARTS)),
        key=lambda cosines: float(cosines.amax(dim=1) @ weights),
    )
    beta = vectors.new_tensor(frequency + 0.1)[:, None] * torch.softmax(_SHARPNESS * closeness, dim=1)
    return beta / beta.sum(dim=0)


def _mutual_information(contexts: csr_array, levels: Ints, device: torch.device) -> Tensor:
    """Return the positive pointwise mutual information of each pair of terms.

    Chance is reckoned within each level, so "rude" and "refund" are not close merely for being complaints.
    """
    present = contexts.sign()
    weight = 1 / np.sqrt(present.sum(axis=1) + 3)
    together = torch.tensor((present.T @ (present * weight[:, None])).toarray(), device=device).fill_diagonal_(0)
    partners = np.eye(LEVELS, dtype=np.float32)[levels] * (weight * (present.sum(axis=1) - 1))[:, None]
    margins = together.new_tensor(present.T @ partners)  # [V, L]
    by_chance = (margins / margins.sum(dim=0).clamp(min=1)) @ margins.T
    information = ((together + _SMOOTHING) / (by_chance + _SMOOTHING)).log().clamp(min=0)
    information.diagonal().copy_(information.amax(dim=1))
    return information


def _word_vectors(information: Tensor, dimensions: int, generator: torch.Generator) -> Tensor:
    """Return unit vectors from the leading eigenvectors, found by subspace iteration."""
    basis = torch.randn(len(information), 2 * dimensions, generator=generator).to(information.device)
    for _ in range(_SUBSPACE_ROUNDS):
        basis = torch.linalg.qr(information @ (information @ basis)).Q
    values, vectors = torch.linalg.eigh(basis.T @ information @ basis)
    return normalize(basis @ vectors[:, -dimensions:] * values[-dimensions:].clamp(min=0).sqrt(), dim=1)


def _cluster(vectors: Tensor, weights: Tensor, clusters: int, generator: torch.Generator) -> Tensor:
    """Run weighted spherical k-means++, and return each vector's cosine to each centre."""
    picks, distance = [], torch.ones_like(weights)
    for _ in range(clusters):
        picks.append(int(torch.multinomial((weights * distance**2).cpu() + 1e-9, 1, generator=generator)))
        distance = torch.minimum(distance, 1 - vectors @ vectors[picks[-1]])
    closeness = vectors @ vectors[picks].T
    for _ in range(_LLOYD_ROUNDS):
        members = one_hot(closeness.argmax(dim=1), clusters) * weights[:, None]
        closeness = vectors @ normalize(members.T @ vectors, dim=1).T
    return closeness
