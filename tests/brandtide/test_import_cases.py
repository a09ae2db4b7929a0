"""Files as users hold them. All are written here, in the layouts of their sources."""

import gzip
import json
from datetime import date

import pytest

from service.base import limits
from tests.brandtide.files import archive, counts, read, reasons, report, workbook

ACME = "--brand", "Acme"


def test_one_late_date_settles_the_order_of_all(run):
    got = report(run("Date,Stars\n" + "03/04/2026,5\n" * 4999 + "25/04/2026,4\n", *ACME, "--dry-run"))
    assert (got["first_date"], got["last_date"], got["accepted"]) == ("2026-04-03", "2026-04-25", 5000)


def test_only_ambiguous_dates_are_asked_about(run, brandtide):
    content = "Date,Stars\n03/04/2026,5\n05/05/2026,4\n"
    assert "--date-order" in run(content, *ACME).err
    assert "no market" in brandtide("rankings", "--market", "m").err
    assert report(run(content, *ACME, "--date-order", "mdy"))["first_date"] == "2026-03-04"


def test_another_column_of_dates_settles_the_order_too(run):
    assert report(run("Date,Date of stay,Stars\n03/04/2026,25/03/2026,5\n", *ACME))["first_date"] == "2026-04-03"


def test_dates_in_two_orders_or_against_the_option_are_refused(run):
    assert "two orders" in run("Date,Stars\n25/04/2026,5\n04/25/2026,4\n", *ACME).err
    assert "does not fit" in run("Date,Stars\n25/04/2026,5\n03/04/2026,4\n", *ACME, "--date-order", "mdy").err


def test_a_relative_date_is_never_today(run):
    assert "'5 months ago' is not a date" in run("Date,Stars\n5 months ago,5\n", *ACME).err
    assert list(reasons(run("Date,Stars\nyesterday,5\n2026-04-03,4\n2026-04-04,4\n", *ACME))) == [2]
    assert read(run("Published at,Date,Stars\n2 weeks ago,2026-04-03,5\n", *ACME), "posted_at") == [
        ("2026-04-03T00:00:00",)
    ]


def test_google_play_console(run):
    content = (
        "Package Name,Review Last Update Date and Time,Review Submit Date and Time,Star Rating,Review Title,"
        "Review Text,Developer Reply Date and Time,Developer Reply Text\r\n"
        "com.acme,2026-06-01T10:00:00Z,2026-04-03T10:00:00Z,5,,,2026-06-02T10:00:00Z,Thank you for the five stars\r\n"
        "com.acme,2026-06-01T10:00:00Z,2026-04-04T10:00:00Z,1,,Stürzt ab 😞,,\r\n"
    ).encode("utf-16")
    assert read(run(content), "brand", "posted_at", "rating", "text") == [
        ("com.acme", "2026-04-03T10:00:00Z", 5, None),
        ("com.acme", "2026-04-04T10:00:00Z", 1, "Stürzt ab 😞"),
    ]
    assert counts(run(content)) == (0, 0, 2)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig"])
@pytest.mark.parametrize("day", ["03.04.2026", "46115", "46115,0"])
def test_excel(run, encoding, day):
    content = f"sep=;\r\nBewertungen, April;;\r\n;;\r\nDatum;Sterne;Text\r\n{day};4,5;Schön, für 5 €\r\n"
    got = read(run(content.encode(encoding), *ACME), "posted_at", "rating", "text")
    assert got == [("2026-04-03T00:00:00", 4.5, "Schön, für 5 €")]


@pytest.mark.slow
def test_the_only_accent_may_come_late(run):
    content = "Brand,Date,Text\n" + "Acme,2026-04-03,Fine\n" * 20_000 + "Acme,Café,Fine\n"
    assert "'Café'" in reasons(run(content.encode("cp1252"), "--dry-run"))[20_002]


