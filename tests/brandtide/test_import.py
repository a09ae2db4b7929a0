import gzip
import json
from pathlib import Path

import pytest

from tests.brandtide.files import counts, report

CLEAN = 'brand,posted_at,rating,text\nAcme,2026-04-03,5,"Snug lid,\nno drips"\nCafé,2026-05-01,2,Leaks\n'
ROWS = [
    {"brand": "Acme", "posted_at": "2026-04-03", "rating": 5, "text": "Snug lid,\nno drips"},
    {"text": "Leaks", "brand": "Café", "posted_at": "2026-05-01", "rating": 2.0, "title": None},
]


def test_a_dry_run_reports_and_stores_nothing(run, brandtide):
    dry = report(run(CLEAN, "--dry-run"))
    expected = {
        "read": 2,
        "accepted": 2,
        "rejected": [],
        "created": 2,
        "first_date": "2026-04-03",
        "last_date": "2026-05-01",
        "mean_rating": 3.5,
    }
    assert dry.items() >= expected.items()
    assert [row["text"] for row in dry["preview"]] == ["Snug lid,\nno drips", "Leaks"]
    assert "no market" in brandtide("rankings", "--market", "m").err
    assert report(run(CLEAN)) == dry | {"id": 1}


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("bom.csv", "\N{BYTE ORDER MARK}" + CLEAN.replace("\n", "\r\n"), []),
        (
            "loose.csv",
            "\n Brand ,Posted At,RATING,Text,,\n"
            + CLEAN.partition("\n")[2].replace("Leaks", "Leaks,,").replace('s"', 's",,')
            + ",,,\n",
            [],
        ),
        ("packed.CSV.gz", gzip.compress(CLEAN.encode(), mtime=0), []),
        ("lines.jsonl", "\n\n".join(map(json.dumps, ROWS)), []),
        ("lines.ndjson.gz", gzip.compress("\n".join(map(json.dumps, ROWS)).encode(), mtime=0), []),
        ("windows.csv", CLEAN.encode("mac_roman"), ["--encoding", "mac_roman"]),
        ("wide.csv", CLEAN.encode("utf-16"), ["--encoding", "utf-16"]),
        ("marked.csv", CLEAN.encode("utf-8-sig"), ["--encoding", "utf8"]),
        ("named.csv", CLEAN.replace("rating", "Stars"), ["--column", "rating=stars"]),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_other_forms_of_a_file_hold_the_same_reviews(run, name, content, options):
    run(CLEAN)
    assert counts(run(content, *options, name=name)) == (0, 0, 2)


def test_twins_stay_two_and_a_second_import_adds_nothing(run):
    twins = "posted_at,rating\n2026-04-03,5\n2026-04-03,5\n"
    assert counts(run(twins, "--brand", "Acme")) == (2, 0, 0)
    assert counts(run(twins + "2026-04-03,5\n", "--brand", "acme")) == (1, 0, 2)


def test_rows_that_differ_only_in_their_url_are_two_reviews(run):
    for number in (1, 2):
        assert counts(run(f"brand,posted_at,rating,url\nAcme,2026-04-03,5,https://shop.example/{number}\n")) == (
            1,
            0,
            0,
        )


def test_the_same_file_under_other_columns_is_not_stored_twice(run):
    content = "brand,posted_at,marks,text\n" + "".join(
        f"Acme,2026-04-0{n},{n},The lid leaked on day {n} already\n" for n in range(1, 6)
    )
    run(content)
    assert counts(run(content, "--column", "rating=marks")) == (0, 5, 0)


def test_stars_out_of_five_are_not_read_as_out_of_ten(run):
    run("brand,posted_at,rating\nOther,2026-05-02,9\n", "--scale", "1-10")
    assert "--scale 1-5" in run(CLEAN).err
    assert counts(run(CLEAN, "--scale", "1-5")) == (2, 0, 0)


