"""Rules, and the finder without an encoder, on simulated passages."""

import random
import re
import tomllib
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from model.text.corpus import Corpus, Masks
from model.text.languages import language
from model.topics.discovery import find_problems
from model.topics.kinds import thesaurus
from model.topics.rules import REACH, Rules, rules_of_a_sentence
from model.topics.space import Space
from model.topics.statements import _cut
from model.verdicts import Verdict

WORDS = ["lid", "leak", "motor", "hum", "box"]
FAULTS = {
    "leak": ["The lid leaks", "My lid leaks badly", "Water leaks from the lid"],
    "crash": ["The app crashes", "This app crashes on start", "My app crashes daily"],
    "late": ["The parcel came late", "Our parcel was late", "The parcel arrived late"],
}
VENTING = ["What a joke", "Utter rubbish, avoid", "A disgrace and a waste"]


def corpus_of(texts):
    return Corpus.of_texts(texts, Masks(["en"], ["Acme", "Late Shift", "ZoomEats"]), codes=["en"] * len(texts))


def found_in(texts, known=(), facts=()):
    space = Space(corpus_of(texts), lambda passages: [texts[at] for at in passages], None)
    return find_problems(space, np.where(np.isin(texts, facts), Verdict.NEUTRAL, Verdict.COMPLAINT), known)


def complaints(*more):
    sentences = [*(each for own in FAULTS.values() for each in own), *VENTING, *more]
    return [each.replace(",", "") for each in random.Random(0).choices(sentences, k=240)]


@given(
    *[st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=most), min_size=1, max_size=4) for most in (14, 2)]
)
def test_a_passage_meets_a_rule_if_it_holds_its_terms_close_together(passages, rules):
    def meets(words, rule):
        return any(set(rule) <= set(words[at : at + REACH + 1]) for at in range(len(words)))

    corpus = corpus_of([" ".join(words) for words in passages])
    assume(corpus.tokens.passages == len(passages))
    found = Rules([rules, []]).find(corpus.tokens).toarray() > 0
    assert found.tolist() == [[any(meets(words, rule) for rule in rules), False] for words in passages]


def test_a_negated_term_needs_its_negation_in_any_wording():
    texts = ["It never arrived", "It didn't arrive", "It arrived", "Not cheap. It arrived"]
    corpus = corpus_of(texts)
    passages = Rules([[["not arrive"]]]).find(corpus.tokens).nonzero()[0]
    assert corpus.tokens.review_of_passage[passages].tolist() == [0, 1]


def test_each_fault_is_one_problem_whatever_its_wording_and_venting_is_none():
    texts = complaints()
    found = {frozenset(texts[at] for at in each.passages) for each in found_in(texts)}
    assert found == set(map(frozenset, FAULTS.values()))


@pytest.mark.parametrize(("value", "is_a_problem"), [(0, False), (-1, True)])
def test_a_fact_that_passes_for_a_complaint_is_a_problem_only_if_its_ratings_are_low(value, is_a_problem):
    texts = complaints(fact := "The reusable filter is washed in the sink") + [praise := "I love it"] * 1000
    corpus = corpus_of(texts).using(values=np.where(np.isin(texts, fact), value, -1.0))
    space = Space(corpus, lambda passages: [texts[at] for at in passages], None)
    found = find_problems(space, np.where(np.isin(texts, praise), Verdict.PRAISE, Verdict.COMPLAINT))
    assert (fact in [each.names[0].text for each in found]) == is_a_problem


def test_only_what_the_known_problems_leave_out_is_found():
    [new] = found_in(complaints(), known=[[["leak"]], [["crash"]]])
    assert (new.known, new.names[0].text in FAULTS["late"]) == (None, True)


def test_a_name_has_no_brand_private_detail_or_rare_name():
    unfit = ["The Acme lid leaks", "Zoom lid leaks", "The lid leaks call 020 7946 0958"]
    texts = [*complaints(*unfit), "Zorblatt says the lid leaks", "Sarah says the lid leaks"]
    names = {name.text for each in found_in(texts) for name in each.names if "leaks" in name.text}
    assert set() < names <= set(FAULTS["leak"])


@pytest.mark.parametrize("whose", ["Sarah", "Bill", "Mr Okafor", "Room 412"])
def test_a_name_has_no_person_or_room_however_often_they_come_up(whose):
    found = found_in(complaints(*[f"{whose} had rude staff"] * 3, "Yes well the staff there were so very rude to me"))
    names = [name.text for each in found for name in each.names if "rude" in name.text]
    assert names == ["Yes well the staff there were so very rude to me"]


@pytest.mark.parametrize("denial", ["The staff were never rude", "The staff were not only rude"])
def test_a_name_does_not_deny_its_fault(denial):
    found = found_in(complaints(*[denial] * 4, plain := "Yes well the staff there were so very rude to me again"))
    assert [each.names[0].text for each in found if "rude" in each.names[0].text] == [plain]


def test_english_is_read_as_english_in_a_market_of_two_languages():
    texts = complaints()
    corpus = Corpus.of_texts(texts, Masks(["en", "fr"]), codes=["en"] * len(texts))
    space = Space(corpus, lambda passages: [texts[at] for at in passages], None)
    found = find_problems(space, np.full(len(texts), Verdict.COMPLAINT))
    assert {frozenset(texts[at] for at in each.passages) for each in found} == set(map(frozenset, FAULTS.values()))


