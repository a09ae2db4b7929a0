"""The first model of a market."""

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array, vstack
from torch import Tensor

from model.arrays import Bools, Floats, Ints
from model.dbtm import Model, Prepared
from model.minimums import TooLittleText, shortfall
from model.reading.clues import find_clues
from model.reading.head import Head
from model.reading.linear import Linear
from model.reading.validation import Validation
from model.readings import Readings
from model.text.batch import TermCounts
from model.text.legibility import legible, says_something
from model.text.vocabulary import Vocabulary
from model.topics.fitting import Documents, Topics, cross_fitted, fit_topics
from model.topics.seeding import seed_beta

_FOLDS = 5
_MOST_COPIES = 8


def warm_up(reviews: Prepared, topic_count: int | None, device: torch.device, seed: int = 0) -> tuple[Model, Readings]:
    """Fit a model to rated reviews, and read each with parts that were not taught its rating."""
    batch, teaching = reviews.batch, says_something(reviews.batch.tokens)
    taught = reviews.values[teaching]
    if missing := shortfall(len(taught), int((taught < 0).sum()), int((taught > 0).sum())):
        raise TooLittleText(f"{missing} Texts in another language or without words do not count.")

    vocabulary = Vocabulary().grown(batch.candidates, keep=1)
    counts = batch.count(vocabulary)
    documents = Documents.of(counts.by_review, reviews.values)
    topics = first_topics(reviews, counts, topic_count, device, seed)
    linear = Linear.untaught(documents.levels[teaching], device).taught(batch.ngrams, documents.levels, teaching, 0)

    folds = _deal(batch.fingerprints, seed)
    lessons = teaching[:, None] & (folds[:, None] != np.arange(_FOLDS))
    from_ngrams = linear.cross_fitted(batch.ngrams, documents.levels, lessons)[np.arange(len(folds)), folds]
    clues = _cross_fitted_clues(topics, from_ngrams, documents, folds)
    head = Head.untaught(clues).taught(clues, documents.levels, teaching)
    polarity = _cross_fitted_polarity(head, clues, documents.levels, teaching, folds)
    polarity[~legible(batch.tokens, linear.seen)] = np.nan

    validation = Validation().next(reviews.brands, polarity, reviews.values)
    model = Model(batch.language, vocabulary, topics, linear, head, validation)
    return model, model.readings(reviews, counts, polarity)


def first_topics(reviews: Prepared, counts: TermCounts, count: int | None, device: torch.device, seed: int) -> Topics:
    documents = Documents.of(counts.by_review, reviews.values)
    words = float(documents.counts.sum())
    if not words:
        raise TooLittleText("Topics need subjects that several rated reviews name, and these reviews name none.")
    by_size = int(np.clip(round(words ** (1 / 3) / 2.4), 5, 24))
    # Sentences bind a subject's words more tightly than reviews do, and reviews bind more of them.
    contexts = csr_array(vstack([counts.by_review, counts.by_sentence]))
    levels = np.concatenate([documents.levels, documents.levels[reviews.batch.tokens.review_of_sentence]])
    return fit_topics(documents, seed_beta(contexts, levels, min(count or by_size, contexts.shape[1]), device, seed))


def _deal(fingerprints: Ints, seed: int) -> Ints:
    """Deal texts into folds. Copies of a review share one, or each would give away the other's rating.

    A text with very many copies ("Great!") is what many people write, and is dealt like any other.
    """
    _, text, copies = np.unique(fingerprints, return_inverse=True, return_counts=True)
    folds = np.random.default_rng(seed).permutation(len(copies))[text]
    return np.where(copies[text] <= _MOST_COPIES, folds, np.arange(len(text))) % _FOLDS


def _cross_fitted_clues(topics: Topics, from_ngrams: Tensor, documents: Documents, folds: Ints) -> Tensor:
    parts = [
        find_clues(fold_topics, documents.counts[folds == fold], from_ngrams[folds == fold])
        for fold, fold_topics in enumerate(cross_fitted(topics, documents, folds, _FOLDS))
    ]
    place_in_parts = np.argsort(np.argsort(folds, kind="stable"))
    return torch.cat(parts)[place_in_parts]


def _cross_fitted_polarity(head: Head, clues: Tensor, levels: Ints, teaching: Bools, folds: Ints) -> Floats:
    start = replace(Head.untaught(clues), weights=head.weights)  # the loss is convex, so a start leaves no trace
    polarity = np.empty(len(folds))
    for fold in range(_FOLDS):
        held_out = folds == fold
        polarity[held_out] = start.taught(clues, levels, teaching & ~held_out).polarity(clues[held_out]).cpu().numpy()
    return polarity
