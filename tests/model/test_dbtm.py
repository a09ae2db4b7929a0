import json

import numpy as np
import pytest
import safetensors.numpy
import torch

from brandtide.simulation import SUBJECTS
from model.checkpoint import OtherFormat
from model.evaluation.topics import leans_its_way
from model.minimums import TooLittleText
from model.topics.dbtm import TopicModel
from model.topics.keywords import words_at
from tests.harness import CPU
from tests.model.simulated import EARLY, LATER, LATER_TEXTS, NOTHING_TO_LEARN, batch_of

NONE = np.full(len(LATER.values), np.nan)


@pytest.fixture(scope="module")
def model():
    return TopicModel.fit(EARLY.batch, EARLY.values, len(SUBJECTS), CPU)


def test_each_planted_subject_is_one_topic(model):
    leading = [{word for word, _ in words_at(keywords, 0, 10)} for keywords in model.keywords()]
    homes = [
        [topic for topic, words in enumerate(leading) if word in words]
        for word in ("lid", "coffee", "motor", "app", "tray", "helpline", "parcel")
    ]
    assert sorted(homes) == [[topic] for topic in range(len(SUBJECTS))]


def test_each_pole_leads_with_words_that_lean_its_way(model):
    relevance, counts = model.relevance, LATER.batch.count(model.vocabulary).by_review
    assert leans_its_way(relevance.leading(-1, 3), relevance.leading(1, 3), counts, LATER.values).mean() > 0.9
    served = [[word for word, _ in words_at(keywords, -1, 1)] for keywords in model.keywords()]
    assert served == np.array(model.vocabulary.terms)[relevance.leading(-1, 1)].tolist()


def test_polarity_stands_in_only_where_there_is_no_rating(model):
    by_rating = model.mentions(LATER.batch, LATER.values, -LATER.values)
    assert by_rating == model.mentions(LATER.batch, NONE, LATER.values)
    assert by_rating != model.mentions(LATER.batch, NONE, -LATER.values)


def test_a_review_has_the_same_mentions_alone_as_in_a_batch(model):
    together = np.array(model.mentions(LATER.batch, LATER.values, NONE))
    for at, text in enumerate(LATER_TEXTS[:30]):
        alone = np.array(model.mentions(batch_of([text]), LATER.values[[at]], NONE[[at]]))
        np.testing.assert_allclose(alone[1:], together[1:, together[0] == at], atol=1e-5)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_updates_as_the_cpu_does(model):
    on_gpu = TopicModel.load(model.save(), torch.device("cuda"))
    ours, theirs = (each.update(LATER.batch, LATER.values, NONE, days=30) for each in (model, on_gpu))
    np.testing.assert_allclose(ours.topics.beta, theirs.topics.beta.cpu(), atol=1e-3)
    assert set(theirs.mentions(LATER.batch, LATER.values, NONE).topic) == set(range(len(SUBJECTS)))


def test_a_stored_model_goes_on_exactly_as_the_one_in_memory(model):
    partly_rated = np.where(np.arange(len(NONE)) % 2, LATER.values, np.nan)
    model = model.update(LATER.batch, partly_rated, LATER.values, days=30)  # now its two sets of statistics differ
    restored = TopicModel.load(model.save(), CPU)
    ours, theirs = (each.update(LATER.batch, LATER.values, NONE, days=30) for each in (model, restored))
    assert ours.save() == theirs.save()
    assert ours.mentions(LATER.batch, LATER.values, NONE) == theirs.mentions(LATER.batch, LATER.values, NONE)


def test_what_is_stored_changes_only_with_the_format(model):
    description, arrays = model.save()
    assert json.loads(description) == {"format": 3, "terms": model.vocabulary.terms}
    statistics = {f"{prefix}{name}" for prefix in ("", "rated_") for name in ("counts", "lean", "exposure")}
    assert set(safetensors.numpy.load(arrays)) == {"keys", "seen_keys", "seen_counts", "eta", *statistics}


def test_a_checkpoint_of_another_format_is_refused(model):
    with pytest.raises(OtherFormat, match="format 99"):
        TopicModel.load(model.save()._replace(description=json.dumps({"format": 99})), CPU)


@pytest.mark.parametrize("texts", NOTHING_TO_LEARN)
def test_a_slice_with_nothing_to_learn_leaves_the_model_sound(model, texts):
    batch, values = batch_of(texts), np.ones(len(texts))
    updated = model.update(batch, values, values, days=30)
    assert updated.mentions(batch, values, values).review == []
    torch.testing.assert_close(updated.topics.beta, model.topics.beta)


def test_too_little_text_is_explained():
    with pytest.raises(TooLittleText, match="name none"):
        TopicModel.fit(batch_of(["great"] * 300), np.tile([-1.0, 1.0], 150), None, CPU)


def test_the_least_varied_texts_still_give_a_model():
    batch, values = batch_of(["bad kettle", "great kettle", "fine kettle"] * 100), np.tile([-1.0, 1.0, 0.0], 100)
    mentions = TopicModel.fit(batch, values, 20, CPU).mentions(batch, values, values)
    np.testing.assert_allclose(np.bincount(mentions.review, mentions.share), np.ones(300), rtol=1e-5)