def test_ratings_with_words_are_read_and_odd_ones_are_never_clamped(run):
    cells = ["2/5", '"2,0 von 5 Sternen"', "-", "50", "2 stars"]
    outcome = run("Date,Rating,Text\n" + "".join(f"2026-04-03,{cell},Leaks\n" for cell in cells), *ACME)
    assert read(outcome, "rating") == [(2,), (2,), (None,), (2,)]
    assert reasons(outcome) == {5: "rating: 50 is not on the scale 1-5"}


@pytest.mark.parametrize("cells", [["2/10", "4/10"], ["3", "4", "5", "8"], ["40", "50"]])
def test_a_file_out_of_ten_is_never_read_as_out_of_five(run, cells):
    assert "--scale" in run("Date,Rating\n" + "".join(f"2026-04-03,{cell}\n" for cell in cells), *ACME).err


def test_booking_joins_two_texts_without_their_filler(run):
    content = "Hotel_Name,Review_Date,Average_Score,Negative_Review,Positive_Review,Reviewer_Score\n"
    content += "Arena,4/25/26,7.7,No Negative, Quiet room ,9.6\nArena,4/26/26,7.7,Cold,Clean,5\n"
    assert read(run(content, "--scale", "1-10"), "text", "rating") == [("Quiet room", 9.6), ("Clean\n\nCold", 5)]


def test_a_shops_reply_is_never_the_review(run):
    content = "Date,Review Score,Review Content,Comment Content\n2026-04-03,5,,Thank you for your kind review of us\n"
    assert read(run(content, *ACME), "text") == [(None,)]


def test_spam_and_addresses_are_not_stored(run, brandtide):
    content = "title,body,rating,review_date,curated,reviewer_email,ip_address,reply\n"
    content += "Snug,No drips,5,2026-04-03 10:00:00 UTC,ok,a@example.com,192.0.2.1,Thanks\n"
    content += "Win,Cheap pills,5,2026-04-03 11:00:00 UTC,spam,b@example.com,192.0.2.2,\n"
    assert "--brand" in run(content).err
    assert reasons(run(content, *ACME)) == {3: "it is marked as spam"}
    stored = brandtide("export", "reviews", "--market", "m").out
    assert [word for word in ("No drips", "pills", "example.com", "192.0", "Thanks") if word in stored] == ["No drips"]


def test_names_are_ranked_and_only_a_real_tie_is_asked_about(run):
    header = "Date of experience,Updated,Published,Stars,Score,Rating,Source\n"
    row = "2026-01-01,2026-05-05,2026-04-03,4,{},,https://example.com/page/1\n"
    got = read(run(header + row.format("4 of 5"), *ACME), "posted_at", "rating", "source")
    assert got == [("2026-04-03T00:00:00", 4, None)]
    assert "'Stars' and 'Score' could each be the rating" in run(header + row.format(2), *ACME).err


def test_text_under_an_unknown_header_is_not_dropped_silently(run):
    content = "Date,Stars,Verbatim\n2026-04-03,4,The lid leaks all over the counter\n"
    assert "--column 'text=Verbatim'" in run(content, *ACME).err
    assert read(run(content, *ACME, "--column", "text="), "text") == [(None,)]


def test_row_numbers_are_not_ids(run):
    for month in (4, 5):
        assert counts(run(f"ID,Date,Text\n2,2026-0{month}-03,Snug\n1,2026-0{month}-04,Leaks\n", *ACME)) == (2, 0, 0)


def test_a_file_without_a_header_takes_positions(run):
    content = workbook(Sheet=[[7, "Acme", date(2026, 4, 3), 4.0], [8, "Bolt", date(2026, 4, 4), 2.5]])
    assert "positions" in run(content, name="a.xlsx").err
    options = "--column", "brand=2", "--column", "posted_at=3", "--column", "rating=4"
    assert read(run(content, *options, name="a.xlsx"), "brand", "rating") == [("Acme", 4), ("Bolt", 2.5)]


def test_a_workbooks_rows_keep_their_numbers_and_other_sheets_are_named(run):
    reviews = [[], [None, "Our reviews"], [None, "Date", "Stars"], [None, date(2026, 4, 3), 5], [None, "Total", 5]]
    outcome = run(workbook(Summary=[["Mean", 5]], Reviews=reviews), *ACME, name="a.xlsx")
    assert (report(outcome)["accepted"], list(reasons(outcome))) == (1, [5])
    assert "Summary" in report(outcome)["notes"][0]


