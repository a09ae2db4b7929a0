import json
from dataclasses import replace

import numpy as np
import pytest

from brandtide.simulation import QUALITY, SUBJECTS
from model import checkpoint
from model.dbtm import Reviews
from model.minimums import TooLittleText
from model.sentiment.linear import _PRIOR_PRECISION, Linear
from model.text.batch import prepare
from model.topics.wording import words_at
from model.warm_up import warm_up
from tests.harness import CPU, simulated


def as_reviews(rows):
    values = np.array([(row["rating"] - 3) / 2 for row in rows])
    return Reviews([row["text"] for row in rows], values, [row["brand"] for row in rows], list(QUALITY))


def unrated(reviews):
    return replace(reviews, values=np.full(len(reviews.texts), np.nan))


EARLY, LATER = (as_reviews(simulated(*months, per_month=100)) for months in [("2026-01", "2026-02"), ("2026-03",) * 2])


@pytest.fixture(scope="module")
def model():
    return warm_up(EARLY, "en", len(SUBJECTS), CPU)[0]


def test_hidden_ratings_and_the_planted_ranking_are_read_from_text(model):
    polarity = model.read(unrated(LATER)).polarity
    assert np.corrcoef(polarity, LATER.values)[0, 1] > 0.85
    assert abs(polarity.mean() - LATER.values.mean()) < 0.03
    means = {brand: polarity[np.array(LATER.brands) == brand].mean() for brand in QUALITY}
    assert np.corrcoef(list(means.values()), list(QUALITY.values()))[0, 1] > 0.97


def test_each_planted_subject_is_one_topic(model):
    leading = [{word for word, _ in words_at(wording, 0, 10)} for wording in model.wordings()]
    homes = [
        [topic for topic, words in enumerate(leading) if word in words]
        for word in ("lid", "coffee", "motor", "app", "tray", "helpline", "parcel")
    ]
    assert sorted(homes) == [[topic] for topic in range(len(SUBJECTS))]


def test_a_polarity_never_knows_its_own_rating():
    """Each text has a word of its own, shared only with its copies, so a leak would give its random rating away."""
    random = np.random.default_rng(0)
    marks = ["".join(random.choice(list("bcdfghjklm"), 8)) for _ in range(400)]
    texts = [f"{text} {mark} {mark}" for text, mark in zip(EARLY.texts, marks, strict=False)] * 4
    noise = Reviews(texts, np.tile(random.choice([-1, -0.5, 0, 0.5, 1], 400), 4), ["Acme"] * 1600, [])

    taught, readings = warm_up(noise, "en", None, CPU)

    assert abs(np.corrcoef(readings.polarity, noise.values)[0, 1]) < 0.2
    remembered = taught.linear.predict(prepare(texts, "en", []).ngrams).sum(dim=1)
    assert np.corrcoef(remembered, noise.values)[0, 1] > 0.8


def test_a_slice_is_read_before_it_is_learned(model):
    _, readings = model.adapt(replace(LATER, values=-LATER.values), days=30)
    np.testing.assert_array_equal(readings.polarity, model.read(unrated(LATER)).polarity)


def test_a_new_word_is_learned_from_rated_reviews(model):
    probe = Reviews(["The lid is smouldering", "The lid is gleaming"], np.full(2, np.nan), ["Acme"] * 2, [])
    lesson = Reviews(probe.texts * 25, np.tile([-1.0, 1.0], 25), ["Acme"] * 50, [])
    adapted, _ = model.adapt(lesson, days=30)
    assert abs(np.diff(model.read(probe).polarity)) < 0.05
    assert np.diff(adapted.read(probe).polarity) > 1


def test_the_ridge_equals_its_closed_form():
    ngrams, levels = prepare(EARLY.texts[:40], "en", []).ngrams, np.rint(EARLY.values[:40] * 2 + 2).astype(int)
    linear = Linear.untaught(levels, CPU).taught(ngrams, levels, np.ones(40, dtype=bool), days=0)
    features, targets = ngrams.features.toarray(), np.where(levels[:, None] > np.arange(4), 1, -1)
    gram = features.T @ features + _PRIOR_PRECISION * np.eye(features.shape[1])
    np.testing.assert_allclose(
        linear.weights, np.linalg.solve(gram, features.T @ (targets - targets.mean(0))), atol=1e-3
    )


def test_a_stored_model_goes_on_exactly_as_the_one_in_memory(model):
    restored = checkpoint.load(checkpoint.save(model), CPU)
    (ours, our_readings), (theirs, their_readings) = (each.adapt(LATER, days=30) for each in (model, restored))
    assert checkpoint.save(ours) == checkpoint.save(theirs)
    assert our_readings.mentions == their_readings.mentions


def test_a_checkpoint_of_another_format_is_refused(model):
    saved = checkpoint.save(model)
    with pytest.raises(ValueError, match="format 99"):
        checkpoint.load(saved._replace(description=json.dumps(json.loads(saved.description) | {"format": 99})), CPU)


@pytest.mark.parametrize(
    "texts", [["n/a"], ["ok", "👍"], ["La tapa es muy mala y los envíos son lentos"], ["x" * 100_000]]
)
def test_a_slice_with_nothing_to_learn_leaves_the_model_sound(model, texts):
    adapted, readings = model.adapt(Reviews(texts, np.ones(len(texts)), ["Acme"] * len(texts), []), days=30)
    assert readings.mentions.review == []
    assert np.corrcoef(adapted.read(LATER).polarity, model.read(LATER).polarity)[0, 1] > 0.999


@pytest.mark.parametrize(("text", "cause"), [("n/a", "without words"), ("great", "name none")])
def test_too_little_text_is_explained(text, cause):
    with pytest.raises(TooLittleText, match=cause):
        warm_up(Reviews([text] * 300, np.tile([-1.0, 1.0], 150), ["Acme"] * 300, []), "en", None, CPU)


def test_the_least_varied_texts_still_give_a_model():
    reviews = Reviews(["bad kettle", "great kettle", "fine kettle"] * 100, np.tile([-1.0, 1, 0], 100), ["A"] * 300, [])
    taught, readings = warm_up(reviews, "en", 20, CPU)
    assert np.isfinite(readings.polarity).all()
    assert np.diff(taught.read(reviews).polarity[:2]) > 0
