"""The kind `url`."""

import gzip
import io
import json
import zipfile

import openpyxl
import pytest
from sqlalchemy import func, select

from service.records.imports import ImportRow
from tests.harness import as_csv
from tests.stand_ins import poll, send

ROWS = [
    {"id": f"r{n}", "brand": "Acme", "date": f"2026-05-{n + 1:02}", "rating": 4, "text": f"Fine, {n}."}
    for n in range(20)
]


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (rows[0], *(row.values() for row in rows)):
        book.active.append(list(row))
    book.save(file)
    return file.getvalue()


def zipped(rows):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("reviews.csv", as_csv(rows))
    return file.getvalue()


def fed(product, services, content, **fields):
    services.files["/export"], market = content, product.market()
    market.ok("POST", "/feeds", {"kind": "url", "url": f"{services.url}/export", **fields})
    poll(product)
    return market


@pytest.mark.parametrize(
    "write",
    [as_csv, json.dumps, workbook, zipped, lambda rows: gzip.compress("\n".join(map(json.dumps, rows)).encode())],
)
def test_a_files_format_is_told_by_its_content(embedded, services, write):
    assert fed(embedded, services, write(ROWS)).get()["reviews"] == 20


def test_a_growing_file_adds_its_new_rows_and_its_edits_and_keeps_one_record_of_each(product, services):
    market = fed(product, services, as_csv(ROWS[:10]))
    market.ok("DELETE", "/reviews/r0")
    product.work()
    for rows in (ROWS[:12], ROWS[11::-1], ROWS, [*ROWS[:5], ROWS[5] | {"rating": 1}, *ROWS[6:]]):
        services.files["/export"] = as_csv(rows)
        poll(product)
    assert market.get("/feeds/1")["last_poll"].items() >= {"created": 0, "updated": 1, "unchanged": 18}.items()
    imports = market.items("/imports")
    poll(product)
    assert (market.get()["reviews"], market.items("/imports"), len(imports)) == (19, imports, 4)
    with product.db.read() as session:
        assert session.scalar(select(func.count()).select_from(ImportRow)) == 2 * 19
    market.ok("DELETE", f"/imports/{imports[0]['id']}")
    assert market.items("/reviews", max_rating=1) == []


def test_a_file_that_has_not_changed_is_not_sent_again(embedded, services):
    services.trouble = lambda handler, _: (
        not (
            send(handler, status=304)
            if handler.headers["If-None-Match"] == '"1"'
            else send(handler, as_csv(ROWS), ETag='"1"')
        )
    )
    market = fed(embedded, services, b"")
    poll(embedded)
    assert (market.get("/feeds/1")["state"], services.calls[-1][1]["If-None-Match"]) == ("up_to_date", '"1"')
    market.ok("PATCH", "/feeds/1", {"source": "shop"})
    poll(embedded)
    assert [each["source"] for each in market.items("/reviews")] == ["shop"] * 20


def test_a_file_that_is_refused_says_why_until_its_options_are_mended(embedded, services):
    market = fed(embedded, services, as_csv([row | {"rating": 6 + n % 5} for n, row in enumerate(ROWS)]), brand="Apex")
    poll(embedded)
    assert ("--scale 1-10" in market.get()["detail"], market.items("/imports")) == (True, [])
    market.ok("PATCH", "/feeds/1", {"scale": "1-10"})
    poll(embedded)
    assert (market.get()["failing_feeds"], [each["name"] for each in market.items("/brands")]) == ([], ["Apex"])
    services.files["/export"] = "<!doctype html><p>Sign in"
    poll(embedded)
    assert ("a web page" in market.get()["detail"], market.get()["reviews"]) == (True, 20)


def test_the_choices_of_an_earlier_import_are_recalled_shown_and_kept(embedded, services):
    market, new = embedded.market(), {"url": f"{services.url}/export", "brand": "Acme"}
    market.imported(
        "when,stars,remark\n03/04/2026,8,Good", brand="Other", scale="0-10", date_order="dmy", column="posted_at=when"
    )
    services.files["/export"] = "when,stars,remark\n05/06/2026,10,Better"
    preview = market.ok("POST", "/feeds/preview", new)
    assert (preview["found"], preview["reviews"][0]["posted_at"][:10], market.get()["reviews"]) == (1, "2026-06-05", 1)
    market.ok("POST", "/feeds", new)
    poll(embedded)
    assert (
        market.get("/feeds/1")["options"]
        == preview["options"]
        == {"scale": "0-10", "date_order": "dmy", "column": ["posted_at=when"]}
    )
    assert [each["rating"] for each in market.items("/reviews", brand="Acme")] == [5]
