"""A starting β from clusters of word vectors. From a random start, topics come out as duplicates."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from model.text.keys import largest
from model.vectors import cluster_centres, word_vectors

_MOST_TERMS = 1000  # rarer ones start level in every topic, and the first sweeps place them
_DIMENSIONS_PER_TOPIC = 3
_SHARPNESS = 10.0


def seed_beta(contexts: csr_array, topics: int, device: torch.device, seed: int = 0) -> Tensor:
    """Return β [V, K] from the terms that share contexts."""
    frequency, generator = contexts.sum(axis=0), torch.Generator().manual_seed(seed)
    common = largest(frequency, _MOST_TERMS)
    vectors = word_vectors(contexts, common, _DIMENSIONS_PER_TOPIC * topics, generator, device)
    centres = cluster_centres(vectors, vectors.new_tensor(np.sqrt(frequency[common])), topics, generator)
    closeness = vectors.new_zeros(len(frequency), topics)
    closeness[common] = vectors @ centres.T
    beta = vectors.new_tensor(frequency + 0.1)[:, None] * torch.softmax(_SHARPNESS * closeness, dim=1)
    return beta / beta.sum(dim=0)
