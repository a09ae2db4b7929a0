"""The pretrained start: a reader for markets whose own ratings are too few.

Each teaches the next, which is faster and reads more: the star model, a ridge on the encoder's vectors, and the
market's own reader. In English, the student stands for the star model. Ratings take the place of what is taught
wherever there are any, and weigh the three opinions.
"""

import json
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from model.arrays import Floats
from model.checkpoint import Checkpoint, pack, unpack
from model.minimums import LEAST_RATED_TEXTS
from model.reading.dense import DenseRidge
from model.reading.reader import Reader
from model.reading.validation import Validation
from model.teacher_outputs import TeacherOutputs
from model.text.corpus import Corpus
from model.text.legibility import says_something

FORMAT = "2"
_STAR_MODELS_LANGUAGES = ("de", "en", "es", "fr", "it", "nl")  # that it was trained on
_TRUST, _TRUST_ELSEWHERE = 0.33, 0.1  # in the star model, against a rating or the other two opinions
# Means of words' vectors know no grammar. Beside them, the student is trusted more to teach, and in the blend.
_TRUST_BESIDE_WORDS, _BLEND_BY_WORDS = 0.6, (0.4, 0.9)  # the last is the own reader's share of the rest
_FEW_TAUGHT = 200  # with fewer, the pupils know little
_VECTOR_PRECISION, _LEVEL_PRECISION, _WEIGHT_PRECISION = 1.2, 10, 3  # of priors, in reviews
_RIDGES = ("levels", "probe", "link", "blend")
_BENDS, _BEND_WIDTH, _LINK_PRECISION = np.linspace(-0.8, 0.8, 5), 0.35, 0.5
_SHARPNESS = 2
_SELF_TAUGHT_ROUNDS, _ENOUGH_TO_REFINE = 2, 2000  # unrated texts
_POOR_AND_GOOD, _MOST_DOUBT = (0.6, 0.85), 0.3
_LONG_PASSAGE = 40  # tokens
_BY_OWN, _BY_VECTOR = 0.5, 1.2


