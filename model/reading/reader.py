"""A market's own reader: linear models over n-grams, and a head that turns their outputs into a polarity.

A polarity is NaN for an illegible text.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from model.arrays import Bools, Floats, Ints
from model.checkpoint import Checkpoint, pack, unpack
from model.levels import nearest_level
from model.minimums import TooLittleText, shortfall
from model.reading.head import Head
from model.reading.linear import Linear
from model.reading.validation import Validation
from model.settings import READER
from model.text.corpus import Corpus
from model.text.keys import KeyCounts, joined
from model.text.legibility import legible, says_something
from model.text.ngrams import find_ngrams
from model.text.tokens import Tokens
from model.text.words import Role

FORMAT = f"4 {READER}"
_MOST_COPIES = 8
_PADDING = 4  # words: keeps the log of a very short review's length in range


@dataclass(frozen=True)
class Reader:
    linear: Linear
    head: Head
    validation: Validation

    @classmethod
    def fit(cls, corpus: Corpus, device: torch.device, seed: int = 0) -> tuple[Self, Floats]:
        """Return the first reader, and polarities that are cross-fitted, so that none has seen its own rating."""
        values = corpus.values[_training_set(corpus)[1]]
        if missing := shortfall(len(values), int((values < 0).sum()), int((values > 0).sum())):
            raise TooLittleText(f"{missing} Texts in another language or without words do not count.")
        return cls.fit_to_any(corpus, device, seed)

    @classmethod
    def fit_to_any(cls, corpus: Corpus, device: torch.device, seed: int = 0) -> tuple[Self, Floats]:
        """The same, though the values be nearly all on one side."""
        levels, train = _training_set(corpus)
        linear = Linear.initial(levels[train], device).update(corpus.ngrams, levels, train, days=0)
        folds = _assign_folds(corpus.fingerprints, seed)
        train_masks = train[:, None] & (folds[:, None] != np.arange(READER.folds))
        outputs = linear.cross_fitted(corpus.ngrams, levels, train_masks)[np.arange(len(folds)), folds]
        features = _features(corpus.tokens, outputs)
        head = Head.initial(features).update(features, levels, train)
        polarity = _cross_fitted_polarity(head, features, levels, train, folds)
        polarity[~legible(corpus.tokens, linear.seen)] = np.nan
        return cls(linear, head, Validation().next(corpus, polarity)), polarity

    @property
    def rho(self) -> float | None:
        """How well the latest batch's brands were ranked from its text."""
        return self.validation.rho

    def predict(self, corpus: Corpus) -> Floats:
        return self._polarity(corpus, _features(corpus.tokens, self.linear.predict(corpus.ngrams)))

    def passage_odds(self, corpus: Corpus) -> Floats:
        """Return how far each passage's words lean to praise in this market, and NaN where they are illegible.

        Common words lean as the market does, so part of what the whole review shares is taken off.
        """
        passages, review = corpus.tokens.by_passage(), corpus.tokens.review_of_passage
        outputs = self.linear.predict(find_ngrams(passages)).cpu().numpy()
        by_ridge, by_odds, by_review = READER.passage_weights
        said = by_ridge * outputs[:, :-1].mean(axis=1) + by_odds * outputs[:, -1]
        usual = np.bincount(review, said) / np.bincount(review, ~corpus.is_boilerplate).clip(min=1)
        return np.where(legible(passages, self.linear.seen), said + by_review * usual[review], np.nan)

    def update(self, corpus: Corpus, days: float) -> tuple[Self, Floats]:
        """Predict a batch that ends `days` after the last, and only then learn from its ratings."""
        outputs = self.linear.predict(corpus.ngrams)
        polarity = self._polarity(corpus, _features(corpus.tokens, outputs))
        linear, head = self.linear, self.head
        levels, train = _training_set(corpus)
        if train.any():
            # The ridge is about to mend its level. Shown the old one, the head would mend the same error again.
            features = _features(corpus.tokens, outputs + linear.level_error(outputs, levels, train))
            linear, head = linear.update(corpus.ngrams, levels, train, days), head.update(features, levels, train)
        return type(self)(linear, head, self.validation.next(corpus, polarity)), polarity

    def save(self) -> Checkpoint:
        return pack(
            FORMAT,
            {"reviews": self.linear.reviews, "brand_means": self.validation.by_text, "rho": self.validation.rho},
            {
                "seen_keys": self.linear.seen.keys,
                "seen_counts": self.linear.seen.counts,
                "weights": self.linear.weights,
                "precision": self.linear.precision,
                "class_counts": self.linear.class_counts,
                "offset": self.linear.offset,
                "head_weights": self.head.weights,
                "head_features": self.head.features,
                "head_levels": self.head.levels,
            },
        )

    @classmethod
    def load(cls, checkpoint: Checkpoint, device: torch.device) -> Self:
        description, arrays = unpack(FORMAT, checkpoint)
        seen = KeyCounts(arrays.pop("seen_keys").numpy(), arrays.pop("seen_counts").numpy())
        tensors = {name: array.to(device) for name, array in arrays.items()}
        linear = Linear(
            seen,
            weights=tensors["weights"],
            precision=tensors["precision"],
            class_counts=tensors["class_counts"],
            offset=tensors["offset"],
            reviews=description["reviews"],
        )
        head = Head(tensors["head_weights"], tensors["head_features"], tensors["head_levels"])
        return cls(linear, head, Validation(description["brand_means"], description["rho"]))

    def _polarity(self, corpus: Corpus, features: Tensor) -> Floats:
        return np.where(legible(corpus.tokens, self.linear.seen), self.head.predict(features).cpu().numpy(), np.nan)


def _training_set(corpus: Corpus) -> tuple[Ints, Bools]:
    """Return each review's level, and mark the reviews to train on."""
    return nearest_level(np.nan_to_num(corpus.values)), ~np.isnan(corpus.values) & says_something(corpus.tokens)


def _features(tokens: Tokens, linear_outputs: Tensor) -> Tensor:
    """Return the head's input [D, C]. The factors bring all features to a size at which one penalty suits them."""
    length = linear_outputs.new_tensor(tokens.count(tokens.role == Role.CONTENT) + _PADDING)[:, None]
    return torch.cat([torch.full_like(length, 3), (length.log() - 3) / 2, 3 * linear_outputs], dim=1)


def _assign_folds(fingerprints: Ints, seed: int) -> Ints:
    """Copies of a review share a fold, or each would give away the other's rating.

    The text alone decides, so a change to one review moves no other. A text with very many copies ("Great!") is
    what many people write, and is spread over all folds.
    """
    _, text, copies = np.unique(fingerprints, return_inverse=True, return_counts=True)
    folds = joined(joined(fingerprints, np.full_like(fingerprints, seed)), fingerprints) >> 32
    return np.where(copies[text] <= _MOST_COPIES, folds, np.arange(len(text))) % READER.folds


def _cross_fitted_polarity(head: Head, features: Tensor, levels: Ints, train: Bools, folds: Ints) -> Floats:
    start = replace(Head.initial(features), weights=head.weights)  # the loss is convex, so a start leaves no trace
    polarity = np.empty(len(folds))
    for fold in range(READER.folds):
        held_out = folds == fold
        polarity[held_out] = start.update(features, levels, train & ~held_out).predict(features[held_out]).cpu().numpy()
    return polarity
