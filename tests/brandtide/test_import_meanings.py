"""Columns that are not what their names say, zones, and the advice in refusals. All files are simulated."""

import json

import pytest

from tests.brandtide.files import read, reasons, report

DRY = "--brand", "Acme", "--dry-run"
WAIT = "--column", "metrics.wait=wait"
TEXTS = [f"The {part} broke in its first week with us" for part in ("lid", "tap", "seal", "base", "cord", "jug")]


def table(**columns):
    """Six reviews with these columns, whose cells go round."""
    rows = [["Date", *columns]]
    rows += [[f"2026-04-0{n + 1}", *(cells[n % len(cells)] for cells in columns.values())] for n in range(6)]
    return "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows)


def notes(outcome):
    return " ".join(report(outcome)["files"][0]["notes"])


@pytest.mark.parametrize("opening", ["", "5 stars, though "])
def test_prose_is_no_rating(run, opening):
    content = table(Overall=[opening + text for text in TEXTS], Pros=["Quiet"])
    assert read(run(content, *DRY), "rating", "text")[0] == (None, f"{opening}{TEXTS[0]}\n\nQuiet")


def test_a_long_label_is_no_prose(run):
    content = table(Overall=["5 - Very satisfied with all of the service", "1 - Not satisfied with any of the service"])
    assert report(run(content, *DRY))["mean_rating"] == 3


@pytest.mark.parametrize(
    "columns", [{"score": [2, 870, 0, 31, 1, 9]}, {"score": [2, -4, 0, 31]}, {"score": [1, 2], "subreddit": ["tea"]}]
)
def test_votes_are_no_rating(run, columns):
    outcome = run(table(body=TEXTS, **columns), *DRY)
    assert (report(outcome)["accepted"], report(outcome)["mean_rating"]) == (6, None)
    assert "count votes" in notes(outcome)


def test_stars_beat_a_count_of_an_equal_name(run):
    assert report(run(table(ratings=[12, 870, 3100], stars=[4, 5]), *DRY))["columns"]["rating"] == "stars"


@pytest.mark.parametrize(
    ("cells", "advice", "never"),
    [
        ([2, 64, 0, 31, 1, 1], "--column rating=", "--scale"),
        ([2, 5400, 700], "--column rating=", "--scale"),
        (["4/10", "3/20"], "no one usual scale", "--scale"),
        ([0, 4, 5], "If 0 means no rating", "--column"),
        ([80, 95, 40], "--scale 0-100", "no one usual"),
        ([8, 9, 2], "--scale 1-10", "no one usual"),
        ([0, 1], "--scale 0-1", "no rating,"),
    ],
)
def test_a_scale_is_advised_only_for_what_looks_like_ratings(run, cells, advice, never):
    refusal = run(table(rating=cells, text=TEXTS), *DRY).err
    assert (advice in refusal, never in refusal) == (True, False)


@pytest.mark.parametrize(
    "columns",
    [{"voted_up": ["true", "false"]}, {"Recommended": [1, 0]}, {"Rating": ["Recommended", "Not Recommended"]}],
)
def test_a_verdict_is_an_end_of_the_scale(run, columns):
    assert read(run(table(**columns), *DRY), "rating")[:2] == [(5,), (1,)]
    assert read(run(table(**columns), *DRY, "--scale", "0-1"), "rating")[:2] == [(1,), (0,)]


def test_stars_beat_a_verdict(run):
    assert report(run(table(recommended=["yes"], stars=[4]), *DRY))["mean_rating"] == 4


def test_a_places_id_is_not_the_reviews_but_a_repeated_page_keeps_its_ids(run):
    assert "id" not in report(run(table(id=["p1", "p2"], text=TEXTS), *DRY))["columns"]
    header, _, page = table(id=[f"r{n}" for n in range(6)], text=TEXTS).partition("\n")
    assert "id" in report(run(f"{header}\n{page * 4}", *DRY))["columns"]


@pytest.mark.parametrize(("place", "author"), [("title", "name"), ("name", "author")])
def test_a_places_name_is_the_brand(run, place, author):
    content = table(**{author: list("ABCDEF"), place: ["Mill", "Quay"]}, place_id=["p1", "p2"], text=TEXTS)
    assert read(run(content, "--dry-run"), "brand", "title")[:2] == [("Mill", None), ("Quay", None)]
    outcome = run(content, *DRY)
    assert read(outcome, "title")[0] == (None,)
    assert "all of them count as 'Acme'" in notes(outcome)


def test_a_reviews_own_title_stays_beside_a_places_id(run):
    content = table(title=["Good", "Good", "Bad"], place_id=["p1", "p2"], text=TEXTS)
    assert read(run(content, *DRY), "title")[0] == ("Good",)


@pytest.mark.parametrize("header", ["business_id", "name"])
def test_a_file_of_several_brands_is_not_told_to_give_one(run, header):
    refusal = run(table(text=TEXTS, **{header: ["Mill", "Quay"]})).err
    assert (f"--column 'brand={header}'" in refusal, "--brand" in refusal) == (True, False)


