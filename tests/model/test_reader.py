import json

import numpy as np
import pytest
import torch

from brandtide.simulation import QUALITY
from model.checkpoint import OtherFormat
from model.levels import nearest_level
from model.minimums import TooLittleText
from model.reading.linear import Linear
from model.reading.reader import Reader
from model.reading.validation import Validation
from tests.harness import CPU
from tests.model.simulated import EARLY, EARLY_TEXTS, LATER, LATER_TEXTS, NOTHING_TO_LEARN, corpus_of


@pytest.fixture(scope="module")
def reader():
    return Reader.fit(EARLY, CPU)[0]


def test_hidden_ratings_and_the_planted_ranking_are_read_from_text(reader):
    polarity = reader.predict(LATER)
    assert np.corrcoef(polarity, LATER.values)[0, 1] > 0.85
    assert abs(polarity.mean() - LATER.values.mean()) < 0.03
    means = {brand: polarity[LATER.brands == sorted(QUALITY).index(brand)].mean() for brand in QUALITY}
    assert np.corrcoef(list(means.values()), list(QUALITY.values()))[0, 1] > 0.97


def test_a_polarity_never_knows_its_own_rating():
    """Each text has a word of its own, shared only with its copies, so a leak would give its random rating away."""
    random = np.random.default_rng(0)
    marks = ["".join(random.choice(list("bcdfghjklm"), 8)) for _ in range(400)]
    texts = [f"{text} {mark} {mark}" for text, mark in zip(EARLY_TEXTS, marks, strict=False)] * 4
    corpus = corpus_of(texts, values := np.tile(random.choice([-1, -0.5, 0, 0.5, 1], 400), 4))

    fitted, polarity = Reader.fit(corpus, CPU)

    assert abs(np.corrcoef(polarity, values)[0, 1]) < 0.2
    assert np.corrcoef(fitted.linear.predict(corpus.ngrams).sum(dim=1), values)[0, 1] > 0.8


def test_a_first_fit_reads_unrated_reviews_and_does_not_train_on_them():
    hidden = np.arange(len(EARLY.values)) % 2 == 0
    fitted, polarity = Reader.fit(EARLY.using(values=np.where(hidden, np.nan, EARLY.values)), CPU)
    assert fitted.linear.reviews == (~hidden).sum()
    assert np.corrcoef(polarity[hidden], EARLY.values[hidden])[0, 1] > 0.8


def test_a_slice_is_read_before_it_is_learned(reader):
    updated, polarity = reader.update(LATER.using(values=-LATER.values), days=30)
    np.testing.assert_array_equal(polarity, reader.predict(LATER))
    assert updated.rho < -0.8 < 0.8 < reader.rho


def test_a_review_reads_the_same_alone_as_in_a_batch(reader):
    alone = np.concatenate([reader.predict(corpus_of([text])) for text in LATER_TEXTS[:30]])
    np.testing.assert_allclose(alone, reader.predict(LATER)[:30], atol=1e-5)


def test_a_new_word_is_learned_from_rated_reviews(reader):
    texts = ["The lid is smouldering", "The lid is gleaming"]
    updated, _ = reader.update(corpus_of(texts * 25, [-1, 1] * 25), days=30)
    assert abs(np.diff(reader.predict(corpus_of(texts)))) < 0.05
    assert np.diff(updated.predict(corpus_of(texts))) > 1


def test_cross_fitting_all_folds_at_once_equals_fitting_a_model_on_each():
    ngrams, levels = corpus_of(EARLY_TEXTS[:150] * 2).ngrams, np.tile(nearest_level(EARLY.values[:150]), 2)
    masks = np.arange(300)[:, None] % 3 != np.arange(3)  # twins share a fold, so every n-gram is a common one
    initial = Linear.initial(levels, CPU)

    together = initial.update(ngrams, levels, np.ones(300, dtype=bool), days=0).cross_fitted(ngrams, levels, masks)

    for fold, train in enumerate(masks.T):
        alone = initial.update(ngrams, levels, train, days=0).predict(ngrams)
        np.testing.assert_allclose(together[:, fold], alone, atol=0.05)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_reads_as_the_cpu_does(reader):
    on_gpu, _ = Reader.fit(EARLY, torch.device("cuda"))
    updated = (each.update(LATER, days=30)[0] for each in (reader, on_gpu))
    np.testing.assert_allclose(*(each.predict(EARLY) for each in updated), atol=0.02)


def test_a_stored_reader_goes_on_exactly_as_the_one_in_memory(reader):
    restored = Reader.load(reader.save(), CPU)
    assert restored.validation == reader.validation
    ours, theirs = (each.update(LATER, days=30) for each in (reader, restored))
    assert ours[0].save() == theirs[0].save()
    np.testing.assert_array_equal(ours[1], theirs[1])


def test_a_checkpoint_of_another_format_is_refused(reader):
    with pytest.raises(OtherFormat, match="format 99"):
        Reader.load(reader.save()._replace(description=json.dumps({"format": 99})), CPU)


@pytest.mark.parametrize("texts", NOTHING_TO_LEARN)
def test_a_slice_with_nothing_to_learn_leaves_the_reader_sound(reader, texts):
    updated, _ = reader.update(corpus_of(texts, np.ones(len(texts))), days=30)
    assert np.corrcoef(updated.predict(LATER), reader.predict(LATER))[0, 1] > 0.999


def test_too_little_text_is_explained():
    with pytest.raises(TooLittleText, match="without words"):
        Reader.fit(corpus_of(["n/a"] * 300, [-1, 1] * 150), CPU)


def test_the_least_varied_texts_still_give_a_reader():
    corpus = corpus_of(["bad kettle", "great kettle", "fine kettle"] * 100, [-1, 1, 0] * 100)
    fitted, polarity = Reader.fit(corpus, CPU)
    assert np.isfinite(polarity).all()
    assert np.diff(fitted.predict(corpus)[:2]) > 0


def validate(validation, by_text, by_stars=None):
    brands = np.repeat(np.arange(len(by_text)), 10)
    stars = np.full(len(by_text), np.nan) if by_stars is None else by_stars
    return validation.next(
        corpus_of([""] * len(brands), np.repeat(stars, 10) / 10, brands), np.repeat(by_text, 10) / 10
    )


def test_rankings_are_validated_against_stars_or_else_the_slice_before():
    first = validate(Validation(), [1, 2, 3, 4, 5], by_stars=[1, 2, 3, 4, 5])
    assert first.rho == pytest.approx(1)
    second = validate(first, [5, 4, 3, 2, 1])
    assert second.rho == pytest.approx(-1)


@pytest.mark.parametrize("by_text", [[1, 2, 3, 4], [2, 2, 2, 2, 2]])
def test_there_is_no_rho_without_a_ranking(by_text):
    validation = validate(Validation(rho=0.9), by_text, by_stars=np.arange(len(by_text)))
    assert validation.rho is None


def test_a_change_to_one_text_hardly_moves_the_others():
    edited = corpus_of(["Quite another text.", *EARLY_TEXTS[1:]], EARLY.values)
    before, after = (Reader.fit(each, CPU)[1][1:] for each in (EARLY, edited))
    assert np.nanmean(np.abs(before - after)) < 0.01
