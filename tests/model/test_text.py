import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.text import vocabulary as vocabulary_module
from model.text.corpus import Corpus, Masks
from model.text.keys import KeyCounts
from model.text.languages import language
from model.text.legibility import legible
from model.text.passages import passage_spans
from model.text.tokens import spellings, tokenize
from model.text.vocabulary import Vocabulary
from model.text.words import Role, analyse
from tests.model.simulated import corpus_of


def grow(vocabulary, texts, code="en", names=()):
    return vocabulary.grown(corpus_of(texts, code=code, names=names).candidates, keep=0.5)


def terms_of(text, code="en", names=(), copies=5):
    """Return the terms counted in `text`, once it is common enough for words but not for phrases."""
    vocabulary = grow(Vocabulary(), [text] * copies, code, names)
    return {
        vocabulary.terms[term] for term in corpus_of([text], code=code, names=names).count(vocabulary).by_review.indices
    }


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("en", "The LIDS leaked, and my lid leaks; a leak!", {"lid", "leak"}),
        ("en", "The lid does not seal", {"lid", "not seal"}),
        ("en", "The lid doesn\N{RIGHT SINGLE QUOTATION MARK}t seal", {"lid", "not seal"}),
        ("en", "Not now. Seal it. Not me but a lid", {"seal", "lid"}),
        ("en", "No problem: the order, the work, the value", {"no problem", "order", "work", "value"}),
        ("en", "ok, n/a, 10/10 👍 great, I love it", set()),
        ("en", "smoooooth", {"smooth"}),
        ("id", "Aplikasinya gak bisa login, udh bayar", {"aplikasi", "tidak bisa login", "bayar"}),
        ("de", "Der Deckel ist nicht dicht, die Deckel", {"deckel", "nicht dicht"}),
        ("ko", "로그인이 너무 느려요", {"로그인", "느리다"}),
        ("ko", "어플에서 로그인을", {"어플", "로그인"}),
        ("zh", "这家餐厅的价格", {"餐厅", "价格", "家"}),
        ("ja", "サービスと価格", {"サービス", "価格"}),
        ("th", "อาหารอร่อย", {"อาหาร", "อร่อย"}),
        (
            "tr",
            "KAPAK, KIRIK. İADE",
            {"kapak", "k\N{LATIN SMALL LETTER DOTLESS I}r\N{LATIN SMALL LETTER DOTLESS I}k", "iade"},
        ),
    ],
)
def test_terms(code, text, expected):
    assert terms_of(text, code) == expected


def test_a_frequent_phrase_stands_in_for_its_words():
    assert terms_of("The customer service. My waiting period. A hot fudge sundae.", copies=10) == {
        "customer service",
        "waiting period",
        "hot fudge sundae",
    }


@pytest.mark.parametrize(
    ("name", "mention"),
    [
        ("Ben & Jerry's", "ben and jerrys"),
        ("Ben & Jerry's", "Ben&Jerry"),
        ("Häagen-Dazs", "HAAGEN DAZS"),
        ("Häagen-Dazs", "Häagen's"),
        ("Pets Best", "PetsBest"),
        ("Lemonade", "Lemonade's"),
    ],
)
def test_brand_names_are_masked_however_they_are_typed(name, mention):
    assert terms_of(f"A parcel from {mention}", names=[name]) == {"parcel"}


def test_an_ordinary_word_in_a_brands_name_stays_a_word():
    assert terms_of("Healthy Paws keeps a dog healthy", names=["Healthy Paws"]) == {"dog", "healthy"}


def test_the_vocabulary_grows_with_the_stream_and_makes_room_at_its_cap(monkeypatch):
    monkeypatch.setattr(vocabulary_module, "DBTM", vocabulary_module.DBTM._replace(most_terms=2))
    first = grow(Vocabulary(), ["lid"] * 40 + ["spout"] * 6 + ["smoke"] * 2)
    assert set(first.terms) == {"lid", "spout"}
    assert set(grow(first, ["smoke"] * 5).terms) == {"lid", "smoke"}


def test_texts_that_say_nothing_are_not_legible():
    texts = ["ok", "👍", "Terrible", "n/a", "...", "Acme", "asdfgh qwrtz", "质量很差"]
    assert legible(corpus_of(texts, names=["Acme"]).tokens, KeyCounts()).tolist() == [True] * 3 + [False] * 5


@pytest.mark.parametrize(
    ("code", "text"), [("de", "Sehr schlecht"), ("es", "Muy bueno"), ("fr", "Très bien"), ("zh", "很好")]
)
def test_a_bare_verdict_says_something_and_is_no_term(code, text):
    assert (legible(corpus_of([text], code=code, names=[]).tokens, KeyCounts()).tolist(), terms_of(text, code)) == (
        [True],
        set(),
    )


@pytest.mark.parametrize("code", ["ar", "es", "hbs", "hi", "mk", "ru"])
def test_other_languages_and_scripts_keep_their_words_whole(code):
    word = {"ar": "الغطاء", "es": "tapadera", "hbs": "poklopac", "hi": "ढक्कन", "mk": "капак", "ru": "крышка"}[code]
    assert terms_of(word, code) == {word}


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=60), min_size=1))
def test_any_text_gives_one_row_for_each_review_and_each_sentence(texts):
    corpus = Corpus.of_texts(texts * 4, Masks(["en"], texts[:1]), codes=["en"] * len(texts) * 4)
    counts = corpus.count(Vocabulary().grown(corpus.candidates, keep=1))
    assert np.diff(corpus.tokens.first_passage).tolist() == [
        len(passage_spans([text], [language("en")])[0]) for text in texts * 4
    ]
    assert counts.by_review.shape[0] == corpus.ngrams.features.shape[1] == len(texts) * 4
    assert counts.by_review.sum() == counts.by_passage.sum()
    assert np.isfinite(corpus.ngrams.features.data).all()


@given(st.lists(st.text(st.sampled_from("aé1 .!'\n\t\xa0\u2028\u0301Σ😀")), max_size=4))
def test_tokens_found_chunk_by_chunk_are_those_of_the_whole_sentences(texts):
    cut = [[text[start:end] for start, end in passage_spans([text], [language("en")])[0]] for text in texts]
    tokens = tokenize(cut, [language("en")] * len(texts))
    whole = [[*spellings(sentence), "\0"] for passages in cut for sentence in passages]
    assert [tokens.words[word] for word in tokens.word] == [analyse(s, language("en")) for row in whole for s in row]
    assert tokens.passage.tolist() == [place for place, row in enumerate(whole) for _ in row]


def test_a_negated_or_an_opening_word_is_another_ngram():
    def alone(text):
        return set(corpus_of([text], names=[]).ngrams.keys)

    sealing = alone("Hm. It seals.") & alone("Ha! Seals tightly!") - alone("Hm. Ha! It is!")
    assert len(sealing) == 1
    assert not sealing & alone("Hm. It never really seals.")
    assert sealing & alone("Hm. Never mind, it seals.")
    assert len(alone("Seals") - alone("Hm. Seals")) == 1


def test_an_apostrophe_that_was_decoded_as_chinese_is_no_term():
    garbled = "wasn\N{RIGHT SINGLE QUOTATION MARK}t".encode().decode("gbk")
    roles = [analyse(sign, language(code)).role for code in ("en", "zh") for sign in garbled[-2:]]
    assert roles == [Role.FUNCTION] * 2 + [Role.CONTENT] * 2