@pytest.mark.parametrize("texts", [["Bad"] * 9, WORDS, ["The lid leaks"] * 4])
def test_too_little_makes_no_problem(texts):
    assert found_in(texts) == []


def test_a_flaw_is_a_problem_for_each_thing_that_it_is_said_of():
    texts = complaints(
        "The address was wrong", "They had the wrong address", "The size is wrong", "I got the wrong size"
    )
    found = [{texts[at] for at in each.passages} for each in found_in(texts)]
    assert {"The address was wrong", "They had the wrong address"} in found
    assert {"The size is wrong", "I got the wrong size"} in found


def test_words_for_one_thing_make_one_problem():
    same = ["The refund was denied", "My reimbursement was rejected", "Our refund was rejected"]
    texts = complaints(*same)
    assert set(same) in [{texts[at] for at in each.passages} for each in found_in(texts)]


def test_a_subject_that_stands_in_every_kind_of_complaint_is_none():
    texts = complaints(*(f"The driver was {what}" for what in ("rude", "late", "smelly")))
    assert [each for each in found_in(texts) if ["driver"] in each.rules] == []


@given(
    st.lists(
        st.lists(st.sampled_from([*WORDS, "not", "wrong", "get", "the", "42"]), min_size=1, max_size=4),
        min_size=1,
        max_size=12,
    ),
    st.integers(1, 6),
)
def test_any_market_gives_problems_that_hold_what_their_rules_find(sentences, times):
    texts = [" ".join(words) for words in sentences] * times
    assume((corpus := corpus_of(texts)).tokens.passages == len(texts))
    for problem in found_in(texts):
        assert Rules([problem.rules]).find(corpus.tokens).nonzero()[0].tolist() == problem.passages.tolist()
        assert problem.names[0].text.lower() in [texts[at] for at in problem.passages]


def test_a_sentence_about_a_new_fault_does_not_become_its_bare_subject():
    rules = rules_of_a_sentence(corpus_of(["The app overheats"]).tokens, corpus_of(complaints()).tokens)
    assert rules == [["overheat"]]


def test_a_sentence_keeps_a_common_thing_that_its_flaw_needs():
    assert rules_of_a_sentence(corpus_of(["The app is slow"]).tokens, corpus_of(complaints()).tokens) == [
        ["app", "slow"]
    ]


def test_a_subject_with_many_faults_is_broad_and_a_fault_is_not():
    filler = [f"I {did} the {what}" for did in ("saw", "read", "told") for what in ("news", "story", "lady")]
    wifi = [f"The wifi is {what}" for what in ("dire", "a pain", "a joke", "poor", "odd", "mad")]
    found = found_in([*complaints(), *filler * 150, *wifi * 3], facts=filler)
    assert [each.rules for each in found if each.is_broad] == [[["wi-fi"]]]


@pytest.mark.parametrize(
    "text", ["Impossible to cancel", "I tried to cancel", "They refuse to cancel", "I can't cancel"]
)
def test_an_obstacle_negates_what_it_stands_in_the_way_of(text):
    corpus = corpus_of([text, "I want to cancel", "The hard sell made me cancel"])
    assert Rules([[["not cancel"]]]).find(corpus.tokens).nonzero()[0].tolist() == [0]


@pytest.mark.parametrize(
    "same",
    [
        ["The room was filthy", "The kitchen was not clean", "Dirty floors"],
        ["They never replied", "My letter was ignored", "There is no response"],
        ["The wifi is dire", "Their wifi is a pain", "The wifi went again"],
        ["Pre existing, they say", "It counts as pre existing", "It is preexisting", "Preexisting, I was told"],
    ],
)
def test_wordings_of_one_fault_or_subject_make_one_problem(same):
    filler = [f"I {did} the {what}" for did in ("saw", "read", "told") for what in ("news", "story", "lady")]
    texts = [*complaints(), *filler * 150, *(each.replace(",", "") for each in same * 6)]
    wanted = {each.replace(",", "") for each in same}
    assert wanted in [{texts[at] for at in each.passages} for each in found_in(texts, facts=filler)]


def test_no_word_stands_twice_in_the_thesaurus():
    lists = tomllib.loads((files("model.text") / "lists" / "kinds.toml").read_text(encoding="utf-8"))
    assert sorted(thesaurus()) == sorted(re.split(r"[\s/]+", " ".join(lists.values()).strip()))


def test_a_light_verb_can_make_a_problem_only_when_negated():
    texts = ["Bus datang pagi", "Bus tidak datang"]
    space = Space(Corpus.of_texts(texts, Masks(["id"]), codes=["id", "id"]), lambda _: [], None)
    is_key = dict(zip(map(space.terms.name, range(len(space.is_key))), space.is_key.tolist(), strict=True))
    assert (is_key["datang"], is_key["not datang"]) == (False, True)


@pytest.mark.parametrize(
    ("code", "whole", "cut_off"),
    [
        ("en", "The lid leaks badly", "The lid leaks on the"),
        ("ko", "앱이 자꾸 꺼집니다", "앱이 자꾸 꺼지지만"),
        ("ja", "蓋が漏れます。", "蓋が漏れますが、"),
    ],
)
def test_a_whole_clause_makes_a_better_name_than_one_that_calls_for_more(code, whole, cut_off):
    [(_, better)], [(_, worse)] = (_cut(each, language(code)) for each in (whole, cut_off))
    assert better > worse