@dataclass(frozen=True)
class TaughtReader:
    levels: DenseRidge  # from the star model's stars to the market's
    probe: DenseRidge  # from a vector to a value
    link: DenseRidge  # bends that value, since most reviews are near an end of the scale
    own: Reader | None  # None while the texts are too few
    blend: DenseRidge  # from the three opinions to a polarity
    validation: Validation

    @classmethod
    def fit(cls, corpus: Corpus, device: torch.device) -> tuple[Self, Floats]:
        """As `Reader.fit`, for a corpus with the teachers' outputs. Its `values` may all be NaN."""
        (outputs, vectors), values = _outputs(corpus), corpus.values
        levels = DenseRidge.around(np.array([0, 1]), np.array([_LEVEL_PRECISION, _WEIGHT_PRECISION]))
        levels = levels.update(outputs.stars[:, None], values)
        stars = levels.left_out(outputs.stars[:, None], values)
        refined = _self_taught(corpus, stars, device) if outputs.by_student else stars
        taught = _targets(corpus, refined)
        precision = np.append(1e-3, np.full(vectors.shape[1], _VECTOR_PRECISION))
        probe = DenseRidge.around(np.zeros_like(precision), precision).update(vectors, *taught)
        bent = _bends(probe.left_out(vectors, *taught))
        link = DenseRidge.around(np.eye(bent.shape[1] + 1)[1], np.full(bent.shape[1] + 1, _LINK_PRECISION))
        link = link.update(bent, *taught)
        by_vector, own, by_own = link.predict(bent), None, np.full(len(values), np.nan)
        for_the_pupil = _for_the_pupil(corpus, refined, by_vector)
        if np.count_nonzero(~np.isnan(for_the_pupil) & says_something(corpus.tokens)) >= LEAST_RATED_TEXTS:
            own, by_own = Reader.fit_to_any(corpus.using(values=for_the_pupil), device)
        opinions = _opinions(corpus, stars, by_vector, by_own, probe)
        usual = np.array([0, 1, 0, -_doubt(by_own, for_the_pupil)])
        blend = DenseRidge.around(usual, np.array([_LEVEL_PRECISION, *[_WEIGHT_PRECISION] * 3])).update(
            opinions, values
        )
        polarity = blend.left_out(opinions, values).clip(-1, 1)
        return cls(levels, probe, link, own, blend, Validation().next(corpus, polarity)), polarity

    @property
    def rho(self) -> float | None:
        return self.validation.rho

    def predict(self, corpus: Corpus) -> Floats:
        by_own = self.own.predict(corpus) if self.own else np.full(corpus.tokens.reviews, np.nan)
        return self.blend.predict(_opinions(corpus, *self._teachers(corpus), by_own, self.probe)).clip(-1, 1)

    def passage_odds(self, corpus: Corpus) -> Floats:
        """As `Reader.passage_odds`, with the encoder's opinion of the passages that it has read."""
        outputs, review = self._outputs(corpus)[0], corpus.tokens.review_of_passage
        odds = self.own.passage_odds(corpus) if self.own else np.full(len(review), np.nan)
        odds = np.where(np.isnan(odds) & ~outputs.is_encoded[review], _BY_VECTOR * outputs.stars[review], odds)
        if outputs.by_words and self.own:
            return odds
        encoded = outputs.is_encoded[review]
        odds[encoded] = _BY_OWN * np.nan_to_num(odds[encoded]) + _BY_VECTOR * self.probe.predict(outputs.vectors)
        return odds

    def update(self, corpus: Corpus, days: float) -> tuple[Self, Floats]:
        """Predict a batch, and only then learn from it. The level stays, lest it shift between two slices."""
        (stars, by_vector), own, by_own = self._teachers(corpus), None, np.full(len(corpus), np.nan)
        if self.own:
            # The pupil has outgrown teachers that go by words.
            values = corpus.values if _outputs_of(corpus).by_words else _for_the_pupil(corpus, stars, by_vector)
            own, by_own = self.own.update(corpus.using(values=values), days)
        polarity = self.blend.predict(_opinions(corpus, stars, by_vector, by_own, self.probe)).clip(-1, 1)
        return replace(self, own=own, validation=self.validation.next(corpus, polarity)), polarity

    def save(self) -> Checkpoint:
        own = self.own.save() if self.own else Checkpoint("null", b"")
        return pack(
            FORMAT,
            {"own": json.loads(own.description), "brand_means": self.validation.by_text, "rho": self.validation.rho},
            {
                "own": np.frombuffer(bytearray(own.arrays), np.int8),
                **{f"{name}_precision": getattr(self, name).precision for name in _RIDGES},
                **{f"{name}_moment": getattr(self, name).moment for name in _RIDGES},
            },
        )

    @classmethod
    def load(cls, checkpoint: Checkpoint, device: torch.device) -> Self:
        description, tensors = unpack(FORMAT, checkpoint)
        arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
        own = Checkpoint(json.dumps(description["own"]), arrays["own"].tobytes())
        ridges = {name: DenseRidge(arrays[f"{name}_precision"], arrays[f"{name}_moment"]) for name in _RIDGES}
        validation = Validation(description["brand_means"], description["rho"])
        return cls(**ridges, own=Reader.load(own, device) if own.arrays else None, validation=validation)

    def _outputs(self, corpus: Corpus) -> tuple[TeacherOutputs, Floats]:
        return _outputs(corpus, width=len(self.probe.moment) - 1)

    def _teachers(self, corpus: Corpus) -> tuple[Floats, Floats]:
        outputs, vectors = self._outputs(corpus)
        return self.levels.predict(outputs.stars[:, None]), self.link.predict(_bends(self.probe.predict(vectors)))


def _outputs_of(corpus: Corpus) -> TeacherOutputs:
    assert corpus.teacher_outputs
    return corpus.teacher_outputs


