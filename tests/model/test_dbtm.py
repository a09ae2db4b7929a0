import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from brandtide.simulation import QUALITY, SUBJECTS
from model import checkpoint
from model.dbtm import Reviews
from model.evaluation.topics import leans_its_way
from model.levels import nearest_level
from model.minimums import TooLittleText
from model.reading.linear import Linear
from model.text.batch import prepare
from model.topics.keywords import words_at
from model.topics.relevance import Relevance
from model.warm_up import warm_up
from tests.harness import CPU, simulated


def prepared(texts, values, brands=None):
    return Reviews(texts, np.array(values, dtype=float), brands or ["Acme"] * len(texts), list(QUALITY)).prepared("en")


def as_reviews(rows):
    texts, ratings, brands = ([row[field] for row in rows] for field in ("text", "rating", "brand"))
    return prepared(texts, (np.array(ratings) - 3) / 2, brands)


def unrated(reviews):
    return replace(reviews, values=np.full(len(reviews.values), np.nan))


EARLY, LATER = (as_reviews(simulated(*months, per_month=100)) for months in [("2026-01", "2026-02"), ("2026-03",) * 2])
TEXTS = [row["text"] for row in simulated("2026-01", "2026-02", per_month=100)]


@pytest.fixture(scope="module")
def model():
    return warm_up(EARLY, len(SUBJECTS), CPU)[0]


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
    texts = [f"{text} {mark} {mark}" for text, mark in zip(TEXTS, marks, strict=False)] * 4
    noise = prepared(texts, np.tile(random.choice([-1, -0.5, 0, 0.5, 1], 400), 4))

    taught, readings = warm_up(noise, None, CPU)

    assert abs(np.corrcoef(readings.polarity, noise.values)[0, 1]) < 0.2
    remembered = taught.linear.predict(noise.batch.ngrams).sum(dim=1)
    assert np.corrcoef(remembered, noise.values)[0, 1] > 0.8


def test_a_slice_is_read_before_it_is_learned(model):
    _, readings = model.adapt(replace(LATER, values=-LATER.values), days=30)
    np.testing.assert_array_equal(readings.polarity, model.read(unrated(LATER)).polarity)


def test_a_new_word_is_learned_from_rated_reviews(model):
    texts = ["The lid is smouldering", "The lid is gleaming"]
    probe, lesson = prepared(texts, [np.nan] * 2), prepared(texts * 25, [-1, 1] * 25)
    adapted, _ = model.adapt(lesson, days=30)
    assert abs(np.diff(model.read(probe).polarity)) < 0.05
    assert np.diff(adapted.read(probe).polarity) > 1


def test_cross_fitting_all_folds_at_once_equals_teaching_a_model_on_each():
    ngrams, levels = prepare(TEXTS[:150] * 2, "en", []).ngrams, np.tile(nearest_level(EARLY.values[:150]), 2)
    lessons = np.arange(300)[:, None] % 3 != np.arange(3)  # twins share a fold, so every n-gram is a common one
    untaught = Linear.untaught(levels, CPU)

    together = untaught.taught(ngrams, levels, np.ones(300, dtype=bool), days=0).cross_fitted(ngrams, levels, lessons)

    for fold, lesson in enumerate(lessons.T):
        alone = untaught.taught(ngrams, levels, lesson, days=0).predict(ngrams)
        np.testing.assert_allclose(together[:, fold], alone, atol=0.05)


def test_each_pole_leads_with_words_that_lean_its_way(model):
    relevance, counts = Relevance.of(model.topics), LATER.batch.count(model.vocabulary).by_review
    assert leans_its_way(relevance.leading(-1, 3), relevance.leading(1, 3), counts, LATER.values).mean() > 0.9
    served = [[word for word, _ in words_at(wording, -1, 1)] for wording in model.wordings()]
    assert served == np.array(model.vocabulary.terms)[relevance.leading(-1, 1)].tolist()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_reads_as_the_cpu_does(model):
    on_gpu, _ = warm_up(EARLY, len(SUBJECTS), torch.device("cuda"))
    ours, theirs = (each.adapt(LATER, days=30)[0].read(EARLY).polarity for each in (model, on_gpu))
    np.testing.assert_allclose(ours, theirs, atol=0.02)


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
    adapted, readings = model.adapt(prepared(texts, np.ones(len(texts))), days=30)
    assert readings.mentions.review == []
    assert np.corrcoef(adapted.read(LATER).polarity, model.read(LATER).polarity)[0, 1] > 0.999


@pytest.mark.parametrize(("text", "cause"), [("n/a", "without words"), ("great", "name none")])
def test_too_little_text_is_explained(text, cause):
    with pytest.raises(TooLittleText, match=cause):
        warm_up(prepared([text] * 300, [-1, 1] * 150), None, CPU)


def test_the_least_varied_texts_still_give_a_model():
    reviews = prepared(["bad kettle", "great kettle", "fine kettle"] * 100, [-1, 1, 0] * 100)
    taught, readings = warm_up(reviews, 20, CPU)
    assert np.isfinite(readings.polarity).all()
    assert np.diff(taught.read(reviews).polarity[:2]) > 0
