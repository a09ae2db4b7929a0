"""The real pretrained models, on small inputs. `brandtide models` downloads them."""

import json
import os
from dataclasses import replace

import numpy as np
import pytest
import torch

from brandtide.cli import main
from model.text.languages import language
from model.text.words import analyse
from model.topics.kinds import Kind, senses_of
from service.base.settings import Settings
from tests.harness import review, without_ratings
from tests.multilingual import bank_reviews
from tests.servers import need
from worker.learning.teachers import load_encoder, load_teachers
from worker.models import ENCODER, MODELS

pytestmark = pytest.mark.slow

FOLDER = Settings.from_environment(os.environ).models


@pytest.fixture
def taught(embedded):
    need(all(model.is_in(FOLDER) for model in MODELS), "A pretrained model")
    embedded.worker = replace(embedded.worker, models=FOLDER)
    return embedded


def forget_models():
    load_teachers.cache_clear()
    load_encoder.cache_clear()


def test_negations_and_bare_verdicts_in_any_language_are_read_rightly(taught):
    signs = {"Nobody helped me": -1, "I can't recommend them enough": 1, "Never had a claim denied": 1}
    signs |= {"I can't recommend them": -1, "Sehr schlecht": -1, "Muy bueno": 1, "质量很差, 非常失望": -1}
    rows = bank_reviews("fr", 40) + [review(id=text, text=text) for text in signs]
    read = taught.market().load(without_ratings(rows)).polarities(brand="Acme")
    assert {text: 1 if read[text] > 0 else -1 for text in signs} == signs


def test_a_foreign_word_takes_its_kind_from_a_loose_translation_and_slang_is_no_synonym(taught):
    kinds = {"zeggen": Kind.PLAIN, "gestuurd": Kind.ACTION, "traag": Kind.FLAW, "payconiq": Kind.UNKNOWN}
    words = [*(analyse(word, language("nl")) for word in kinds), analyse("gajelas", language("id"))]
    encode = load_encoder(ENCODER.folder(FOLDER), torch.device("cpu")).encode
    *dutch, slang = senses_of(words, np.zeros(len(words), dtype=bool), encode)
    assert [(sense.kind, sense.is_understood) for sense in dutch] == [(kind, True) for kind in kinds.values()]
    assert not slang.is_understood


def test_topics_span_languages_and_one_defined_in_english_finds_them(taught):
    market = taught.market().load(without_ratings(bank_reviews("fr", 105) + bank_reviews("nl", 105)))
    phone = market.topic_with("telefoon")["id"]
    cards = market.ok("POST", "/topics", {"name": "Cards", "phrases": ["card"]})["id"]
    taught.work()
    for topic, subject in ((phone, "phon"), (cards, "card")):
        assert {row["id"][:7] for row in market.items("/reviews", topic=topic)} == {f"fr-{subject}", f"nl-{subject}"}
    complaints = market.items("/reviews", topic=cards, verdict="complaint")
    assert {row["passages"][0]["text"][:14] for row in complaints} == {"La carte est b", "De kaart is al"}


def test_they_run_on_a_gpu_and_auto_goes_on_without_it_when_it_fails(taught, gpu, caplog):
    def fill_up_after_the_encoder(name):
        done.append(name)
        if name == "softmax" and "normalize" in done:
            raise RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED")

    done, rows = [], without_ratings(bank_reviews("fr", 30))
    taught.worker = replace(taught.worker, device="cuda")
    on_the_gpu = taught.market().load(rows).polarities()
    forget_models()  # or the encoder would remember its vectors
    taught.worker, gpu.fault = replace(taught.worker, device="auto"), fill_up_after_the_encoder
    assert taught.market("other").load(rows).polarities() == pytest.approx(on_the_gpu, abs=0.05)
    assert (done[-1], caplog.text.count("Going on with the CPU")) == ("softmax", 1)
    forget_models()  # the GPU's copy takes over a gigabyte


def test_evaluate_hides_the_ratings(taught, monkeypatch, capsys):
    taught.market(pretrained="never").load(bank_reviews("fr", 25) + bank_reviews("nl", 25))
    monkeypatch.setenv("BRANDTIDE_HOME", taught.db.engine.url.database.rpartition("/")[0])
    monkeypatch.setenv("BRANDTIDE_PRETRAINED", "true")
    assert main(["evaluate", "--market", "m", "--pretrained", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["pretrained"]
    assert [(row["language"], row["texts"]) for row in rows] == [(None, 50), ("fr", 25), ("nl", 25)]
    assert min(row["correlation"] for row in rows) > 0.9
    assert min(row["verdicts_right"] for row in rows) > 0.9
