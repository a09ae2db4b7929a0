import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from model.series.costs import estimate_costs
from model.text.boilerplate import find_boilerplate
from model.text.cleaning import cleaned, whole_text
from model.text.corpus import Corpus
from model.text.languages import language
from model.text.passages import passage_spans
from model.topics.cues import Cues
from tests.model.simulated import LATER, LATER_TEXTS, corpus_of

ENGLISH = language("en")


def passages(text, rules):
    return [text[start:end] for start, end in passage_spans([text], [rules])[0]]


@pytest.mark.parametrize(
    "parts",
    [
        ["Great battery,", "awful support"],
        ["Slow delivery,", "friendly staff."],
        ["The room was clean", "but the staff were rude.", "Never again!"],
        ["1. Quick to set up", "2. Loud at night"],
        ["Fast...", "but the box was crushed"],
        ["If the lid is great the motor is awful"],
        ["I asked acme.com for help."],
        ["It has been nothing but trouble."],
        ["When it came, the box was dented, wet and open."],
    ],
)
def test_a_text_is_cut_where_its_verdict_may_turn(parts):
    assert passages(" ".join(parts), ENGLISH) == parts


@given(
    st.lists(
        st.sampled_from(["but", "great", "awful", "lid,", "lid", "a;", "end.", "😡", "Cons:", "...", "\n", "É", " "])
    ).map(" ".join)
)
def test_passages_lose_no_word(text):
    assert " ".join(passages(text, ENGLISH)).split() == text.split()


@pytest.mark.parametrize(
    ("noisy", "words"),
    [
        ("Late.<br /><br />Cold &amp;amp; [b]wet[/b]", "Late. Cold & wet"),
        ("See https://x.example/a?b=1, or write to jo@x.example @AcmeHelp", "See , or write to"),
        ("Order #88213 and claim AB12-993X are lost", "Order and claim are lost"),
        ("It leaks.\nReply from Acme: We are so glad that you wrote!", "It leaks."),
        ("(Translated by Google) It leaks.\n\n(Original)\nTiene fugas.", "It leaks."),
        ("Tiene fugas.\n\n(Translated by Google)\nIt leaks.", "It leaks."),
        ("It leaks. (Translated from Spanish)", "It leaks."),
        ("[center][size=4]It leaks.[/size][/center]", "It leaks."),
        ("My PS5 cost $1,299.99 in 2024 <3, and 2 < 5 > 3", "My PS5 cost $1,299.99 in 2024 <3, and 2 < 5 > 3"),
        ("It leaks.\nReply from Acme Pet & Home\nWe are so glad!", "It leaks."),
        ("It leaks.\nResponse from the owner 2 months ago\nWe are so glad!", "It leaks."),
        ("Response from support was slow\nI gave up.", "Response from support was slow I gave up."),
        ("It leaks. Reply from Acme took a month\nNever again.", "It leaks. Reply from Acme took a month Never again."),
        ("Reply from support came at 10:30, rude.", "Reply from support came at 10:30, rude."),
        ("It leaks. Reply from Bank of Acme: Sorry!", "It leaks."),
        ("Awww...so good, see www.x.example", "Awww...so good, see"),
        (".@AcmeHelp it leaks", "it leaks"),
        ("It leaks.\r\nResponse from the store manager on May 3\r\nSorry!", "It leaks."),
        ("Ask ann.berg@gmail or ann@my--shop.example", "Ask or"),
        ("Rude...@AcmeHelp and a.b+c@x.example know", "Rude... and know"),
        ("很好https://x.example/a但是坏了ab@x.example退款", "很好但是坏了退款"),
        ("The 100-DAY trial is a lie", "The 100-DAY trial is a lie"),
        pytest.param(f"It leaks&#{'9' * 5000}", "It leaks", id="an endless entity"),
        ("I got no reply from support: none at all.", "I got no reply from support: none at all."),
    ],
)
def test_cleaning_leaves_what_the_author_said(noisy, words):
    assert cleaned(noisy).split() == words.split()


@pytest.mark.parametrize("text", ["It leaks all day.", "[Part of a promotion.] It leaks all day."])
def test_a_title_that_repeats_the_opening_is_read_once(text):
    assert (whole_text("It leaks…", text), whole_text("Wet", text)) == (text, f"Wet\n\n{text}")


def test_boilerplate_is_found_by_its_repetition():
    disclosure, tag = "I was given this product for my honest opinion.", "(Translated by machine)"
    noisy = [(f"{tag} {text}", f"{text} {disclosure}", text)[at % 3] for at, text in enumerate(LATER_TEXTS)]
    tokens = corpus_of(noisy).unmasked
    boilerplate = find_boilerplate(tokens, np.zeros(tokens.passages, dtype=bool)).tolist()
    masked = Corpus.of_texts(noisy, LATER.masks._replace(boilerplate=boilerplate))
    assert masked.fingerprints.tolist() == LATER.fingerprints.tolist()
    assert (masked.ngrams.features != LATER.ngrams.features).nnz == 0


def test_a_cue_matches_any_inflection_and_takes_nothing_from_another():
    cues = Cues([["card"], ["credit card", "on hold"], ["charge"]], [ENGLISH])
    texts = ["Two cards.", "They charged my credit cards.", "I was ON HOLD.", "Hold the cardboard on"]
    assert [np.flatnonzero(row).tolist() for row in cues.find(corpus_of(texts).tokens).toarray()] == [
        [0],
        [0, 1, 2],
        [1],
        [],
    ]


def test_planted_costs_are_recovered_and_their_intervals_hold_them():
    prices, rates, held = np.array([0.8, 0.3, 0.0]), np.array([0.1, 0.3, 0.2]), []
    for seed in range(200):
        random = np.random.default_rng(seed)
        complains = random.random((1000, 3)) < rates
        complains[:, 2] |= complains[:, 0] & (random.random(1000) < 0.7)  # it comes with a costly one, and is harmless
        cost, error = estimate_costs(csr_array(complains * 1.0), 0.6 - complains @ prices + random.normal(0, 0.4, 1000))
        held.append(np.abs(cost - prices * rates) < 1.96 * error)
    assert (np.mean(held, axis=0) > 0.9).all()
    assert error.max() < 0.012


@pytest.mark.parametrize(
    "text",
    [
        "Otherwise, Great plan!",
        "the app is great -- it crashes when i pay and i have to start again",
        "i have been with them about 3 to 4 yrs and i have no problem the claims are very easy",
    ],
)
def test_a_text_is_cut_alike_in_any_batch_and_with_a_doubled_space(text):
    usual = [each.split() for each in passages(text, ENGLISH)]
    for at in (at for at, sign in enumerate(text) if sign == " "):
        spaced, others = f"{text[:at]} {text[at:]}", ["very good, too slow " + "so " * at]
        spans = passage_spans([*others, spaced], [ENGLISH] * 2)[1]
        assert [spaced[start:end].split() for start, end in spans] == usual