def test_every_row_is_accounted_for(run):
    got = report(run(CLEAN + "Acme,yesterday,5,\nAcme,2026-04-03,50,\nAcme,2026-04-03,4,a,b\nAcme,2026-04-03,4,a\0\n"))
    assert (got["read"], got["accepted"], got["created"]) == (6, 2, 2)
    assert [(row["row"], row["reason"].split()[0]) for row in got["rejected"]] == [
        (4, "posted_at:"),
        (5, "rating:"),
        (6, "it"),
        (7, "text:"),
    ]


def test_two_columns_can_make_the_text_and_unmapped_ones_are_not_stored(run):
    content = "brand,posted_at,Pros,Cons,author\nAcme,2026-04-03,Quiet,Leaks,someone\n"
    got = report(run(content, "--column", "text=Pros", "--column", "text=Cons"))
    assert (got["preview"][0]["text"], got["ignored_columns"]) == ("Quiet\n\nLeaks", ["author"])
    assert "someone" not in json.dumps(got)


def test_a_file_on_another_scale_joins_the_market_on_the_markets(run, brandtide):
    run(CLEAN)
    assert report(run("brand,posted_at,rating\nOther,2026-05-02,7.5\n", "--scale", "0-10"))["mean_rating"] == 7.5
    ranking = json.loads(brandtide("rankings", "--market", "m", "--json").out)["items"]
    assert {row["brand"]: row["mean_rating"] for row in ranking} == {"Other": 4, "Café": 2}


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", [], "no rows"),
        (CLEAN.replace("posted_at", "when"), [], "--column posted_at=HEADER"),
        (CLEAN.replace("brand", "who"), [], "--brand NAME"),
        (CLEAN.replace("text", "Rating"), [], "--column 'rating=3'"),
        (CLEAN.encode("cp1252"), ["--encoding", "utf-8"], "--encoding"),
        (CLEAN, ["--encoding", "hex"], "hex"),
        (CLEAN, ["--encoding", "klingon"], "klingon"),
        (CLEAN + 'Acme,2026-04-03,5,"unclosed\nAcme,2026-04-04,5,lost\n', [], "row 4"),
        (CLEAN.replace("2026-", "0000-"), [], "no row is acceptable (row 2, posted_at"),
        (CLEAN + "Acme,2026-04-03,8,\n" * 3, [], "--scale"),
        (CLEAN, ["--column", "text=Body"], "no column 'Body'"),
        (CLEAN, ["--column", "stars=rating"], "the fields are"),
        (CLEAN, ["--scale", "5-1"], "lowest rating"),
        ("id,brand,posted_at,text\n1,A,2026-04-03,Snug\n1,A,2026-04-04,Leaks\n", [], "--column id="),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_file_that_cannot_be_read_without_guessing_stores_nothing(run, brandtide, content, options, cause):
    outcome = run(content, *options)
    assert (outcome.status, outcome.out) == (1, "")
    assert cause in outcome.err
    assert "no market" in brandtide("rankings", "--market", "m").err


def test_a_truncated_or_missing_second_file_stops_the_first_too(run, brandtide):
    run(CLEAN, "--dry-run")
    Path("cut.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    for name in ("cut.csv.gz", "missing.csv"):
        assert f"Cannot import {name}" in brandtide("import", "reviews.csv", name, "--market", "m").err
    assert "no market" in brandtide("rankings", "--market", "m").err


def test_ids_of_another_source_do_not_overwrite_stored_reviews(run):
    header = "id,brand,posted_at,text\n"
    run(header + "1,Acme,2026-04-03,Snug\n")
    assert counts(run(header + "1,Acme,2026-04-03,Very snug\n")) == (0, 1, 0)
    assert "--source" in run(header + "1,Acme,2026-05-09,Leaks\n").err
    assert counts(run(header + "1,Acme,2026-05-09,Leaks\n", "--source", "shop")) == (1, 0, 0)


@pytest.mark.parametrize("option", [["--slice", "week"], ["--mode", "unsupervised"], ["--language", "de"]])
def test_an_option_that_contradicts_the_market_is_refused(run, option):
    run(CLEAN)
    assert f"{' '.join(option)} contradicts" in run(CLEAN, *option).err
    assert run(CLEAN, "--slice", "month").status == 0
