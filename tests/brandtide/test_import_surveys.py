"""Surveys' exports, awkward headers, and JSON that hides its reviews. All files are simulated."""

import json
import re
import shlex

import pytest

from tests.brandtide.files import read, reasons, report, workbook

DRY = "--brand", "Acme", "--dry-run"
PRAISE, BLAME = "Easy to clean and very quiet", "The lid broke in its first week"
TWO_HEADERS = [
    ["Respondent ID", "Start Date", "Which do you own?", "", "", "", "", "Stars", "What should we mend?"],
    ["", "", "Jug", "Mug", "Pan", "Pot", "Lid", "Response", "Open-Ended Response"],
    ["11", "2026-04-03", "Jug", "Mug", "Pan", "Pot", "Lid", "5", PRAISE],
    ["12", "2026-04-04", "", "Mug", "", "", "", "1", BLAME],
]


def as_csv(rows):
    return "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows)


def advised(refusal):
    return shlex.split(re.search(r"--column '[^']*'", refusal)[0])


@pytest.mark.parametrize("text", ["9", "What should we mend?"])
@pytest.mark.parametrize("title", [[], [["Spring survey"]], [["Exported on", "2026-05-01"]]])
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_second_header_row_names_the_choices(run, text, title, name):
    content = as_csv(title + TWO_HEADERS) if name == "a.csv" else workbook(Sheet=title + TWO_HEADERS)
    outcome = run(content, *DRY, "--column", f"text={text}", "--column", "product=Which do you own?: Pot", name=name)
    assert read(outcome, "rating", "text", "product") == [(5, PRAISE, "Pot"), (1, BLAME, None)]
    assert reasons(outcome) == {}


@pytest.mark.parametrize("text", ["Q2", "Anything else?"])
def test_three_header_rows_are_no_reviews(run, text):
    rows = [
        ["StartDate", "RecordedDate", "Q2"],
        ["Start Date", "Recorded Date", "Anything else?"],
        [f'{{""ImportId"":""{name}""}}' for name in ("startDate", "recordedDate", "QID2_TEXT")],
        ["2026-04-03", "2026-04-04", BLAME],
    ]
    outcome = run(as_csv(rows), *DRY, "--column", f"text={text}")
    assert (read(outcome, "posted_at", "text"), reasons(outcome)) == ([("2026-04-04T00:00:00", BLAME)], {})


def test_a_first_review_without_a_date_is_no_header(run):
    assert list(reasons(run(f",Date,Text\n0,,{PRAISE}\n1,2026-04-03,{BLAME}\n", *DRY))) == [2]
    positions = "--column", "posted_at=1", "--column", "rating=2", "--column", "text=3"
    assert list(reasons(run(f",5,{PRAISE}\n2026-04-03,1,{BLAME}\n", *DRY, *positions))) == [1]


def test_a_position_leaves_the_other_columns_their_names(run):
    outcome = run(f"Visit date,Shop rating,Verbatim\n2026-04-03,2,{BLAME}\n", *DRY, "--column", "text=3")
    assert (read(outcome, "rating", "text"), reasons(outcome)) == ([(2, BLAME)], {})


@pytest.mark.parametrize("header", ["NPS_Score", "nps", "How likely are you to recommend us to a friend?"])
def test_a_promoter_score_is_a_rating(run, header):
    content = f"Date,{header},Comment\n2026-04-03,10,{PRAISE}\n2026-04-04,0,\n"
    assert "--scale 0-10" in run(content, *DRY).err
    assert read(run(content, *DRY, "--scale", "0-10"), "rating") == [(10,), (0,)]


def test_a_scale_without_a_known_rating_is_asked_about(run):
    content = f"Date,Q1,Comment\n2026-04-03,9,{PRAISE}\n2026-04-04,2,{BLAME}\n"
    option = advised(run(content, *DRY, "--scale", "0-10").err)
    assert read(run(content, *DRY, "--scale", "0-10", *option), "rating") == [(9,), (2,)]
    assert report(run(content, *DRY, "--scale", "0-10", "--column", "rating="))["mean_rating"] is None


LONG = "Thinking about the last time that you used the kettle, and about nothing else at all, what went wrong?"


@pytest.mark.parametrize("header", [LONG, "What's wrong?", "Tell\nus\N{NO-BREAK SPACE}more", "Reason for your answer"])
def test_a_header_is_taken_in_each_form_that_a_refusal_prints(run, header):
    content = as_csv([["Date", "Stars", header], ["2026-04-03", "1", BLAME]])
    printed = run(content, *DRY, "--column", "text=nothing").err.rpartition("'Stars', ")[2].strip()[1:-2]
    for option in (advised(run(content, *DRY).err), ["--column", f"text={printed}"]):
        assert read(run(content, *DRY, *option), "text") == [(BLAME,)]


def test_a_header_that_two_columns_have_is_advised_by_position(run):
    content = f"Date,Stars,Other,Other\n2026-04-03,1,Jug,{BLAME}\n"
    assert read(run(content, *DRY, *advised(run(content, *DRY).err)), "text") == [(BLAME,)]


REVIEWS = [{"date": "2026-04-03", "score": 5, "text": PRAISE}, {"date": "2026-04-04", "score": 1, "text": BLAME}]
KEYED = {"r-17": REVIEWS[0] | {"replies": [{"date": "2026-04-09", "text": "Thanks"}]}, "r-52": REVIEWS[1]}


@pytest.mark.parametrize("document", [KEYED, {"meta": {"page": 1}, "data": {"tags": [{"a": 1}], "reviews": KEYED}}])
@pytest.mark.parametrize("indent", [None, 2])
def test_reviews_that_are_keyed_by_id_take_those_ids(run, document, indent):
    outcome = run(json.dumps(document, indent=indent), *DRY, name="a.json")
    assert read(outcome, "id", "rating", "text") == [("r-17", 5, PRAISE), ("r-52", 1, BLAME)]


def test_keyed_reviews_may_be_many_and_their_keys_no_ids(run):
    got = report(run(json.dumps({"reviews": dict.fromkeys(range(7, 1507), KEYED["r-17"])}), *DRY, name="a.json"))
    assert (got["accepted"], "id" in got["columns"]) == (1500, False)


def test_a_second_object_of_keyed_reviews_is_not_dropped(run):
    assert "several lists" in run(json.dumps({"Acme": KEYED, "Bolt": KEYED}), *DRY, name="a.json").err


RECORDS = [{"id": f"rec{n}", "createdTime": "2026-05-05", "fields": each} for n, each in enumerate(REVIEWS)]


@pytest.mark.parametrize("options", [(), ("--column", "text=fields.text")])
@pytest.mark.parametrize(
    "content",
    [json.dumps(RECORDS), json.dumps({"records": RECORDS}), "\n".join(map(json.dumps, RECORDS))],
    ids=["list", "wrapped", "lines"],
)
def test_fields_under_a_common_key_are_found(run, content, options):
    outcome = run(content, *DRY, *options, name="a.json")
    assert read(outcome, "id", "posted_at", "rating", "text")[0] == ("rec0", "2026-04-03T00:00:00", 5, PRAISE)


def test_a_reply_is_no_common_key(run):
    content = json.dumps([{"when": "2026-04-01", "said": BLAME, "reply": REVIEWS[0]}])
    assert "no column for the date" in run(content, *DRY, name="a.json").err
