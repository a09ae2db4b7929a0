"""Counts drawn from the model itself, so that the truth is known."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from model.levels import POLARITIES
from model.topics.fitting import Documents

TOPICS, TERMS_EACH = 6, 40


@dataclass
class Planted:
    beta: np.ndarray  # [V, K]
    eta: np.ndarray

    def draw(self, reviews, seed):
        random = np.random.default_rng(seed)
        levels = random.choice(5, reviews, p=[0.15, 0.1, 0.1, 0.2, 0.45])
        theta = random.dirichlet(np.full(TOPICS, 0.15), reviews) * 30
        tables = self.beta * np.exp(np.array(POLARITIES)[:, None, None] * self.eta)
        counts = random.poisson(np.einsum("dk,dvk->dv", theta, tables[levels]))
        return Documents(
            csr_array(counts.astype(np.float32)),
            levels,
            np.ones(reviews, dtype=bool),
            csr_array(np.ones((reviews, TOPICS))),
        )

    def match(self, beta):
        """Return which fitted topic is which planted one, and how alike they are."""
        similarity = np.sqrt(self.beta).T @ np.sqrt(beta.numpy())
        rows, columns = linear_sum_assignment(similarity, maximize=True)
        return columns, similarity[rows, columns]


def plant(seed=0):
    random = np.random.default_rng(seed)
    own = np.kron(np.eye(TOPICS), np.ones((TERMS_EACH, 1)))
    beta = own * random.gamma(2, size=own.shape) + 0.01
    return Planted(beta / beta.sum(axis=0), random.normal(0, 0.8, (len(own), 1)) + random.normal(0, 0.3, own.shape))
