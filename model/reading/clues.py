"""What the head gets to see of a review."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from model.levels import LEVELS
from model.topics.fitting import Documents, Topics

_NEUTRAL = LEVELS // 2
_PADDING = 4  # words: keeps the clues of a very short review small


def find_clues(topics: Topics, counts: csr_array, from_ngrams: Tensor) -> Tensor:
    """Return [D, C]. The factors bring all clues to a size at which one penalty suits them."""
    corpus = topics.corpus(Documents.of(counts, np.zeros(counts.shape[0])))
    by_level = torch.stack([corpus.log_likelihoods(table.expand_as(topics.tables)) for table in topics.tables], dim=1)
    length = corpus.topic_counts.sum(dim=1, keepdim=True) + _PADDING
    clues = [
        torch.full_like(length, 3),
        (length.log() - 3) / 2,
        3 * from_ngrams,
        (by_level - by_level[:, _NEUTRAL, None]) / length.sqrt(),
    ]
    return torch.cat(clues, dim=1)