REVIEW = {"dates": {"publishedDate": "2026-04-03"}, "rating": 4.0, "text": "Snug", "reply": {"text": "Thanks"}}


@pytest.mark.parametrize(
    "document",
    [[REVIEW], REVIEW, {"tags": [{"a": 1}], "data": {"reviews": [REVIEW]}}, [{"page": 1, "reviews": [REVIEW]}]],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_json_lists_bare_or_wrapped(run, document, indent):
    outcome = run(json.dumps(document, indent=indent).encode("utf-16"), *ACME, name="a.json")
    assert read(outcome, "rating", "text") == [(4, "Snug")]


def test_a_list_within_each_brand_takes_that_brands_name(run):
    brands = [{"company": "Acme", "reviews": [REVIEW]}, {"reviews": [REVIEW]}, {"company": "Bolt", "reviews": [REVIEW]}]
    outcome = run(json.dumps(brands), name="a.json")
    assert (read(outcome, "brand"), list(reasons(outcome))) == ([("Acme",), ("Bolt",)], [2])
    assert "several lists" in run(json.dumps({"Acme": [REVIEW], "Bolt": [REVIEW]}), *ACME, name="a.json").err


def test_an_archive_may_hold_several_files(run):
    members = {"a/one.tsv": "Date\tStars\n2026-04-03\t5\n", "two.jsonl": json.dumps(REVIEW), "__MACOSX/._one.tsv": "\0"}
    got = report(run(archive(members | {"logo.png": "\0"}), *ACME, name="a.zip"))
    assert (got["accepted"], len(got["files"]), len(got["notes"])) == (2, 2, 1)


def test_a_copy_that_lost_its_seconds_does_not_count_twice(run):
    def content(time):
        return "Date,Text\n" + "".join(f"2026-04-03 {time},The lid leaked on day {day} already\n" for day in range(5))

    run(content("10:20:30"), *ACME)
    assert counts(run(content("10:20"), *ACME)) == (0, 5, 0)


def test_rejections_are_grouped_by_their_reason(run, brandtide):
    run("Date,Stars\n2026-04-03,5\n" + "".join(f"{days} days ago,5\n" for days in range(12)) + ",4\n", *ACME)
    shown = brandtide("import", "reviews.csv", "--market", "m", *ACME).out
    assert "Read 14 = 1 accepted + 13 rejected." in shown
    assert "rows 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 and 2 more" in shown
    assert "row 15: posted_at: the date is missing" in shown


def refunds(run, cells, *options):
    content = "Date;Stars;Refunded;metrics.days\n" + "".join(f"2026-04-03;4;{cell};2\n" for cell in cells)
    return run(content, *ACME, "--column", "metrics.refund=Refunded", "--dry-run", *options)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["12,5", "$1,234.50", "1.234,5 €", "", "+3"], [12.5, 1234.5, 1234.5, None, 3]),
        (["15.000", "Rp 2.500", "Rp1.500.000"], [15_000, 2500, 1_500_000]),
        (["15.000", "1,234", ".5"], [15, 1234, 0.5]),
        (["1,234", "0,125", "-2E+03"], [1.234, 0.125, -2000]),
    ],
)
def test_a_metrics_column_shows_its_own_decimal_mark(run, cells, expected):
    got = [(metrics.get("refund"), metrics["days"]) for (metrics,) in read(refunds(run, cells), "metrics")]
    assert got == [(refund, 2) for refund in expected]


def test_a_metric_that_could_be_a_thousand_times_larger_is_asked_about(run):
    assert "--decimal-mark" in refunds(run, ["15.000", "300"]).err
    outcome = refunds(run, ["15.000", "much"], "--decimal-mark", "comma")
    assert (read(outcome, "metrics"), list(reasons(outcome))) == ([({"refund": 15_000, "days": 2},)], [3])


