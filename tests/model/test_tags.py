import random

import pytest
import torch
from torch.nn.functional import normalize

from model.analyses.tags.autoencoder import AutoEncoder, train_aspects
from model.analyses.tags.choosing import TOPICS, TagFilter, TopicPhrase
from model.analyses.tags.phrases import find_nouns, find_phrases
from model.analyses.tags.tagger import Tagger
from model.minimums import TooLittleText
from model.text.languages import language
from model.text.nouns import Stems
from tests.harness import CPU
from tests.model.simulated import corpus_of

SUBJECTS = {
    "cable": ("braided short frayed thick loose coiled", "cable plug cord"),
    "screen": ("bright dim cracked glossy matte curved", "screen display panel"),
    "delivery": ("fast slow quick cheap free", "delivery shipping service"),
}


def phrases(text, code="en", nouns=None):
    stems = Stems.of(corpus_of([text], code=code, names=["Acme"]).tokens, language(code))
    nouns = find_nouns(stems) if nouns is None else frozenset(nouns.split())
    return {use.phrase for use in find_phrases(stems, nouns)}


def test_english_phrases_are_about_nouns_and_never_negated():
    text = "I like the brownie chunks and that chunk. The base is so creamy. The lid is not snug. It is an Acme spoon."
    assert phrases(text) == {"brownie chunk", "creamy base"}


def test_a_misspelling_is_not_taken_for_a_singular():
    assert phrases("I like the claim process. What a proces.") == {"claim process"}


def test_indonesian_phrases_put_the_noun_first():
    text = "Bahannya sangat lembut, bahan ini tebal. Kabel panjang, kabel itu tidak rusak."
    assert phrases(text, "id") == {"bahan lembut", "kabel panjang"}


def test_planted_subjects_fall_into_topics_of_their_own_and_the_generic_one_is_dropped():
    chance = random.Random(0)

    def sentence(subject):
        modifiers, nouns = (words.split() for words in SUBJECTS[subject])
        return " and ".join(f"a {chance.choice(modifiers)} {chance.choice(nouns)}" for _ in range(3))

    texts = [sentence(chance.choice(list(SUBJECTS))) for _ in range(600)]
    tagger = Tagger.fit(corpus_of(texts), CPU)
    topics = tagger.topics_of(sorted({use.phrase for use in tagger.find(corpus_of(texts))}))
    homes = {
        name: {topics[phrase] for phrase in topics if phrase.split()[1] in words[1]} for name, words in SUBJECTS.items()
    }

    assert sum(map(len, homes.values())) == len(set(topics.values()))
    kept = TagFilter.of(language("en"), {}).candidates([TopicPhrase(*pair, 1) for pair in topics.items()])
    assert {each.topic for each in kept} == homes["cable"] | homes["screen"]


def test_training_lowers_the_loss_and_pulls_aspects_apart():
    generator = torch.Generator().manual_seed(0)
    embeddings = normalize(torch.eye(8)[:4].repeat(10, 1) + 0.1 * torch.randn(40, 8, generator=generator), dim=1)
    inputs = (torch.arange(4000)[:, None] + torch.tensor([0, 4, 8])) % 40
    start = normalize(torch.eye(8)[:4] + 0.5, dim=1)

    trained = train_aspects(start, embeddings, inputs, generator)

    before, after = (
        AutoEncoder(each).loss(embeddings[inputs[:40]], inputs[:40] >= 0).item() for each in (start, trained)
    )
    assert after < 0.8 * before
    assert (trained @ trained.T).triu(1).max() < 0.5 < (start @ start.T).triu(1).max()


def test_a_categorys_tag_is_the_commonest_phrase_of_a_topic_and_marks_add_generic_words():
    counts = [
        TopicPhrase(*row)
        for row in [("soft fabric", 0, 9), ("thin fabric", 0, 5), ("soft price", 1, 3), ("red zip", 1, 4)]
    ]

    def tags(**marks):
        tag_filter = TagFilter.of(language("en"), {phrase.replace("_", " "): mark for phrase, mark in marks.items()})
        return tag_filter.tags(counts, counts)

    assert tags() == ["soft fabric", "red zip"]
    assert tags(soft_fabric="incoherent") == ["thin fabric", "red zip"]
    assert tags(soft_touch="generic") == ["soft fabric"]  # 3 of topic 1's 7 uses are now generic


def test_a_products_tags_set_it_apart_in_its_category_and_never_name_that():
    def tags(*of_product):
        return TagFilter.of(language("en"), {}).tags([TopicPhrase(*row) for row in of_product], of_market)

    ice_creams = [("ice cream", 0, 900), ("waffle cone", 0, 40), ("creamy base", 1, 250), ("sandy base", 1, 20)]
    ice_creams += [("cream flavor", 2, 90), ("vanilla ice", 3, 90)]
    tubs = [("snug lid", TOPICS, 5000), ("cracked lid", TOPICS + 1, 4000)]
    of_market = [TopicPhrase(*row) for row in ice_creams + tubs]
    own = ("ice cream", 0, 60), ("waffle cone", 0, 4), ("creamy base", 1, 18), ("sandy base", 1, 9)
    assert tags(*own) == ["sandy base", "waffle cone"]
    assert tags(("ice cream", 0, 9), ("sandy base", 1, 1)) == []
    assert tags(*ice_creams) == ["creamy base", "waffle cone"]
    assert tags(("snug lid", TOPICS, 50), ("cracked lid", TOPICS + 1, 45)) == ["cracked lid", "snug lid"]


@pytest.mark.parametrize("texts", [[], ["ok"] * 500, ["a snug lid"] * 500])
def test_too_few_phrases_are_explained(texts):
    with pytest.raises(TooLittleText, match="different phrases"):
        Tagger.fit(corpus_of(texts), CPU)
