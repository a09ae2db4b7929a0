import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from model.reading import student
from model.reading.verdicts import judge
from model.settings import STUDENT
from model.text.corpus import Corpus, Masks
from model.text.embeddings import weights
from model.text.parsing import Written, parse
from model.topics.mentions import find_mentions
from model.verdicts import VERDICT_FROM, Verdict

BRANDS = ("Acme", "Borealis")


class Leaning:
    """A market in which every passage leans one way."""

    def __init__(self, odds):
        self.odds = odds

    def passage_odds(self, corpus):
        return np.full(corpus.tokens.passages, self.odds)


def corpus_of(texts, stars=None, code="en"):
    values = np.full(len(texts), np.nan if stars is None else (stars - 3) / 2)
    return Corpus.of_texts(texts, Masks([code], BRANDS), values, codes=[code] * len(texts))


def verdicts(text, stars=None, reader=None, code="en"):
    """Return each passage with its verdict, in a review of Acme."""
    parsed, judged = parse([Written(None, text, code)]), judge(corpus_of([text], stars, code), reader)
    passages = [parsed.texts[0][start:end] for start, end in parsed.spans]
    return list(zip(passages, (Verdict(each).label for each in judged.verdicts), strict=True))


@pytest.mark.parametrize("reader", [None, Leaning(-0.8), Leaning(0.8)])
@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Things are missing from the bag every week.", "complaint"),
        ("The aftercare was abysmal.", "complaint"),
        ("Dissapointing and overprised.", "complaint"),
        ("The fitter was exellent.", "praise"),
        ("We have never had any trouble with it.", "praise"),
        ("I wish the remote were easy to use.", "request"),
        ("Please add a quiet mode.", "request"),
    ],
)
def test_a_verdict_is_the_same_in_a_happy_market_and_an_angry_one(text, verdict, reader):
    assert verdicts(text, reader=reader) == [(text, verdict)]


@pytest.mark.parametrize("stars", [1, 5])
@pytest.mark.parametrize("text", ["I bought the kettle in April.", "We have a spaniel.", "bahut zyada kharab tha yaar"])
def test_a_fact_and_what_cannot_be_read_are_neutral_whatever_the_rating(text, stars):
    assert verdicts(text, stars) == [(text, "neutral")]


@pytest.mark.parametrize(
    ("stars", "passages"),
    [
        (5, [("My previous insurer kept raising the premium.", "other_brand"), ("These people are great.", "praise")]),
        (5, [("I was with Borealis.", "other_brand"), ("They never answered the phone.", "other_brand")]),
        (5, [("Borealis was slow.", "other_brand"), ("Acme is quick.", "praise"), ("The app crashes.", "complaint")]),
        (1, [("Acme was slow.", "complaint"), ("Borealis is wonderful.", "other_brand")]),
        (5, [("Much better than Borealis.", "praise")]),
        (3, [("Pros:", "neutral"), ("the lid", "praise"), ("Cons:", "neutral"), ("the motor", "complaint")]),
        (3, [("+ size", "praise"), ("- cable", "complaint")]),
        (3, [("- size", "neutral"), ("- cable", "neutral")]),
        (5, [("Pros: the tray.", "praise"), ("Cons: none.", "neutral")]),
        (1, [("A lovely machine.", "neutral"), ("Update 2 May: it broke and they ignore me.", "complaint")]),
        (5, [("A lovely machine.", "praise"), ("Update: the lid cracked.", "complaint")]),
    ],
)
def test_a_passage_is_read_in_the_light_of_those_before_it(stars, passages):
    assert verdicts("\n".join(text for text, _ in passages), stars) == passages


@pytest.mark.parametrize(
    "passages",
    [
        [("the staff were lovely", "praise"), ("the room was filthy", "complaint")],
        [("Coffee 😍", "praise"), ("Queue 😡", "complaint")],
        [("Pros: the view.", "praise"), ("Cons: the stairs", "complaint"), ("Overall: a good stay", "praise")],
        [("Oh great, another broken lid.", "complaint")],
    ],
)
def test_one_line_is_cut_as_its_writer_meant_it(passages):
    assert verdicts(" ".join(text for text, _ in passages), stars=2) == passages


def test_another_language_is_read_by_its_market_and_its_headings():
    assert verdicts("Le couvercle fuit.", reader=Leaning(-1), code="fr") == [("Le couvercle fuit.", "complaint")]
    assert verdicts("Le couvercle fuit.", stars=5, code="fr") == [("Le couvercle fuit.", "neutral")]
    read = verdicts("Avantages : le prix\nInconvénients : le bruit", reader=Leaning(0), code="fr")
    assert [verdict for _, verdict in read] == ["praise", "complaint"]


def test_only_complaints_and_praise_count_in_what_a_review_says_of_a_topic():
    texts = ["The lid is awful. I bought the lid in May.", "Please add a lid.", "The lid from Borealis was awful."]
    corpus = corpus_of(texts)
    judged = judge(corpus, None)
    found = find_mentions(corpus.tokens, csr_array(np.ones((4, 1))), judged, np.zeros(1, dtype=bool))
    assert (found.review.tolist(), found.is_request.tolist(), found.blame.tolist()) == ([0, 1], [False, True], [1, 0])
    np.testing.assert_array_equal(found.polarity, [judged.polarity[0], np.nan])


PIECES = [
    "great",
    "awful",
    "lid",
    "Cons:",
    "Update:",
    "Borealis",
    "+",
    "-",
    "😡",
    "\n",
    ".",
    ",",
    "1.",
    "2.",
    "xqzt",
    "é",
]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join), min_size=1, max_size=4))
def test_a_verdict_agrees_with_its_polarity_and_owes_nothing_to_other_reviews(texts):
    together, alone = (
        judge(corpus_of(texts, stars=2), None),
        [judge(corpus_of([each], stars=2), None) for each in texts],
    )
    np.testing.assert_array_equal(together.verdicts, np.concatenate([each.verdicts for each in alone]))
    np.testing.assert_array_equal(together.polarity <= -VERDICT_FROM, together.verdicts == Verdict.COMPLAINT)
    np.testing.assert_array_equal(together.polarity >= VERDICT_FROM, together.verdicts == Verdict.PRAISE)


def test_a_passage_that_was_read_before_is_told_from_its_words_in_another_order():
    random = np.random.default_rng(0)
    rows = random.integers(0, 12, (lengths := random.integers(0, 4, 5000)).sum())
    student.read_english(rows, lengths)
    assert student.read_english(rows, lengths) == pytest.approx(student._read(rows, lengths), abs=1e-4)


def test_the_student_is_run_as_torch_runs_its_lstm():
    stored, random = {name: torch.tensor(each) for name, each in weights().items()}, np.random.default_rng(0)
    lstm = torch.nn.LSTM(STUDENT.word_width, STUDENT.state_width, bidirectional=True).requires_grad_(False)
    lstm.load_state_dict({name: stored[f"lstm.{name}"] for name in lstm.state_dict()})
    passages = [random.integers(0, 3000, length) for length in random.integers(1, 80, 40)]
    pooled = torch.stack([lstm(stored["vectors"][rows[: STUDENT.most_words]])[0].amax(dim=0) for rows in passages])
    logits = student.read_english(np.concatenate(passages), np.array(list(map(len, passages))))
    assert logits == pytest.approx((pooled @ stored["head.weight"].T + stored["head.bias"]).numpy(), abs=1e-3)