SENTENCE = "The lid leaks all over the counter"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", f"Date,Stars,Texte de la réponse\n2026-04-03,4,{SENTENCE}\n", (4, None)),
        ("a.csv", "timestamp_updated,timestamp_created,Rate,Product Rating\n1,1775174400,3½,4.3\n", (3.5, None)),
        (
            "a.csv",
            "Date,Note,Pros,Cons\n2026-04-03,called 2 times,A fair price,price\n",
            (None, "A fair price\n\nprice"),
        ),
        ("a.json", json.dumps([{"overall_rating": 4.4, "title": "x", "reviews": [REVIEW]}]), (4, "Snug")),
        ("a.jsonl", json.dumps({"rating": 4.4, "updated": "2026-01-01", "reviews": [REVIEW]}), (4, "Snug")),
        ("a.json", json.dumps({"data": [{"attributes": {"rating": 4, "createdDate": "2026-04-03"}}]}), (4, None)),
    ],
)
def test_what_is_not_the_reviews_own_is_not_taken(run, name, content, expected):
    assert read(run(content, *ACME, name=name), "rating", "text") == [expected]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"Date,Description,Client said\n2026-04-03,{SENTENCE},{SENTENCE}\n", "'Client said' holds sentences"),
        ("Date,ID,Text\n2026-04-03,p7,Snug\n2026-04-03,p7,Leaks\n", "--column id="),
        ("Date,Stars\n2026-03-04,5\n25/04/2026,4\n", "swapped day and month"),
        ("Date,Stars\n2026-03-04,80%\n", "--scale 0-100"),
    ],
)
def test_what_would_be_misread_is_refused(run, content, cause):
    assert cause in run(content, *ACME).err


def test_a_late_quote_in_a_tsv_swallows_no_rows(run):
    rows = ["Fine"] * 4000 + ['"Best buy ever', "Fine", 'It is 12"']
    assert (
        report(run("Text\tDate\n" + "".join(f"{text}\t2026-04-03\n" for text in rows), *ACME, "--dry-run"))["accepted"]
        == 4003
    )


def test_a_cut_off_row_and_a_second_copy_in_an_archive_are_noticed(run):
    content = "Text,Date,Stars\n" + "".join(f"{SENTENCE} {number},2026-04-13,5\n" for number in range(12))
    assert "cut off" in reasons(run(content + "Bad,2026-04-1", *ACME, "--dry-run"))[14]
    with_ids = content.replace("Stars", "Stars,Review id").replace(",5\n", ",5,r{}\n").format(*range(12))
    assert counts(run(archive({"a.csv": content, "b.csv": with_ids}), *ACME, name="a.zip")) == (12, 12, 0)


LONG = "Date,Stars\n" + "2026-04-03,5\n" * 2000


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("big.csv", LONG, "it is over the limit"),
        ("big.csv.gz", gzip.compress(LONG.encode()), "unpacked, it is over the limit"),
        ("big.zip", archive({"a.csv": LONG}), "unpacked, it is over the limit"),
        ("wide.csv", "a," * 1001, "more columns than the limit"),
        ("wide.jsonl", json.dumps(dict.fromkeys(range(1001), 0)), "more columns than the limit"),
        ("deep.json", "[" * 5000, "nested deeper"),
        ("deep.jsonl", '{"a":' * 40 + "1" + "}" * 40, "nested deeper"),
        ("cut.json", json.dumps([REVIEW])[:-9], "not valid JSON"),
        ("fake.xlsx", "Date,Stars", "not a workbook"),
        ("fake.zip", "Date,Stars", "not a zip"),
        ("picture.csv", bytes(range(256)) * 9, "not utf-8 text"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_a_file_past_a_limit_or_damaged_is_refused_with_the_cause(run, monkeypatch, name, content, cause):
    monkeypatch.setattr(limits, "FILE_BYTES", 20_000)
    outcome = run(content, *ACME, name=name)
    assert outcome.err.startswith(f"brandtide: Cannot import {name}")
    assert cause in outcome.err
