"""Input that is small to send and dear to work on."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.text.tokens import spellings
from service.base import limits
from service.base.json_text import decoded, has_more_values
from tests.harness import review


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0f73\u0f73", "\uff9e\u0301"])
def test_a_stack_of_accents_costs_its_review_alone(embedded, marks):
    stacked = [review(**{field: "a" + marks * 51}) for field in ("text", "title", "brand", "product")]
    receipt = embedded.market().call("POST", "/reviews", {"reviews": [*stacked, review(text="a" + marks * 50)]}).json()
    assert receipt["created"] == 1
    assert ["limit of 100 accents" in row["reason"] for row in receipt["rejected"]] == [True] * 4


def test_a_stored_stack_of_accents_is_cut_before_it_is_normalised():
    assert spellings("x" + "\u0301\u0316" * 49_000 + " lid") == spellings("x" + "\u0301\u0316" * 15 + " lid")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_batch_of_too_many_values_is_refused_unparsed(embedded, monkeypatch, encoding):
    monkeypatch.setattr(limits, "JSON_VALUES", 100)
    path = embedded.market().path + "/reviews"
    reply = embedded.client.post(path, content=('{"reviews": [' + "{}," * 100 + "never parsed").encode(encoding))
    assert (reply.status_code, "100 JSON values" in reply.text) == (413, True)
    wordy = json.dumps(review(text='"Good", [yes], {so} \\' * 100))
    assert embedded.client.post(path, content=wordy.encode(encoding)).json()["created"] == 1


@pytest.mark.parametrize("escaped", [False, True])
def test_a_huge_string_is_not_decoded_and_costs_its_review_alone(embedded, escaped):
    longest = "😀" * limits.TEXT_CHARACTERS
    batch = {"reviews": [review(text='"😀' * 1_000_000), review(text=longest, title='A "lid" \\')]}
    body = json.dumps(batch, ensure_ascii=escaped).encode()
    assert len(json.loads(decoded(body))["reviews"][0]["text"]) == limits.TEXT_CHARACTERS + 1
    market = embedded.market()
    [rejected] = embedded.client.post(market.path + "/reviews", content=body).json()["rejected"]
    assert (rejected["index"], "100000 characters" in rejected["reason"]) == (0, True)
    assert [(each["text"], each["title"]) for each in market.items("/reviews")] == [(longest, 'A "lid" \\')]


@given(st.lists(st.text('a"\\,[{\n'), min_size=1))
def test_what_strings_hold_is_not_counted(strings):
    text = json.dumps(strings)
    assert (has_more_values(text, len(strings) - 1), has_more_values(text, len(strings))) == (True, False)
