"""The first model of a market."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import csr_array, vstack
from torch import Tensor

from model.arrays import Bools, Floats, Ints
from model.dbtm import Model, Reviews
from model.minimums import TooLittleText, shortfall
from model.readings import Readings
from model.sentiment.clues import find_clues
from model.sentiment.head import Head
from model.sentiment.linear import Linear
from model.text.batch import Batch, prepare
from model.text.foreign import prevailing_language
from model.text.legibility import legible, says_something
from model.text.ngrams import Ngrams
from model.text.vocabulary import Vocabulary
from model.topics.fitting import Documents, Topics, cross_fitted, fit_topics
from model.topics.meta import Validation
from model.topics.seeding import seed_beta

_FOLDS = 5
_MOST_COPIES = 8


def warm_up(reviews: Reviews, language: str, topic_count: int | None, device: torch.device) -> tuple[Model, Readings]:
    """Fit a model to rated reviews, and read each with parts that were not taught its rating."""
    language = prevailing_language(reviews.texts, language)
    batch = prepare(reviews.texts, language, reviews.names_to_mask)
    teaching = says_something(batch.tokens)
    taught = reviews.values[teaching]
    if missing := shortfall(len(taught), int((taught < 0).sum()), int((taught > 0).sum())):
        raise TooLittleText(f"{missing} Texts in another language or without words do not count.")

    vocabulary = Vocabulary().grown(batch.candidates, keep=1)
    documents = Documents.of(batch.count(vocabulary).by_review, reviews.values)
    topics = _first_topics(batch, vocabulary, documents, teaching, topic_count, device)
    linear = Linear.untaught(documents.levels[teaching], device).taught(
        batch.ngrams, documents.levels, teaching, days=0
    )

    folds = _deal(reviews.texts)
    clues = _cross_fitted_clues(topics, batch.ngrams, documents, teaching, folds)
    polarity = _cross_fitted_polarity(clues, documents.levels, teaching, folds)
    polarity[~legible(batch.tokens, linear.seen)] = np.nan

    head = Head.untaught(clues).taught(clues, documents.levels, teaching)
    validation = Validation().next(reviews.brands, polarity, reviews.values)
    model = Model(language, vocabulary, topics, linear, head, validation)
    return model, model.readings(batch, reviews.values, polarity)


def _first_topics(
    batch: Batch, vocabulary: Vocabulary, documents: Documents, teaching: Bools, count: int | None, device: torch.device
) -> Topics:
    words = float(documents.counts[teaching].sum())
    if not words:
        raise TooLittleText("Topics need subjects that several rated reviews name, and these reviews name none.")
    by_size = int(np.clip(round(words ** (1 / 3) / 2.4), 5, 24))
    # Sentences bind a subject's words more tightly than reviews do, and reviews bind more of them.
    contexts = csr_array(vstack([documents.counts, batch.count(vocabulary).by_sentence]))
    owners = np.concatenate([np.arange(len(teaching)), batch.tokens.review_of_sentence])
    beta = seed_beta(
        contexts[teaching[owners]],
        documents.levels[owners][teaching[owners]],
        min(count or by_size, len(vocabulary.terms)),
        device,
    )
    return fit_topics(documents.only(teaching), beta)


def _deal(texts: Sequence[str]) -> Ints:
    """Deal texts into folds. Copies of a review share one, or each would give away the other's rating.

    A text with very many copies ("Great!") is what many people write, and is dealt like any other.
    """
    copies, order = Counter(texts), dict[str | int, int]()
    groups = (text if copies[text] <= _MOST_COPIES else place for place, text in enumerate(texts))
    return np.array([order.setdefault(group, len(order)) % _FOLDS for group in groups])


def _cross_fitted_clues(topics: Topics, ngrams: Ngrams, documents: Documents, teaching: Bools, folds: Ints) -> Tensor:
    parts = []
    untaught = Linear.untaught(documents.levels[teaching], topics.eta.device)
    for fold, fold_topics in enumerate(cross_fitted(topics, documents.only(teaching), folds[teaching], _FOLDS)):
        held_out = folds == fold
        from_ngrams = untaught.taught(ngrams, documents.levels, teaching & ~held_out, days=0).predict(ngrams)
        parts.append(find_clues(fold_topics, documents.counts[held_out], from_ngrams[held_out]))
    place_in_parts = np.argsort(np.argsort(folds, kind="stable"))
    return torch.cat(parts)[place_in_parts]


def _cross_fitted_polarity(clues: Tensor, levels: Ints, teaching: Bools, folds: Ints) -> Floats:
    polarity = np.empty(len(folds))
    for fold in range(_FOLDS):
        held_out = folds == fold
        head = Head.untaught(clues).taught(clues, levels, teaching & ~held_out)
        polarity[held_out] = head.polarity(clues[held_out]).cpu().numpy()
    return polarity
