"""Input that is small to send and dear to work on."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.text.tokens import spellings
from service.base import limits
from service.base.json_text import has_more_values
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


@given(st.lists(st.text('a"\\,[{\n'), min_size=1))
def test_what_strings_hold_is_not_counted(strings):
    text = json.dumps(strings)
    assert (has_more_values(text, len(strings) - 1), has_more_values(text, len(strings))) == (True, False)
