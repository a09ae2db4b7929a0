"""Each review's main topics, and its best sentence on each."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array

from model.text.tokens import Tokens
from model.text.words import Role
from model.topics.fitting import Documents, Topics
from model.topics.relevance import Relevance

_INFERENCE_ROUNDS = 8
_LEAST_SHARE = 0.12


class Mentions(NamedTuple):
    """Columns, with an entry for each review and each of its main topics."""

    review: list[int]
    topic: list[int]
    share: list[float]  # a review's shares sum to 1
    sentence: list[int]  # within the review
    quote_score: list[float]  # how well that sentence serves as the topic's quote


def find_mentions(
    topics: Topics, relevance: Relevance, documents: Documents, tokens: Tokens, by_sentence: csr_array
) -> Mentions:
    counts = topics.corpus(documents, _INFERENCE_ROUNDS).topic_counts
    least = torch.minimum(_LEAST_SHARE * counts.sum(dim=1), counts.amax(dim=1))
    main = counts * (counts >= least[:, None])
    review, topic = main.nonzero(as_tuple=True)

    owner = tokens.review_of_sentence
    lengths = np.bincount(tokens.sentence[tokens.role < Role.EMOJI], minlength=len(owner))
    scores = relevance.quote_scores(by_sentence, documents.levels[owner], lengths)
    owners = torch.tensor(owner, dtype=torch.int64, device=counts.device)[:, None].expand_as(scores)
    place = scores.new_tensor(np.arange(len(owner)) - tokens.first_sentence[owner])[:, None]
    best = torch.zeros_like(counts).scatter_reduce(0, owners, scores, "amax")
    best_place = torch.zeros_like(counts).scatter_reduce(0, owners, place * (scores == best.gather(0, owners)), "amax")
    return Mentions(
        review=review.tolist(),
        topic=topic.tolist(),
        share=(main[review, topic] / main.sum(dim=1)[review]).tolist(),
        sentence=best_place[review, topic].long().tolist(),
        quote_score=best[review, topic].tolist(),
    )