def _outputs(corpus: Corpus, width: int = 0) -> tuple[TeacherOutputs, Floats]:
    """Return also each review's vector, or NaN. A longer passage weighs more."""
    tokens, outputs = corpus.tokens, _outputs_of(corpus)
    lengths = np.bincount(tokens.passage, minlength=tokens.passages).clip(1, _LONG_PASSAGE)
    lengths = np.where(corpus.is_boilerplate, 1e-9, lengths)
    if not len(outputs.vectors):
        outputs = replace(outputs, vectors=np.empty((0, width)))
    vectors = outputs.by_review(np.sqrt(lengths[outputs.is_encoded[tokens.review_of_passage]]))
    # A text in a stray language has no tokens, and yet the pretrained models can read it.
    is_legible = says_something(tokens) | (np.bincount(tokens.review, minlength=tokens.reviews) == 0)
    vectors = np.where((is_legible & outputs.is_encoded)[:, None], vectors, np.nan)
    return replace(outputs, stars=np.where(is_legible, outputs.stars, np.nan)), vectors


def _trust(corpus: Corpus) -> Floats:
    return np.where(np.isin(corpus.codes, _STAR_MODELS_LANGUAGES), _TRUST, _TRUST_ELSEWHERE)


def _targets(corpus: Corpus, stars: Floats) -> tuple[Floats, Floats]:
    """Return what the probe is taught, and each review's weight."""
    return _or_else(corpus.values, stars), np.where(np.isnan(corpus.values), np.sqrt(_TRUST * _trust(corpus)), 1)


def _self_taught(corpus: Corpus, stars: Floats, device: torch.device) -> Floats:
    """The student knows words but not this market. A reader that is taught by it, and then by itself, knows both."""
    if np.count_nonzero(np.isnan(corpus.values) & ~np.isnan(stars)) < _ENOUGH_TO_REFINE:
        return stars
    opinion = stars
    for _ in range(_SELF_TAUGHT_ROUNDS):
        values = _or_else(corpus.values, np.tanh(_SHARPNESS * opinion))
        opinion = np.nan_to_num(Reader.fit_to_any(corpus.using(values=values), device)[1]) + stars / 2
    return np.asarray((opinion / 1.2).clip(-1, 1))


def _for_the_pupil(corpus: Corpus, stars: Floats, by_vector: Floats) -> Floats:
    """An opinion is an expectation, and so is milder than a rating. Taught such, the pupil would learn less."""
    trust = _TRUST_BESIDE_WORDS if _outputs_of(corpus).by_words else _trust(corpus)
    return _or_else(corpus.values, np.tanh(_SHARPNESS * (by_vector + trust * np.nan_to_num(stars - by_vector))))


def _doubt(learned: Floats, taught: Floats) -> float:
    """Return how much of its weight the market's own reader gives up, for agreeing poorly with its teachers."""
    known = ~np.isnan(learned + taught)
    pairs = np.stack([learned, taught])[:, known]
    agreement = np.corrcoef(pairs)[0, 1] if known.any() and np.ptp(pairs, axis=1).all() else 0
    return float(np.interp(agreement, _POOR_AND_GOOD, (_MOST_DOUBT, 0)))


def _bends(values: Floats) -> Floats:
    return np.column_stack([values, np.tanh((values[:, None] - _BENDS) / _BEND_WIDTH)])


def _opinions(corpus: Corpus, stars: Floats, by_vector: Floats, by_own: Floats, probe: DenseRidge) -> Floats:
    """Return [D, 3]: the usual blend, and two ways to depart from it. A pupil stands in for a missing teacher."""
    by_vector = _or_else(_or_else(by_vector, by_own), stars)
    stars, by_own = _or_else(stars, by_vector), _or_else(by_own, by_vector)
    taught = probe.precision[0, 0] / _TRUST
    usual, own_share = _TRUST_ELSEWHERE if _outputs_of(corpus).by_student else _trust(corpus), 0.5
    if _outputs_of(corpus).by_words:
        usual, own_share = _BLEND_BY_WORDS
    trust = 1 - (1 - usual) * min(1, taught / _FEW_TAUGHT)
    pupils = by_vector + own_share * (by_own - by_vector)
    return np.column_stack([pupils + trust * (stars - pupils), stars - pupils, by_own - by_vector])


def _or_else(first: Floats, second: Floats) -> Floats:
    return np.where(np.isnan(first), second, first)
