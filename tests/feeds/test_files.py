"""The kind `url`."""

import gzip
import io
import json
import zipfile

import openpyxl
import pytest
from sqlalchemy import func, select

from service.records.imports import ImportRow
from tests.brandtide.files import archive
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
    [
        *(as_csv, json.dumps, workbook, zipped),
        lambda rows: gzip.compress("\n".join(map(json.dumps, rows)).encode()),
        lambda rows: json.dumps(rows).encode("utf-16"),
    ],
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


def test_files_at_one_host_are_told_apart(embedded, services):
    market, services.files["/other"] = fed(embedded, services, as_csv(ROWS)), "<html>"
    market.ok("POST", "/feeds", {"url": f"{services.url}/other"})
    poll(embedded)
    assert [feed["name"] for feed in market.items("/feeds")] == ["File 1 at 127.0.0.1", "File 2 at 127.0.0.1"]
    assert market.items("/imports")[0]["files"] == ["File 1 at 127.0.0.1/….csv"]
    assert "The feed for file 2 at 127.0.0.1 has stopped" in market.get()["detail"]


def test_a_feed_takes_no_choice_from_another_file_with_its_headers(embedded, services):
    market, new = embedded.market(), {"url": f"{services.url}/export", "brand": "Acme"}
    market.imported("date,rating,text\n2026-04-03,8,Good", brand="Other", scale="1-10", source="Survey")
    services.files["/export"] = "date,rating,text\n2026-05-06,5,Better"
    preview = market.ok("POST", "/feeds/preview", new)
    assert (preview["found"], preview["options"], market.get()["reviews"]) == (1, {}, 1)
    market.ok("POST", "/feeds", new)
    poll(embedded)
    assert [(each["rating"], each["source"]) for each in market.items("/reviews", brand="Acme")] == [(5, None)]


@pytest.mark.parametrize("spelling", ["{day}/{month}/2026", "{month}/{day}/2026", "{month}.{day}.2026"])
def test_a_feed_remembers_the_order_of_its_dates_until_its_address_changes(embedded, services, spelling):
    def export(month, day):
        return f"brand,date,rating\nAcme,{spelling.format(month=month, day=day)},4"

    market = fed(embedded, services, export(4, 25))
    for content in (export(5, 5), "brand,date,rating\nAcme,2026-05-30,4", export(6, 2)):
        services.files["/export"] = content
        poll(embedded)
    assert [each["posted_at"][5:10] for each in market.items("/reviews")] == ["06-02", "05-30", "05-05", "04-25"]
    services.files["/other"] = "brand,date,rating\nAcme,3/4/2026,4"
    market.ok("PATCH", "/feeds/1", {"url": f"{services.url}/other"})
    poll(embedded)
    assert "the day or the month first" in market.get("/feeds/1")["detail"]


def test_a_deleted_brand_stays_out_until_its_feed_is_added_anew(product, services):
    def brands():
        return {each["name"]: len(market.items("/reviews", brand=each["name"])) for each in market.items("/brands")}

    bolts = [row | {"brand": "Bolt", "id": f"b{n}"} for n, row in enumerate(ROWS)]
    market = fed(product, services, as_csv(ROWS[:10] + bolts[:10]))
    market.ok("DELETE", "/brands/Bolt")
    for rows in ([row | {"brand": "BOLT"} for row in bolts], bolts + ROWS):
        product.work()
        services.files["/export"] = as_csv(rows)
        poll(product)
        assert market.items("/imports")[0]["counts"]["deleted"] == 20
    assert (brands(), market.get("/feeds/1")["state"]) == ({"Acme": 20}, "up_to_date")
    market.ok("DELETE", "/feeds/1")
    market.ok("POST", "/feeds", {"url": f"{services.url}/export"})
    poll(product)
    assert brands() == {"Acme": 20, "Bolt": 20}


def test_a_file_stays_on_its_scale_when_the_markets_changes(embedded, services):
    market = fed(embedded, services, as_csv(ROWS[:10]))
    market.ok("PATCH", "", {"rating_scale": [1, 7]})
    embedded.work()
    services.files["/export"] = as_csv(ROWS)
    poll(embedded)
    assert [row["rating"] for row in market.items("/reviews")] == [5.5] * 20


def test_a_feed_can_take_one_file_of_an_archive(embedded, services):
    content = archive({"a.csv": as_csv(ROWS[:5]), "b.csv": as_csv(ROWS[5:])})
    assert fed(embedded, services, content, table="a.csv").get()["reviews"] == 5
