"""Encodings, layouts of JSON, Parquet, and files that cost far more than their size."""

import gzip
import io
import json

import openpyxl
import pytest

from service.base import limits
from tests.brandtide.files import archive, parquet, read, reasons, report, workbook

DRY = "--brand", "Acme", "--dry-run"


def table(*texts):
    return "Date,Text,Link\n" + "".join(f'2026-04-03,"{text}",https://shop.example/reviews\n' for text in texts)


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1250", ["Długo czekałem na zwrot pieniędzy", "Wszystko w porządku, szybka wysyłka", "Pokrywka się łamie"]),
        ("cp1251", ["Крышка протекает", "Доставка опоздала"]),
        ("cp1253", ["Πολύ καλό προϊόν", "Άργησε η παράδοση"]),
        ("cp949", ["배송이 너무 늦었어요", "정말 좋은 제품입니다"]),
        ("cp932", ["とても良い商品です", "配送が遅かった"]),
        ("cp1252", ["Il caffè è buono", "Non lo comprerò più", "Qualità ottima"]),
        ("cp1252", ["naïve"]),
        ("mac_roman", ["It didn\u2019t work and I\u2019m upset", "The café wasn\u2019t “good”", "It\u2019s fine"]),
        ("utf-16-le", ["Snug", "Café"]),
    ],
)
def test_an_encoding_is_told_by_its_words(run, encoding, texts):
    assert read(run(table(*texts).encode(encoding), *DRY), "text") == [(text,) for text in texts]


def test_a_doubtful_encoding_is_shown_both_ways(run):
    content = table("Rychlé dodání, doporučuji").encode("cp1250")
    refusal = run(content, *DRY).err
    assert "'doporučuji', give --encoding cp1250" in refusal
    assert "'doporuèuji', give --encoding cp1252" in refusal


def test_one_broken_character_does_not_garble_the_rest(run):
    refusal = run(table("Schön für Café", "très bon").encode() + b"2026-04-03,cut \xc3,\n", *DRY).err
    assert "not utf-8 text throughout" in refusal
    assert "cut �" in refusal


def test_apostrophes_do_not_hide_the_separator(run):
    content = 'Reviews, all\nDate;Stars;Text\n2026-04-03;1;\n2026-04-03;1;"it\'s it\'s ""snug"""\n'
    assert read(run(content, *DRY), "text") == [(None,), ("it's it's \"snug\"",)]


RECORDS = [{"date": 1775174400000, "stars": 4.5, "text": "Snug"}, {"date": 1775260800000, "stars": None, "text": "Été"}]
READ = [("2026-04-03T00:00:00Z", 4.5, "Snug"), ("2026-04-04T00:00:00Z", None, "Été")]


