import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch

from brandtide.simulation import SUBJECTS
from model.checkpoint import OtherFormat
from model.evaluation.replay import Run
from model.evaluation.topics import leans_its_way
from model.evaluation.verdicts import correlation
from model.minimums import TooLittleText
from model.settings import DBTM, VERDICTS
from model.topics.dbtm import TopicModel
from model.topics.keywords import words_at
from model.topics.mentions import find_mentions
from model.topics.subjects import find_subjects
from model.topics.terms import SubjectTerms
from tests.harness import CPU
from tests.model.simulated import EARLY, LATER, LATER_TEXTS, NOTHING_TO_LEARN, corpus_of


@pytest.fixture(scope="module")
def run():
    return Run.first(EARLY, None, CPU)


@pytest.fixture
def model(run):
    return run.model


@pytest.fixture
def later(run):
    return run.passages(LATER)


def passages(run, texts, values):
    return run.passages(corpus_of(texts, values))


def mentions(read):
    return find_mentions(read.corpus.tokens, read.about, read.judged, np.zeros(read.about.shape[1], dtype=bool))


def subjects(texts, count=None):
    return find_subjects(SubjectTerms(corpus_of(texts, np.resize([-1.0, 1.0, 0.0], len(texts))), CPU), count)


def test_each_planted_subject_has_a_topic_of_its_own(run):
    things = "lid", "espresso", "motor", "app", "tray", "agent", "parcel"
    homes = run.cues.find(corpus_of([f"The {thing}." for thing in things]).tokens)
    assert len(set(homes.indices)) == homes.nnz == len(SUBJECTS) >= homes.shape[1] - 2


def test_each_pole_leads_with_words_that_lean_its_way(model):
    relevance, counts = model.relevance, LATER.count(model.vocabulary).by_review
    assert leans_its_way(relevance.leading(-1, 3), relevance.leading(1, 3), counts, LATER.values).mean() > 0.9
    for keywords, [leading] in zip(model.keywords(), relevance.leading(-1, 1), strict=True):
        assert dict(words_at(keywords, -1, 3))[model.vocabulary.terms[leading]] > 0.97  # stored figures are rounded


def test_dbtm_reads_polarity_from_its_own_fit_before_it_sees_a_rating(model, later):
    polarity = model.predict(later)
    assert correlation(polarity, LATER.values) > 0.7
    np.testing.assert_array_equal(model.predict(replace(later, polarity=-later.polarity)), polarity)
    assert correlation(model.update(replace(later, polarity=-later.polarity), days=30)[1], polarity) > 0.99

    eta = torch.randn(model.topics.eta.shape, generator=torch.Generator().manual_seed(0))
    assert abs(correlation(replace(model, topics=replace(model.topics, eta=eta)).predict(later), LATER.values)) < 0.3


def test_a_review_has_the_same_mentions_alone_as_in_a_batch(run, later):
    together = np.array(mentions(later))
    for at, text in enumerate(LATER_TEXTS[:30]):
        alone = np.array(mentions(passages(run, [text], LATER.values[[at]])))
        np.testing.assert_allclose(alone[1:], together[1:, together[0] == at], atol=1e-5)


def test_shares_sum_to_one_and_praise_takes_no_blame(later):
    found = mentions(later)
    np.testing.assert_allclose(np.bincount(found.review, found.share)[found.review], 1, rtol=1e-5)
    assert (found.blame[found.polarity > 0].max(), found.credit[found.polarity < 0].max()) == (0, 0)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_updates_as_the_cpu_does(model, later):
    on_gpu = TopicModel.load(model.save(), torch.device("cuda"))
    ours, theirs = (each.update(later, days=30)[0] for each in (model, on_gpu))
    np.testing.assert_allclose(ours.topics.beta, theirs.topics.beta.cpu(), atol=1e-3)


def test_a_stored_model_goes_on_exactly_as_the_one_in_memory(model, later):
    partly_rated = np.where(np.arange(len(LATER.values)) % 2, LATER.values, np.nan)
    model = model.update(replace(later, corpus=LATER.using(values=partly_rated)), days=30)[
        0
    ]  # now its two sets of statistics differ
    ours, theirs = (each.update(later, days=30)[0] for each in (model, TopicModel.load(model.save(), CPU)))
    assert ours.save() == theirs.save()


def test_what_is_stored_changes_only_with_the_format(model):
    description, arrays = model.save()
    described = {"format": f"7 {DBTM} {VERDICTS}", "terms": model.vocabulary.terms, "languages": ["en"]}
    assert json.loads(description) == described
    statistics = {f"{prefix}{name}" for prefix in ("", "rated_") for name in ("counts", "lean", "exposure")}
    assert set(safetensors.numpy.load(arrays)) == {
        "keys",
        "seen_keys",
        "seen_counts",
        "uses",
        "past_keys",
        "past_counts",
        "eta",
        *statistics,
    }


def test_a_checkpoint_of_another_format_is_refused(model):
    with pytest.raises(OtherFormat, match="format 99"):
        TopicModel.load(model.save()._replace(description=json.dumps({"format": 99})), CPU)


@pytest.mark.parametrize("texts", NOTHING_TO_LEARN)
def test_a_slice_with_nothing_to_learn_leaves_the_model_sound(run, model, texts):
    read = passages(run, texts, np.ones(len(texts)))
    assert len(mentions(read).review) == 0
    torch.testing.assert_close(model.update(read, days=30)[0].topics.beta, model.topics.beta)


def test_too_little_text_is_explained():
    with pytest.raises(TooLittleText, match="name none"):
        subjects(["great"] * 300)


def test_the_least_varied_texts_still_give_a_topic():
    assert subjects(["bad kettle", "great kettle", "the kettle"] * 100, 20).names == ["Kettle"]


def test_three_subjects_are_not_cut_into_ten_twins():
    texts = [text for text in LATER_TEXTS if sum(f" {word} " in text.lower() for word in ("lid", "app", "tray")) == 1]
    others = "coffee", "motor", "grinder", "pump", "support", "helpline", "parcel", "order", "box", "cup", "agent"
    names = subjects([text for text in texts if not any(word in text.lower() for word in others)] * 3, 10).names
    assert len(set(names)) == len(names) <= 4


def reviews_of(*subjects, times=40):
    """Each subject is a list of sentences, and a review has two of one subject's."""
    random = np.random.default_rng(0)
    return [" ".join(random.choice(sentences, 2)) for sentences in subjects for _ in range(times)]


def test_a_verb_anchors_a_subject_under_the_name_of_its_noun():
    leaving = ["I had to cancel.", "They refuse to cancel it.", "We cancelled twice.", "The cancellation was refused."]
    found = subjects(LATER_TEXTS + reviews_of(leaving))
    [name] = [name for name, cues in zip(found.names, found.cues, strict=True) if "cancel" in cues]
    assert "cancellation" in name.lower()


def test_the_word_for_the_whole_market_is_no_topic():
    praise = ["A nice gizmo.", "The gizmo is great.", "I love this gizmo."]
    found = subjects(LATER_TEXTS + reviews_of(praise, times=len(LATER_TEXTS) // 2))
    assert len(found.cues) >= len(SUBJECTS)
    assert not any("gizmo" in cues for cues in found.cues)