@pytest.mark.parametrize(
    "columns",
    [
        {"deleted": ["false", "true"]},
        {"isRemoved": [0, 1]},
        {"status": ["published", "Deleted"]},
        {"deleted_at": ["0000-00-00", "2026-05-01"]},
        {"body": ["Snug", "[removed]"]},
    ],
)
def test_deleted_rows_are_not_imported(run, columns):
    assert reasons(run(table(stars=[4], **columns), *DRY)) == dict.fromkeys((3, 5, 7), "it is marked as deleted")


def test_a_deleted_author_is_no_deleted_review(run):
    review = {"date": "2026-04-03", "text": "Snug", "user": {"deleted": True}}
    assert report(run(json.dumps([review]), *DRY, name="a.json"))["accepted"] == 1


def test_a_metric_may_have_a_label_but_not_two_units(run):
    outcome = run(table(stars=[4], wait=["2 days", "1 day", "3 weeks", "4k days", "1.5", "3-4 days"]), *DRY, *WAIT)
    assert (read(outcome, "metrics"), list(reasons(outcome))) == ([({"wait": n},) for n in (2, 1, 1.5)], [4, 5, 7])


def times(run, cells, *options, header="Date"):
    return run(f"{header};Stars\n" + "".join(f"{cell};4\n" for cell in cells), *DRY, *options)


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-04-03 14:30 IST", "2026-04-03 14:30:00 CST", "Apr 3, 2026 2:30 PM (XYZT)", "Apr 3, 2026 2 PM ET"),
        *("Fri Apr 03 14:30:00 IST 2026", "14:30, 3 April 2026 GST", "2026-04-03 14:30 ist"),
        "2026-04-03 14:30 India Standard Time",
    ],
)
def test_a_doubtful_zone_is_asked_about(run, cell):
    assert "--date-zone" in times(run, ["2026-04-01"] * 150 + [cell]).err


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["2026-04-03 14:30 AEST"], [], "+10:00"),
        (["03.04.2026 14:30 Uhr MESZ"], [], "+02:00"),
        (["2026-04-03 14:30 Asia/Kolkata"], [], "+05:30"),
        (["2026-04-03 14:30 IST+05:30"], [], "+05:30"),
        (["Apr 3 2026 14:30 GMT+0530 (India Standard Time)"], [], "+05:30"),
        (["2026-04-03 14:30 CST", "2026-05-03 14:30 CDT"], [], "-06:00"),
        (["2026-04-03 14:30 CST"], ["--date-zone", "Asia/Shanghai"], "+08:00"),
        (["2026-04-03 14:30 PST"], ["--date-zone", "Asia/Manila"], "+08:00"),
        (["2026-04-03 14:30 GST"], ["--date-zone", "Asia/Dubai"], "+04:00"),
        (["2026-04-03 14:30 IST"], ["--timezone", "Asia/Kolkata"], "+05:30"),
        (["2026-04-03 14:30"], ["--date-zone", "Asia/Kolkata"], "+05:30"),
        (["2:30 PM APR 3 2026"], [], ""),
        (["03.04.2026 14:30 UHR"], [], ""),
    ],
)
def test_a_zone_that_is_settled(run, cells, options, expected):
    assert read(times(run, cells, *options), "posted_at")[0] == (f"2026-04-03T14:30:00{expected}",)


def test_no_zone_is_taken_in_silence(run):
    assert "BST was read as UTC+01:00" in notes(times(run, ["2026-04-03 14:30 BST"]))
    assert "--date-zone" in notes(times(run, ["2026-04-03 14:30"], header="Date (IST)"))
    mixed = ["2026-04-03 14:30 IST", "2026-04-03 14:30 CST"]
    assert "CST is no name of Asia/Kolkata" in times(run, mixed, "--date-zone", "Asia/Kolkata").err
    assert "must be a time zone" in times(run, mixed, "--date-zone", "../IST").err


def test_a_metrics_header_may_be_in_capitals(run):
    assert read(run(table(stars=[4], **{"METRICS.Days": [2]}), *DRY), "metrics")[0] == ({"Days": 2},)


def test_commands_list_and_filter_by_attributes_and_days(run, brandtide):
    rows = "".join(f"r{at}7,Acme,2026-05-0{at},4,5.{at // 2}0,{'ab'[at % 2]}\n" for at in range(1, 6))
    report(run(f"id,brand,date,rating,version,Tier\n{rows}", "--column", "attributes.plan=Tier"))

    def ids(*options):
        return [each["id"] for each in report(brandtide("reviews", "--market", "m", "--json", *options))["items"]]

    assert ids("--where", "version:5.10", "--where", "plan:a") == ["r27"]
    assert ids("--first-day", "2026-05-02", "--last-day", "2026-05-04", "--skip-days", "2026-05-03") == ["r47", "r27"]
    assert "first_day" in brandtide("reviews", "--market", "m", "--first-day", "May").err
    assert len(report(brandtide("export", "reviews", "--market", "m", "--json", "--where", "plan:b"))) == 3
    assert "version: 3 values in 5 reviews" in brandtide("attributes", "--market", "m").out