@pytest.mark.parametrize(
    "frame",
    [
        {key: {"7": RECORDS[0][key], "2": RECORDS[1][key]} for key in RECORDS[0]},
        {key: {"r-a": RECORDS[0][key], "r-b": RECORDS[1][key]} for key in RECORDS[0]},
        {key: [record[key] for record in RECORDS] for key in RECORDS[0]},
        {"0": RECORDS[0], "1": RECORDS[1]},
        {"r-a": RECORDS[0], "r-b": RECORDS[1]},
        {"columns": list(RECORDS[0]), "index": [0, 1], "data": [list(record.values()) for record in RECORDS]},
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_data_frame_in_any_layout(run, frame, indent):
    assert read(run(json.dumps(frame, indent=indent), *DRY, name="a.json"), "posted_at", "rating", "text") == READ


def test_a_data_frame_has_more_rows_than_a_table_may_have_columns(run, monkeypatch):
    content = json.dumps({key: dict.fromkeys(range(1500), value) for key, value in RECORDS[0].items()})
    assert report(run(content, *DRY, name="a.json"))["accepted"] == 1500
    monkeypatch.setattr(limits, "DATA_FRAME_VALUES", 4000)
    assert "orient='records'" in run(content, *DRY, name="a.json").err


def test_parquet(run):
    assert read(run(parquet(RECORDS, ["text"]), *DRY, name="a.parquet"), "posted_at", "rating", "text") == READ
    assert read(run(parquet(RECORDS), *DRY, name="a.parquet"), "posted_at", "rating", "text") == READ
    assert report(run(archive({"a.parquet": parquet(RECORDS)}), *DRY, name="a.zip"))["accepted"] == 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.parquet", parquet(RECORDS)[:-9], "not a Parquet file"),
        ("a.csv", parquet(RECORDS), "parquet"),
        ("a.csv", workbook(Sheet=[["Date"]]), ".xlsx"),
        ("a.csv", b"%PDF-1.4\n\xe2\xe3\0", "pdf"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_not_told_to_try_an_encoding(run, name, content, cause):
    refusal = run(content, *DRY, name=name).err
    assert (cause in refusal, "--encoding" in refusal) == (True, False)


HUGE = json.dumps([{"date": "2026-04-03", "text": "a" * 2_000_000}])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json.gz", gzip.compress(HUGE.encode()), "over 200 times its size"),
        ("a.zip", archive({"a.json": HUGE}), "over 200 times its size"),
        ("a.parquet", parquet(json.loads(HUGE)), "more than its limit"),
        ("string.json", HUGE, "a JSON value is over the limit"),
        ("row.xlsx", workbook(Sheet=[["Date"], [f"{n}{'a' * 30_000}" for n in range(25)]]), "a row is over"),
        ("empty.json", "[" + "{}," * 2000 + "{}]", "without a key"),
        ("record.json", json.dumps([{"date": "2026-04-03", "text": "a", "x": [{"a": 1}] * 2000}]), "a row is over"),
        ("record.jsonl", "{}\n" + json.dumps({"x": [{}] * 2000}), "1,000 JSON values"),
        ("key.json", json.dumps([{"a" * 1500: {"b" * 1500: 1}}]), "a JSON key"),
        ("key.jsonl", json.dumps({"a" * 1500: {"b" * 1500: 1}}), "a JSON key"),
        ("row.csv", table("Snug") + '"\n",' * 2000, "a row is over"),
        ("blank.csv", table("Snug") + "\n" * 2000, "more empty rows"),
        ("blank.jsonl", "\n" * 2000, "more empty rows"),
        ("junk.jsonl", "x\n" * 2000, "over 1,000 rows"),
        ("short.csv", table("Snug") + "x\n" * 2000, "over 1,000 rows"),
        ("number.json", "[" + "1" * 5000 + "]", "thousands of digits"),
        ("many.zip", archive({f"{n:060000}": "" for n in range(40)}), "far more files"),
        ("faults.csv", table(*["Snug"] * 40) + "1,2,3,4\n" * 2000, "over 1,000 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value[:12] else "",
)
def test_a_file_that_costs_far_more_than_its_size_is_refused(run, monkeypatch, name, content, cause):
    for limit in ("JSON_VALUES", "REJECTED_ROWS", "EMPTY_ROWS"):
        monkeypatch.setattr(limits, limit, 1000)
    for limit in ("LINE_CHARACTERS", "UNPACKED_ANYWAY_BYTES"):
        monkeypatch.setattr(limits, limit, 100_000)
    assert cause in run(content, *DRY, name=name).err


def test_a_stray_cell_cannot_take_the_servers_memory(run):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Date", "Text"])
    book.active.cell(99_000, 990, "stray")
    book.save(file)
    assert "stray cell" in run(file.getvalue(), *DRY, name="a.xlsx").err


@pytest.mark.parametrize("header", ["Text", "Rating", "Brand"])
def test_a_stack_of_accents_costs_its_row_alone(run, header):
    rows = [{"Date": "2026-04-03", "Brand": "Acme", "Rating": "4", "Text": "Snug"}] * 3
    content = json.dumps([*rows, rows[0] | {header: "a" + "\u0301\u0316" * 49_000}])
    assert list(reasons(run(content, "--dry-run", name="a.json"))) == [4]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_a_reviews_replies_are_not_taken_for_the_reviews(run, name):
    reply = {"id": "r", "date": "2026-04-04", "title": "Sorry", "text": "We are sorry"}
    records = [{"date": "2026-04-03", "rating": 1, "text": text, "replies": [reply]} for text in ("Awful", "Bad")]
    content = json.dumps(records) if name == "a.json" else "\n".join(map(json.dumps, records))
    assert read(run(content, *DRY, name=name), "text") == [("Awful",), ("Bad",)]


def test_a_products_comments_are_its_reviews(run):
    content = {"rating": 4.2, "date": "2026-04-04", "comments": [{"date": "2026-04-03", "rating": 1, "text": "Bad"}]}
    assert read(run(json.dumps(content), *DRY, name="a.json"), "text") == [("Bad",)]


def test_a_tab_within_a_quoted_text_leaves_the_quotes_in_force(run):
    content = 'Date\tStars\tText\n2026-04-03\t4\t"Notes\nPrice\tlow"\n2026-04-03\t2\t"One\n\nTwo"\n'
    assert read(run(content, *DRY), "text") == [("Notes\nPrice\tlow",), ("One\n\nTwo",)]


def test_a_sheet_that_would_be_left_out_can_be_asked_for(run):
    content = workbook(Web=[["Date", "Text"], ["2026-04-03", "Snug"]], Kiosk=[["Date", "Stars"], ["2026-04-03", 2]])
    assert read(run(content, *DRY, "--table", "Kiosk", name="a.xlsx"), "rating") == [(2,)]


@pytest.mark.parametrize(("cell", "day"), [("2026-04-01", "2026-04-01"), ("2026-04-01 00:00", "2026-03-31")])
def test_a_bare_day_under_a_header_in_utc_stays_that_day(run, cell, day):
    assert report(run(f"date_utc,text\n{cell},Snug\n", *DRY, "--timezone", "America/New_York"))["first_date"] == day
